"""Plan the search paths, imports and names with which a package's ELF and Mach-O files find each other."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from packager.binaries.facts import Need
from packager.checks.build_paths import absolute_search_paths, removable_search_paths
from packager.checks.code_signatures import bad_signatures
from packager.checks.duplicate_rpaths import duplicate_rpaths
from packager.checks.unreachable import reported_imports, unreachable_dependencies
from packager.core.file_names import file_name, folder_of
from packager.core.rule_ids import RuleId
from packager.core.text import listed
from packager.editing.edits import Edits
from packager.linking.intended import libraries_in
from packager.linking.loader import Import, PlacedBinary, joined
from packager.linking.package_view import PackageView
from packager.linking.relative_import import RelativeImports, searched_name
from packager.linking.search import needs_rpath, search_path_to
from packager.model.entry import Entry
from packager.transforms.repair.findings import Reason, paths_to_mend
from packager.transforms.repair.names import NewName, new_names


class _Link(NamedTuple):
    """An import of a library of the package, as it is to be."""

    old_name: str
    name: str
    folder: str | None
    """The folder to search for it. None where no search path can lead there."""
    reason: Reason | None
    """None if the import works as it is."""


class LinkageRepair:
    """What `--repair` does to the binaries of one package."""

    def __init__(self, view: PackageView) -> None:
        self._view = view
        self._relative = RelativeImports(view)
        self._installed = {placed.installed for placed in view.resolution.loadable}
        self._with_build_paths = paths_to_mend(view, absolute_search_paths)
        self._removable = removable_search_paths(view)
        self._with_duplicates = paths_to_mend(view, duplicate_rpaths)
        self._with_stale_signature = paths_to_mend(view, bad_signatures)
        importers = paths_to_mend(view, unreachable_dependencies)
        self._unreachable = {
            (each.importer.identity, each.need): each
            for each in reported_imports(view)
            if each.importer.path in importers and self._relative.can_mend(each)
        }
        self._names = new_names(view, self._relative, self._unreachable.values())
        # A library that was bundled under several names becomes one file.
        renamed = ((placed, self._names.get(placed.identity)) for placed in view.binaries)
        self._new_paths = {
            placed.path: joined(folder_of(placed.path), own.new_file) for placed, own in renamed if own and own.new_file
        }

    def new_path(self, entry: Entry) -> str:
        return self._new_paths.get(entry.path, entry.path)

    def edits(self, placed: PlacedBinary) -> tuple[Edits, list[Reason]]:
        """The edits to one binary, and a reason for each. Without a reason it stays as it is."""
        binary, links = placed.binary, list(self._links(placed))
        own = self._names.get(placed.identity)
        soname = own.name if own and own.name != binary.soname else None
        paths, path_reasons = self._search_paths(placed, links)
        reasons = [own.reason] if own and (soname or self.new_path(placed.entry) != placed.path) else []
        for old, new, _, reason in links:
            reasons += [reason.also(f"imports {new} in place of {old}")] if reason and new != old else []
        reasons += path_reasons
        if placed.path in self._with_stale_signature and binary.signature_fault:
            message = f"has a renewed ad hoc signature for {binary.platform.arch}"
            reasons.append(Reason(RuleId.BAD_SIGNATURE, placed.path, message))
        edits = Edits(
            search_paths=paths if path_reasons else None,
            search_paths_inherited=bool(path_reasons) and needs_rpath(placed, self._view.binaries),
            soname=soname,
            imports={link.old_name: link.name for link in links if link.name != link.old_name},
        )
        return edits, reasons

    def _links(self, placed: PlacedBinary) -> Iterator[_Link]:
        """The imports that search paths find, or are to find."""
        for need, imported in {each.need: each for each in self._view.resolution.imports_of(placed)}.items():
            unreachable = self._unreachable.get((placed.identity, need))
            each = unreachable or imported
            if not each.provider or each.is_lacking:
                continue
            reason = Reason(RuleId.UNREACHABLE_DEPENDENCY, placed.path, f"finds {need.name}") if unreachable else None
            own = self._names.get(each.provider.identity)
            if own and _takes_new_name(each, own):
                # The old name would find nothing, so it changes even where no search path can lead to the library.
                new = self._relative.of(each, own.name)
                reason = reason or (own.reason if own.name != need.name else None)
                yield _Link(need.name, own.name, new.folder if new else None, reason)
            elif (new := self._relative.of(each)) and (reason or new.name == need.name):
                # Without a finding, an import keeps its name.
                yield _Link(need.name, new.name, new.folder, reason)

    def _search_paths(self, placed: PlacedBinary, links: Sequence[_Link]) -> tuple[tuple[str, ...], list[Reason]]:
        removed = self._removable.get(placed.identity, []) if placed.path in self._with_build_paths else []
        paths = [path for path in placed.binary.search_paths if path not in removed]
        reasons = []
        if removed:
            reasons.append(Reason(RuleId.ABSOLUTE_RPATH, placed.path, f"no longer searches {listed(removed)}"))
        cause = next(filter(None, [*(link.reason for link in links), *reasons]), None)
        if placed.path in self._with_duplicates and len(set(paths)) < len(paths):
            paths = list(dict.fromkeys(paths))
            reasons.append(Reason(RuleId.DUPLICATE_RPATH, placed.path, "has each LC_RPATH only once"))
        # A file that changes gets a search path for every import, also for one that it found by other means: a new
        # RUNPATH would hide the RPATH that it inherited.
        folders = [*(link.folder for link in links if link.folder is not None), *self._for_dlopen(placed, removed)]
        folders.sort(key=lambda folder: self._has_namesake(folder, links))
        added = {search_path_to(placed, folder): None for folder in folders if folder not in placed.search_folders}
        if cause and added:
            # The system's folders go last, so that the package's own copy of a library wins.
            paths = sorted([*paths, *added], key=lambda path: path.startswith("/"))
            reasons.append(cause.also(f"searches {listed(added)}"))
        return tuple(paths), reasons

    def _has_namesake(self, folder: str, links: Sequence[_Link]) -> bool:
        """Whether a folder has another library of an imported name, so that it must be searched after the right one."""
        return any(link.folder != folder and joined(folder, file_name(link.name)) in self._installed for link in links)

    def _for_dlopen(self, placed: PlacedBinary, removed: Sequence[str]) -> Iterator[str]:
        """The package's folders that the removed search paths stood for, if the file may open plug-ins from them."""
        if removed and placed.binary.symbols and "dlopen" in placed.binary.symbols.imported_names:
            others = [each for each in self._view.binaries if each.identity != placed.identity]
            libraries = [each for each in others if each.binary.role == "library" and each.fits(placed.binary)]
            for path in removed:
                for library in libraries_in(placed, [path], libraries):
                    opened = Import(placed, Need(searched_name(placed, library.installed)), "unreachable", library)
                    yield from (each.folder for each in [self._relative.of(opened)] if each)


def _takes_new_name(each: Import, own: NewName) -> bool:
    """Whether an import follows its library's new name. One that leads to a file by another way need not."""
    if own.new_file:
        return True
    if each.outcome == "found" and each.importer.relative(each.need.name) is not None:
        return False
    return each.need.name == own.library.binary.soname or file_name(each.need.name) == file_name(own.name)
