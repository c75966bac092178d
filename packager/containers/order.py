"""The order and the modes of a package's entries, which follow from its paths and contents alone."""

import stat
from collections.abc import Iterable
from typing import NamedTuple

from packager.core.file_names import folder_of
from packager.model.entry import Entry
from packager.model.tree import Tree

_DEEPEST_FOLDER_ENTRY = 32


class Item(NamedTuple):
    name: str
    """A folder's ends in `/`."""
    mode: int
    entry: Entry | None


def in_order(tree: Tree) -> list[Item]:
    items = {entry.path: Item(entry.path, _mode(entry), entry) for entry in reversed(tree.entries)}
    if tree.format.has_folder_entries:
        for folder in {*tree.folders, *_implied_folders([*items, *tree.folders])} - {""}:
            items[f"{folder}/"] = Item(f"{folder}/", stat.S_IFDIR | 0o755, None)
    return [items[name] for name in sorted(sorted(items), key=tree.format.entry_rank)]


def _implied_folders(paths: Iterable[str]) -> set[str]:
    """Unpacking creates the deeper ones by itself, and entries for them would grow with the square of the depth."""
    found: set[str] = set()
    for innermost in set(map(folder_of, paths)):
        folder = "/".join(innermost.split("/", _DEEPEST_FOLDER_ENTRY)[:_DEEPEST_FOLDER_ENTRY])
        while folder and folder not in found:
            found.add(folder)
            folder = folder_of(folder)
    return found


def _mode(entry: Entry) -> int:
    if entry.link is not None:
        return stat.S_IFLNK | 0o777
    # CI systems drop execute bits, so what plainly needs one gets it back.
    runs = entry.blob.script or any(binary.format != "pe" for binary in entry.blob.native)
    return stat.S_IFREG | (0o755 if entry.executable or runs else 0o644)
