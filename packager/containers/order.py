"""The order and the modes of a package's entries, which follow from its paths and contents alone."""

import heapq
import stat
from collections.abc import Iterable
from itertools import chain

from packager.core.file_names import folder_of
from packager.model.entry import Entry
from packager.model.files import Files
from packager.model.tree import Tree

_DEEPEST_FOLDER_ENTRY = 32

Item = Entry | str
"""A file, a link, or the name of a folder, which ends in `/`."""


def in_order(tree: Tree) -> list[Item]:
    files = Files(tree.entries).by_path
    folders: set[str] = set()
    if tree.format.has_folder_entries:
        folders = {*tree.folders, *_implied_folders(chain((entry.path for entry in files), tree.folders))} - {""}
    by_name: Iterable[Item] = heapq.merge(files, sorted(f"{folder}/" for folder in folders), key=name_of)
    return sorted(by_name, key=lambda item: tree.format.entry_rank(name_of(item)))


def name_of(item: Item) -> str:
    return item if isinstance(item, str) else item.path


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


def mode_of(item: Item) -> int:
    if isinstance(item, str):
        return stat.S_IFDIR | 0o755
    if (facts := item.blob.facts).link is not None:
        return stat.S_IFLNK | 0o777
    # CI artifacts lose their execute bits, so restore them on scripts and on binaries that are not for Windows.
    needs_execute_bit = facts.script or (facts.binaries and any(binary.format != "pe" for binary in item.blob.native))
    return stat.S_IFREG | (0o755 if item.executable or needs_execute_bit else 0o644)
