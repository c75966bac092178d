"""A wheel's content apart from its name and version, and the paths that it gets from those."""

from dataclasses import dataclass

from packager.core.errors import PkgError
from packager.core.finding import Finding
from packager.core.platforms import Platform
from packager.ecosystems.python.format import WHEEL
from packager.ecosystems.python.metadata.headers import header_values, restamped
from packager.ecosystems.python.metadata.names import Tags, WheelName, normalised
from packager.ecosystems.python.metadata.record import changed_since_built, dist_info_of
from packager.model.entry import Entry, below, distinct
from packager.model.links import resolve_links
from packager.model.manifest import Coordinates
from packager.model.plan import Plan
from packager.model.tree import Tree

_FOR_EVERY_PYTHON = Tags("py3", "none", "any")
"""Libraries that ctypes loads serve every Python. `finalise` computes the platform tag."""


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
    tags: Tags = _FOR_EVERY_PYTHON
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
    if not (file := WheelName.split(tree.name)) or not file.is_well_formed:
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
        tags=file.tags,
        build=file.build,
        origin=tree.origin,
        findings=tuple(changed_since_built(tree, dist_info)),
    )


def lay_out_contents(contents: WheelContents, distribution: str, version: str) -> Plan:
    """The wheel under this name and version. It has no RECORD yet, and its tags are still those that it claimed."""
    name = WheelName(normalised(distribution), version, contents.build, contents.tags)
    metadata = restamped(contents.metadata, distribution, version)
    dist_info = [Entry.made("METADATA", metadata), Entry.made("WHEEL", contents.wheel), *contents.dist_info]
    entries = (*distinct([*contents.files, *below(name.data_folder, contents.data)]), *below(name.dist_info, dist_info))
    return Plan(
        tree=Tree(name=str(name), container="zip", format=WHEEL, entries=entries, origin=contents.origin),
        kind=WHEEL.name,
        platforms=contents.platforms,
        coordinates=Coordinates(distribution, version),
        findings=contents.findings,
    )
