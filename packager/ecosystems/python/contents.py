"""A wheel's content without its name, version and RECORD, and the step that gives it those."""

import re
from dataclasses import dataclass

from packager.core.errors import PkgError
from packager.core.finding import Finding
from packager.core.platforms import Platform
from packager.ecosystems.python.finalise import earned, retagged
from packager.ecosystems.python.metadata.headers import header_values, index_refusals, restamped, with_header
from packager.ecosystems.python.metadata.names import Tags, normalised
from packager.ecosystems.python.metadata.record import changed_since_built, dist_info_of, recorded
from packager.ecosystems.python.platform_tag import platforms_of_tags
from packager.model.links import resolve_links
from packager.model.manifest import Coordinates
from packager.model.plan import Plan
from packager.model.tree import Entry, Tree, below, distinct

_FILE_NAME = re.compile(
    r"[^-]+-[^-]+(?:-(?P<build>\d[\w.]*))?-(?P<python>[\w.]+)-(?P<abi>[\w.]+)-(?P<platform>[\w.]+)\.whl", re.IGNORECASE
)


@dataclass(frozen=True, slots=True, kw_only=True)
class WheelContents:
    name: str
    metadata: str
    wheel: str
    """The text of the WHEEL file."""
    files: tuple[Entry, ...]
    dist_info: tuple[Entry, ...] = ()
    """By their paths below `.dist-info`, without METADATA and WHEEL."""
    data: tuple[Entry, ...] = ()
    """By their paths below `.data`, a folder that is named after the version too."""
    platforms: tuple[Platform, ...] = ()
    """What a wheel made from libraries is for."""
    tags: Tags | None = None
    """What a finished wheel claimed."""
    build: str | None = None
    origin: str = ""
    findings: tuple[Finding, ...] = ()


def read_contents(tree: Tree, name: str | None) -> WheelContents:
    """Take a finished wheel apart."""
    dist_info = dist_info_of(tree)
    files, own, data = [], [], []
    for entry in resolve_links(tree.entries):
        top, _, inside = entry.path.partition("/")
        if top == dist_info:
            own.append(entry.at(inside))
        elif inside and top.endswith(".data"):
            data.append(entry.at(inside))
        else:
            files.append(entry)
    texts = {entry.path: entry.blob.text for entry in own if entry.path in ("METADATA", "WHEEL")}
    names = header_values(texts["METADATA"], "Name")
    if not (file := _FILE_NAME.fullmatch(tree.name)):
        hint = "give it back its name, which is like engine-1.0-cp312-cp312-win_amd64.whl"
        raise PkgError(f"the name of {tree.origin} does not tell its tags", hint=hint)
    if "WHEEL" not in texts or not any(names):
        lacking = "its METADATA has no Name" if "WHEEL" in texts else f"it has no {dist_info}/WHEEL"
        raise PkgError(f"{tree.origin} is not a wheel", details=[lacking], hint="build it again")
    return WheelContents(
        name=name or names[0],
        metadata=texts["METADATA"],
        wheel=texts["WHEEL"],
        files=tuple(files),
        dist_info=tuple(entry for entry in own if entry.path not in texts),
        data=tuple(data),
        tags=Tags(*(part.lower() for part in file.group("python", "abi", "platform"))),
        build=file["build"],
        origin=tree.origin,
        findings=tuple(changed_since_built(tree, dist_info)),
    )


def finish(contents: WheelContents, name: str, version: str) -> Plan:
    """The wheel under this name and version, with the tags that its binaries earn."""
    stem = f"{normalised(name)}-{version}"
    dist_info = f"{stem}.dist-info"
    files = distinct([*contents.files, *below(f"{stem}.data", contents.data)])
    tags, findings = (
        retagged(contents.tags, files, contents.origin) if contents.tags else (earned(files, contents.platforms), [])
    )
    metadata = restamped(contents.metadata, name, version)
    wheel = with_header(contents.wheel, "Tag", tags.expanded)
    if contents.tags and contents.tags.platform == "any" != tags.platform:
        wheel = with_header(wheel, "Root-Is-Purelib", ["false"])
    own = [Entry.made("METADATA", metadata), Entry.made("WHEEL", wheel), *contents.dist_info]
    file_name = "-".join(filter(None, [stem, contents.build, *tags])) + ".whl"
    entries = recorded([*files, *below(dist_info, own)], dist_info)
    return Plan(
        tree=Tree(name=file_name, kind="wheel", entries=entries, origin=contents.origin),
        kind="wheel",
        platforms=contents.platforms or platforms_of_tags(tags),
        coordinates=Coordinates(name, version),
        findings=(*contents.findings, *findings, *index_refusals(metadata, tags.platform, dist_info)),
    )
