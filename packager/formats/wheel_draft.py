"""A wheel's content without its name, version and RECORD, and the step that gives it those."""

import re
from dataclasses import dataclass

from packager.archives.links import resolve_links
from packager.archives.plan import Plan
from packager.archives.tree import Entry, Tree, below, distinct
from packager.core.errors import PkgError
from packager.core.finding import Finding
from packager.core.manifest import Coordinates
from packager.core.platforms import Platform
from packager.formats.wheel_metadata import header_values, index_refusals, normalised, restamped, with_header
from packager.formats.wheel_record import changed_since_built, dist_info_of, recorded
from packager.formats.wheel_retag import Tags, earned, retagged

_FILE_NAME = re.compile(
    r"[^-]+-[^-]+(?:-(?P<build>\d[\w.]*))?-(?P<python>[\w.]+)-(?P<abi>[\w.]+)-(?P<platform>[\w.]+)\.whl", re.IGNORECASE
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Draft:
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


def draft_of(tree: Tree, name: str | None) -> Draft:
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
    return Draft(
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


def finish(draft: Draft, name: str, version: str) -> Plan:
    """The wheel under this name and version, with the tags that its binaries earn."""
    stem = f"{normalised(name)}-{version}"
    dist_info = f"{stem}.dist-info"
    files = distinct([*draft.files, *below(f"{stem}.data", draft.data)])
    tags, findings = retagged(draft.tags, files, draft.origin) if draft.tags else (earned(files, draft.platforms), [])
    metadata = restamped(draft.metadata, name, version)
    wheel = with_header(draft.wheel, "Tag", tags.expanded)
    if draft.tags and draft.tags.platform == "any" != tags.platform:
        wheel = with_header(wheel, "Root-Is-Purelib", ["false"])
    own = [Entry.made("METADATA", metadata), Entry.made("WHEEL", wheel), *draft.dist_info]
    file_name = "-".join(filter(None, [stem, draft.build, *tags])) + ".whl"
    entries = recorded([*files, *below(dist_info, own)], dist_info)
    return Plan(
        tree=Tree(name=file_name, kind="wheel", entries=entries, origin=draft.origin),
        kind="wheel",
        platforms=draft.platforms or tags.platforms,
        coordinates=Coordinates(name, version),
        findings=(*draft.findings, *findings, *index_refusals(metadata, tags.platform, dist_info)),
    )
