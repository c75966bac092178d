"""Promote NuGet packages. The XML parts are edited in place, so that packages from other tools keep all they say."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from packager.core.errors import PkgError
from packager.core.stamp import is_nightly_version
from packager.ecosystems.dotnet.metadata.nuspec import NUSPEC_PATH, SIGNATURE_PATH, parse_nuspec
from packager.ecosystems.dotnet.metadata.version import parse_version
from packager.ecosystems.dotnet.parts import core_properties_path
from packager.ecosystems.shared.promotion import NightlyFile, PromotedFile, Promotion
from packager.model.entry import Entry
from packager.model.manifest import Coordinates

_RELATIONSHIPS = "_rels/.rels"
_VERSION = re.compile(rb"(<version>)[^<]*(?=</version>)")
_DEPENDENCY = re.compile(rb"<dependency\s[^>]*>")
_ID = re.compile(rb"""\sid\s*=\s*["']([^"']*)""")
_RANGE = re.compile(rb"""(\sversion\s*=\s*["'])([^"']*)""")
_BOUND = re.compile(rb"[^\s\[\](),]+")


def promote(files: Sequence[NightlyFile], promotion: Promotion) -> Iterator[PromotedFile]:
    packages = [_read_coordinates(file) for file in files]
    siblings = {each.name.lower(): each.version for each in packages}
    for file, old in zip(files, packages, strict=True):
        new = Coordinates(old.name, promotion.new.nuget)
        entries = [_promote_entry(entry, old, new, siblings) for entry in file.tree.entries]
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
    nuspecs = (parse_nuspec(entry.blob.content) for entry in entries if NUSPEC_PATH.fullmatch(entry.path))
    return next((nuspec.coordinates for nuspec in nuspecs if nuspec), None)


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
