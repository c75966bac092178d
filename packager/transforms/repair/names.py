"""Choose the libraries that get a new SONAME or install name. Their importers then follow."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from packager.checks.build_paths import absolute_install_names
from packager.checks.sonames import unusable_sonames
from packager.core.file_names import file_name, folder_of
from packager.core.rule_ids import RuleId
from packager.linking.loader import Identity, Import, PlacedBinary
from packager.linking.package_view import PackageView
from packager.linking.relative_import import RelativeImports
from packager.transforms.repair.findings import Reason, paths_to_mend

_UNIQUE_DIGITS = 8


class NewName(NamedTuple):
    library: PlacedBinary
    name: str
    reason: Reason
    new_file: str | None = None
    """Set if the file is renamed too."""


def new_names(view: PackageView, relative: RelativeImports, unreachable: Iterable[Import]) -> dict[Identity, NewName]:
    """`unreachable` are the imports that are being mended."""
    unreachable = list(unreachable)
    in_jar = _names_as_imported(relative, unreachable) if view.format.follows_layout else ()
    required = _required_names(view, relative, unreachable)
    names = [*in_jar, *required, *_relative_install_names(view, relative), *_unique_names(view)]
    return {each.library.identity: each for each in names}


def _names_as_imported(relative: RelativeImports, unreachable: Iterable[Import]) -> Iterator[NewName]:
    """Java code may load a library first, from a temporary file. Then only its own name lets importers find it."""
    for each in unreachable:
        library, new = each.provider, relative.of(each)
        if library and new and library.binary.soname == each.need.name != new.name and not library.binary.has_signer:
            yield _renamed(library, new.name, RuleId.UNREACHABLE_DEPENDENCY, each.importer.path)


def _required_names(view: PackageView, relative: RelativeImports, unreachable: Iterable[Import]) -> Iterator[NewName]:
    """In an AAR, a library's file name and its SONAME must be the same, and have no version."""
    paths = paths_to_mend(view, unusable_sonames)
    causes = [(each, each.path) for each in view.binaries if each.path in paths]
    causes += [
        (each.provider, each.importer.path) for each in unreachable if each.provider and relative.name_beside(each)
    ]
    for library, cause in causes:
        if name := view.format.required_soname(library.path):
            renamed = _renamed(library, name, RuleId.UNREACHABLE_DEPENDENCY, cause)
            yield renamed._replace(new_file=name)


def _relative_install_names(view: PackageView, relative: RelativeImports) -> Iterator[NewName]:
    paths = paths_to_mend(view, absolute_install_names)
    for library in (each for each in view.binaries if each.path in paths):
        yield _renamed(library, relative.own_name(library), RuleId.ABSOLUTE_RPATH, library.path)


def _unique_names(view: PackageView) -> Iterator[NewName]:
    """A process loads one library of each name, so the copy in one wheel would otherwise serve all other wheels."""
    for library in (each for each in view.binaries if each.entry.blob.facts.needs_unique_name):
        folder, name = folder_of(library.path), file_name(library.path)
        if library.binary.format == "elf":
            stem, dot, suffixes = name.partition(".")
            name = f"{stem}-{_digest_with_imports(view, library)}{dot}{suffixes}"
            yield _renamed(library, name, RuleId.UNMET_DEPENDENCY, None)._replace(new_file=name)
        elif not library.binary.has_signer:
            # dyld compares the whole install name, and the folder is named after the wheel.
            yield _renamed(library, f"@rpath/{folder}/{name}", RuleId.UNMET_DEPENDENCY, None)


def _digest_with_imports(view: PackageView, library: PlacedBinary) -> str:
    """Two wheels may share a library only if they also agree on everything that it loads."""
    loaded = sorted(sha256 for sha256, _, _ in view.resolution.reached_from([library]))
    return hashlib.sha256(" ".join(loaded).encode()).hexdigest()[:_UNIQUE_DIGITS]


def _renamed(library: PlacedBinary, name: str, rule: RuleId, path: str | None) -> NewName:
    kind = "install name" if library.binary.format == "macho" else "SONAME"
    in_place_of = f" in place of {library.binary.soname}" if library.binary.soname else ""
    return NewName(library, name, Reason(rule, path, f"has the {kind} {name}{in_place_of}"))
