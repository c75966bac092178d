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
    """A folder's name ends in `/`."""
    mode: int
    entry: Entry | None


def in_order(tree: Tree) -> list[Item]:
    items = {entry.path: Item(entry.path, _mode(entry), entry) for entry in reversed(tree.entries)}
    if tree.format.has_folder_entries:
        for folder in {*tree.folders, *_implied_folders([*items, *tree.folders])} - {""}:
            items[f"{folder}/"] = Item(f"{folder}/", stat.S_IFDIR | 0o755, None)
    return [items[name] for name in sorted(sorted(items), key=tree.format.entry_rank)]


def _implied_folders(paths: Iterable[str]) -> set[str]:
    """The parent folders of these paths, down to `_DEEPEST_FOLDER_ENTRY` levels.

    Unpacking creates deeper ones anyway, and the size of their entries would grow with the square of the depth.
    """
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
    # CI artifacts lose their execute bits, so restore them on scripts and on binaries that are not for Windows.
    needs_execute_bit = entry.blob.script or any(binary.format != "pe" for binary in entry.blob.native)
    return stat.S_IFREG | (0o755 if entry.executable or needs_execute_bit else 0o644)
