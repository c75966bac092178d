"""The order and the modes of a package's entries, which follow from its paths and contents alone."""

import stat
from collections.abc import Callable
from typing import NamedTuple

from packager.archives.jar_manifest import MANIFEST_PATH, is_signature_file
from packager.archives.tree import Entry, Tree, TreeKind, parents
from packager.core.file_names import folder_of

_WITHOUT_FOLDER_ENTRIES = ("wheel", "nupkg")


class Item(NamedTuple):
    name: str
    """A folder's ends in `/`."""
    mode: int
    entry: Entry | None


def in_order(tree: Tree) -> list[Item]:
    items = {entry.path: Item(entry.path, _mode(entry), entry) for entry in reversed(tree.entries)}
    if tree.kind not in _WITHOUT_FOLDER_ENTRIES:
        # Class-path scanners find a package only by its folder's entry.
        folders = {*tree.folders, *map(folder_of, items)} - {""}
        for folder in folders.union(*map(parents, folders)):
            items[f"{folder}/"] = Item(f"{folder}/", stat.S_IFDIR | 0o755, None)
    return [items[name] for name in sorted(sorted(items), key=_RANKS.get(tree.kind, lambda name: 0))]


def _mode(entry: Entry) -> int:
    if entry.link is not None:
        return stat.S_IFLNK | 0o777
    # CI systems drop execute bits, so what plainly needs one gets it back.
    runs = entry.blob.script or any(binary.format != "pe" for binary in entry.blob.native)
    return stat.S_IFREG | (0o755 if entry.executable or runs else 0o644)


def _rank_in_jar(name: str) -> int:
    """`JarInputStream` finds the manifest and the signatures only at the very start."""
    return {"META-INF/": 0, MANIFEST_PATH: 1}.get(name, 2 if is_signature_file(name) else 3)


def _rank_in_wheel(name: str) -> int:
    """Installers that read only a wheel's end find its metadata there."""
    top, _, inside = name.partition("/")
    return top.endswith(".dist-info") * (1 + (inside == "RECORD"))


_RANKS: dict[TreeKind, Callable[[str], int]] = {"jar": _rank_in_jar, "wheel": _rank_in_wheel}
