"""An ELF file that links to no C library does not tell its system, so the package around it has to."""

from collections import defaultdict
from dataclasses import replace

from packager.core.platforms import Platform, named_in
from packager.model.tree import Entry, Tree


def infer_os(tree: Tree) -> Tree:
    """Go by what was stated, then the file's path, the package's name and the other binaries of its architecture."""
    neighbours: dict[str, set[Platform]] = defaultdict(set)
    for binary in (binary for entry in tree.entries if entry.blob.binaries for binary in entry.blob.native):
        if not binary.any_system and binary.format == "elf":
            neighbours[binary.platform.arch].add(binary.platform)

    def settled(entry: Entry) -> Entry:
        if not entry.blob.binaries or not (binary := entry.blob.binaries[0]).any_system:
            return entry
        agreed = only if len(only := neighbours[binary.platform.arch]) == 1 else set()
        hints = [*tree.stated, *named_in(entry.path), *named_in(tree.stem), *agreed]
        platform = next(filter(binary.runs_on, hints), binary.platform)
        return replace(entry, blob=replace(entry.blob, binaries=(replace(binary, platform=platform),)))

    return replace(tree, entries=tuple(map(settled, tree.entries)))
