"""How `check`, `inspect` and `diff` read what they are given."""

import os
from collections.abc import Iterable, Iterator, Sequence

from packager.archives.scan import Scanner
from packager.archives.tree import Entry, Tree


def scan_packages(inputs: Iterable[str | os.PathLike[str]], *, exports: bool = False) -> list[Tree]:
    """A tree for each input, and one for each package inside it."""
    with Scanner(exports=exports, hash_archives=False) as scanner:
        return scanner.scan([os.fspath(each) for each in inputs], opens=("jar", "wheel", "nupkg", "zip", "tar"))


def with_loose_entries(trees: Sequence[Tree]) -> Iterator[tuple[Tree, tuple[Entry, ...]]]:
    """Each tree with those of its entries that are not packages with a tree of their own."""
    opened = {tree.origin for tree in trees if tree.archive_size}
    for tree in trees:
        yield tree, tuple(entry for entry in tree.entries if entry.blob.origin not in opened)
