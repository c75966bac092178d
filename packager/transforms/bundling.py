"""`--bundle-from`: copy in what a tree's binaries import and it lacks."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from packager.binaries.facts import Need
from packager.core.errors import PkgError
from packager.core.file_names import file_name, folder_of, is_symbols
from packager.linking.known_libraries import find_runtime
from packager.linking.loader import BinaryIndex, PlacedBinary, joined, lookup_name, places_for
from packager.linking.package_view import PackageView
from packager.model.entry import Entry
from packager.model.links import resolve_links
from packager.model.policy import Policy
from packager.model.tree import Tree

log = logging.getLogger(__name__)


def bundle(tree: Tree, donors: Sequence[Tree], policy: Policy) -> Tree:
    """The tree with its imports, and theirs, from the donors. What no donor has is left for the rules to report."""
    if not donors:
        return tree
    stock = _Stock(donors)
    view = PackageView(tree)
    present = BinaryIndex([*view.binaries, *PackageView(replace(tree, entries=tuple(view.aliases))).binaries])
    placed: dict[tuple[str, str], Entry] = {}
    importers = view.binaries
    # Each round looks only at the libraries that the last one has brought.
    while importers:
        copies = {
            (path, donor.blob.sha256): _copy(donor, path, importer)
            for importer, need in _lacking(importers, present, policy)
            if (donor := stock.supply(importer, need))
            and ((path := _destination(importer, need)), donor.blob.sha256) not in placed
        }
        placed |= copies
        for copy in copies.values():
            log.info("bundling %s as %s", copy.blob.origin, copy.path)
        importers = PackageView(replace(tree, entries=tuple(copies.values()))).binaries
        present.add(importers)
    if stock.disagreements:
        raise PkgError(
            "the inputs of --bundle-from disagree",
            details=sorted(stock.disagreements),
            hint="bundle from the one folder or file that belongs to this build",
        )
    return replace(tree, entries=(*tree.entries, *placed.values()))


def _copy(donor: Entry, path: str, importer: PlacedBinary) -> Entry:
    """A library that runs on any system is for the platform of the binary that imports it."""
    if not donor.blob.native[0].any_system:
        return donor.at(path)
    return replace(donor.at(path), blob=donor.blob.for_platforms([importer.binary.platform]))


def _lacking(
    importers: Sequence[PlacedBinary], present: BinaryIndex, policy: Policy
) -> Iterator[tuple[PlacedBinary, Need]]:
    for importer in importers:
        for need in (need for need in importer.binary.needs if present.lacks(importer, need)):
            runtime = find_runtime(need.name)
            if not (policy.is_external(need.name) or (runtime and runtime.host)):
                yield importer, need


def _destination(importer: PlacedBinary, need: Need) -> str:
    """The first place in the tree where the importer's loader looks; else beside it, where a preloader would."""
    places = places_for(importer, need, importer.search_folders) if importer.installed == importer.path else []
    inside = (place for place in places if not place.startswith(("../", "/")))
    return next(inside, joined(folder_of(importer.path), file_name(need.name)))


class _Stock:
    """The donors' libraries, by file name and by SONAME or install name."""

    def __init__(self, donors: Sequence[Tree]) -> None:
        self.disagreements: set[str] = set()
        self._by_file: dict[str, list[Entry]] = defaultdict(list)
        self._by_soname: dict[str, list[Entry]] = defaultdict(list)
        for entry in (entry for donor in donors for entry in resolve_links(donor.entries)):
            if entry.blob.native and not is_symbols(entry.path):
                binary = entry.blob.native[0]
                self._by_file[lookup_name(entry.path, binary)].append(entry)
                if binary.soname and binary.format != "pe":
                    self._by_soname[file_name(binary.soname)].append(entry)

    def supply(self, importer: PlacedBinary, need: Need) -> Entry | None:
        name = lookup_name(need.name, importer.binary)
        for index in (self._by_file, self._by_soname):
            fitting = [entry for entry in index.get(name, ()) if any(map(importer.fits, entry.blob.native))]
            if len({entry.blob.sha256 for entry in fitting}) > 1:
                origins = " and ".join(sorted({entry.blob.origin for entry in fitting}))
                self.disagreements.add(f"{file_name(need.name)} differs in {origins}")
                return None
            if fitting:
                return min(fitting, key=lambda entry: entry.blob.origin)
        return None
