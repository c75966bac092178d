"""Promote JARs, and the POMs, sources, javadoc and tests that accompany them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import msgspec

from packager.core.errors import PkgError
from packager.core.file_names import file_name, folder_of
from packager.core.stamp import is_nightly_version
from packager.ecosystems.ecosystem import is_prerelease_version
from packager.ecosystems.java.format import EMBEDDED_POM, JAR, TESTS
from packager.ecosystems.java.identity import Identity, rewrite_identity, split_version
from packager.ecosystems.java.inputs import has_classes
from packager.ecosystems.java.joining import remove_signature
from packager.ecosystems.java.metadata.manifest import MANIFEST_PATH, JarManifest, is_signature_file
from packager.ecosystems.java.metadata.pom import Pom, read_coordinates
from packager.ecosystems.shared.final_names import unique_spellings
from packager.ecosystems.shared.promotion import NightlyFile, PromotedFile, Promotion
from packager.model.blob import Blob
from packager.model.entry import Entry
from packager.model.layout import from_record, known_layouts
from packager.model.manifest import Coordinates

_POM = "pom"
_Versions = Mapping[Coordinates, str]
"""The final version of each artifact that is promoted, by its coordinates in the nightly."""


def promote(files: Sequence[NightlyFile], promotion: Promotion) -> Iterator[PromotedFile]:
    version = promotion.new.maven
    identities = identify_nightlies([file for file in files if file.artifact.kind != TESTS], promotion)
    siblings = {Coordinates(each.name, each.version, each.group): version for each in identities.values()}
    for file in files:
        if file.artifact.kind == TESTS:
            yield file.promoted(_test_jar_name(file.name, identities, version))
            continue
        old = identities[file.name]
        new = msgspec.structs.replace(old, version=version)
        if file.artifact.kind == _POM:
            yield _promote_pom(file, old, new, siblings)
        else:
            yield _promote_jar(file, old, new, siblings)


def identify_nightlies(files: Sequence[NightlyFile], promotion: Promotion) -> dict[str, Identity]:
    """The identity of each file. Short names come first, since a classifier JAR's starts with the main JAR's."""
    identities: dict[str, Identity] = {}
    for file in sorted(files, key=lambda file: len(file.name)):
        if known := file.artifact.coordinates:
            identities[file.name] = Identity(known.name, known.version, known.group or "", known.classifier or "")
        else:
            identities[file.name] = _identity_from_name(file, identities.values(), promotion)
    return identities


def _identity_from_name(file: NightlyFile, others: Iterable[Identity], promotion: Promotion) -> Identity:
    stem, kind = file.tree.stem, file.artifact.kind
    embedded = [Identity(each.name, each.version, each.group or "") for each, _ in _embedded_poms(file.tree.entries)]
    for known in (*others, *embedded):
        if known.version and f"{stem}-".startswith(f"{known.stem}-"):
            return msgspec.structs.replace(known, classifier=stem[len(known.stem) + 1 :])
    for spelling in sorted(unique_spellings(promotion), key=len, reverse=True):
        name, found, classifier = f"{stem}-".rpartition(f"-{spelling}-")
        if found:
            return Identity(name, spelling, "", classifier.removesuffix("-"))
    name, version = split_version(stem if kind == JAR.name else stem.removesuffix(f"-{kind}"))
    return Identity(name, version, "", stem[len(Identity(name, version).stem) + 1 :])


def _embedded_poms(entries: Iterable[Entry]) -> Iterator[tuple[Coordinates, Blob]]:
    for entry in (entry for entry in entries if EMBEDDED_POM.fullmatch(entry.path)):
        with suppress(PkgError):  # Nothing reads it when the JAR is used.
            yield read_coordinates(entry.blob), entry.blob


def _promote_pom(file: NightlyFile, old: Identity, new: Identity, siblings: _Versions) -> PromotedFile:
    [entry] = file.tree.entries
    content = Pom(entry.blob.content, entry.blob.origin).with_dependency_versions(siblings)
    if old.version != new.version:
        content = Pom(content, entry.blob.origin).renamed(new.name, new.version)
    return file.promoted(f"{new.stem}.pom", [entry.with_content(content)], new.coordinates(""))


def _promote_jar(file: NightlyFile, old: Identity, new: Identity, siblings: _Versions) -> PromotedFile:
    is_signed = any(is_signature_file(entry.path) for entry in file.tree.entries)
    entries = remove_signature(file.tree, drop_signature=True).entries
    # A shaded JAR also holds the POMs of its dependencies.
    own = [pom for known, pom in _embedded_poms(entries) if known.name == old.name and old.group in ("", known.group)]
    final = [_with_final_dependencies(entry, siblings) if entry.blob in own[:1] else entry for entry in entries]
    if old.version != new.version:
        final = list(rewrite_identity(final, next(iter(own), None), new, restamp=True))
        final = [_with_final_attributes(entry, old.version, new.version) for entry in final]
        final = _with_final_library_names(file, final, old.version, new.version)
    elif final == list(entries):
        return file.promoted(new.file_name(), coordinates=new.coordinates())
    promoted = file.promoted(new.file_name(), final, new.coordinates())
    return replace(promoted, signed_with="jarsigner" if is_signed else None)


def _with_final_dependencies(pom: Entry, siblings: _Versions) -> Entry:
    return pom.with_content(Pom(pom.blob.content, pom.blob.origin).with_dependency_versions(siblings))


def _with_final_attributes(entry: Entry, old: str, new: str) -> Entry:
    """Change the manifest's other attributes that hold the old version, where that cannot be another project's."""
    if entry.path != MANIFEST_PATH or not is_prerelease_version(old):
        return entry
    manifest = JarManifest.parse(entry.blob)
    for section in (manifest.main, *(manifest.sections.values() if is_nightly_version(old) else ())):
        section.update({name: new for name, value in section.items() if value == old})
    return entry.with_content(manifest.encode())


def _with_final_library_names(file: NightlyFile, entries: list[Entry], old: str, new: str) -> list[Entry]:
    """Rename the libraries that a layout has named after the version.

    Those beside classes stay, since the classes were compiled to ask for that name.
    """
    if not old or has_classes(file.tree):
        return entries
    layouts = known_layouts(from_record(file.artifact.layout) if file.artifact.layout else None)
    versioned = [layout.jar for layout in layouts if layout.jar and "{version}" in layout.jar.path]

    def is_named_after_version(path: str) -> bool:
        slots = (jar.locate(path) for jar in versioned)
        return old in path and any(slot and slot.platforms for slot in slots)

    def renamed(path: str) -> str:
        if old not in file_name(path):
            return path.replace(old, new)
        return f"{folder_of(path)}/{new.join(file_name(path).rsplit(old, 1))}".lstrip("/")

    return [entry.at(renamed(entry.path)) if is_named_after_version(entry.path) else entry for entry in entries]


def _test_jar_name(name: str, identities: Mapping[str, Identity], version: str) -> str:
    """A test JAR has a version in its name only where it is named after the JAR that it tests."""
    for jar, identity in identities.items():
        if name.endswith(f"-{jar}"):
            return name.removesuffix(jar) + msgspec.structs.replace(identity, version=version).file_name()
    return name
