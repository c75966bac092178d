"""Promote NuGet packages. The XML parts are edited in place, so that packages from other tools keep all they say."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from packager.core.errors import PkgError
from packager.core.stamp import is_nightly_version
from packager.ecosystems.dotnet.metadata.nuspec import FOLLOWS_VERSION, NUSPEC_PATH, SIGNATURE_PATH, nuspec_in
from packager.ecosystems.dotnet.metadata.version import parse_version
from packager.ecosystems.dotnet.parts import core_properties_path
from packager.ecosystems.shared.final_names import with_replaced
from packager.ecosystems.shared.promotion import NightlyFile, PromotedFile, Promotion
from packager.model.entry import Entry
from packager.model.manifest import Coordinates

_RELATIONSHIPS = "_rels/.rels"
_VERSION = re.compile(rb"(<version>)[^<]*(?=</version>)")
_DEPENDENCY = re.compile(rb"<dependency\s[^>]*>")
_ID = re.compile(rb"""\sid\s*=\s*["']([^"']*)""")
_RANGE = re.compile(rb"""(\sversion\s*=\s*["'])([^"']*)""")
_BOUND = re.compile(rb"[^\s\[\](),]+")
_FOLLOWING = re.compile(rb"<!--%b-->\s*<[^>]*>[^<]*" % re.escape(FOLLOWS_VERSION.encode()))


def promote(files: Sequence[NightlyFile], promotion: Promotion, *, is_hotfix: bool = False) -> Iterator[PromotedFile]:
    """A hotfix is a release of these packages alone, so its dependencies on others keep their versions."""
    packages = [_read_coordinates(file) for file in files]
    siblings = {each.name.lower(): each.version for each in packages}
    for file, old in zip(files, packages, strict=True):
        new = Coordinates(old.name, promotion.new.nuget)
        followed = (entry if is_hotfix else _with_marked_versions(entry, old, new) for entry in file.tree.entries)
        entries = [_promote_entry(entry, old, new, siblings) for entry in followed]
        promoted = file.promoted(f"{new.name}.{new.version}.nupkg", entries, new)
        if _coordinates_in(entries) != new:
            hint = "its nuspec must be UTF-8, with the version as plain text in <version>"
            raise PkgError(f"cannot change the version of {file.name}", hint=hint)
        if promoted.is_copy or not file.tree.find(SIGNATURE_PATH):
            yield promoted
        else:
            unsigned = promoted.plan.with_entries(entry for entry in entries if entry.path != SIGNATURE_PATH)
            yield replace(promoted, plan=unsigned, signed_with="nuget")


def _read_coordinates(file: NightlyFile) -> Coordinates:
    if not (coordinates := _coordinates_in(file.tree.entries)):
        raise PkgError(
            f"{file.name} has no nuspec with an id and a version", hint=f"leave it out: --exclude {file.name}"
        )
    return coordinates


def _coordinates_in(entries: Sequence[Entry]) -> Coordinates | None:
    return nuspec.coordinates if (nuspec := nuspec_in(entries)) else None


def _with_marked_versions(entry: Entry, old: Coordinates, new: Coordinates) -> Entry:
    """Change the version wherever it was given as `{version}` or `$version$`."""

    def moved(element: re.Match[bytes]) -> bytes:
        return with_replaced(element[0].decode("latin-1"), {old.version: new.version}).encode("latin-1")

    is_metadata = NUSPEC_PATH.fullmatch(entry.path) or entry.path.endswith(".psmdcp")
    return entry.with_content(_FOLLOWING.sub(moved, entry.blob.content)) if is_metadata else entry


def _promote_entry(entry: Entry, old: Coordinates, new: Coordinates, siblings: Mapping[str, str]) -> Entry:
    old_properties, new_properties = (core_properties_path(each.name, each.version) for each in (old, new))
    if NUSPEC_PATH.fullmatch(entry.path):
        content = _with_version(entry.blob.content, new.version)
        return entry.with_content(_DEPENDENCY.sub(lambda tag: _with_range(tag[0], siblings, new.version), content))
    if entry.path.endswith(".psmdcp"):
        edited = entry.with_content(_with_version(entry.blob.content, new.version))
        return edited.at(new_properties) if entry.path == old_properties else edited
    if entry.path == _RELATIONSHIPS:
        return entry.with_content(entry.blob.content.replace(old_properties.encode(), new_properties.encode()))
    if entry.path.endswith((".props", ".targets")) and entry.blob.is_in_memory and is_nightly_version(old.version):
        return entry.with_content(entry.blob.content.replace(old.version.encode(), new.version.encode()))
    return entry


def _with_version(xml: bytes, version: str) -> bytes:
    return _VERSION.sub(lambda match: match[1] + version.encode(), xml, count=1)


def _with_range(dependency: bytes, siblings: Mapping[str, str], version: str) -> bytes:
    """Move each bound that is the nightly version of a package that is promoted too."""
    name = _ID.search(dependency)
    if not name or not (old := siblings.get(name[1].decode(errors="replace").lower())):
        return dependency

    def moved(bound: re.Match[bytes]) -> bytes:
        return version.encode() if parse_version(bound[0].decode(errors="replace")) == parse_version(old) else bound[0]

    return _RANGE.sub(lambda match: match[1] + _BOUND.sub(moved, match[2]), dependency)
