"""The order and the modes of a package's entries, which follow from its paths and contents alone."""

import stat
from collections.abc import Callable, Iterable
from typing import NamedTuple

from packager.core.file_names import folder_of
from packager.ecosystems.java.metadata.manifest import MANIFEST_PATH, is_signature_file
from packager.model.tree import Entry, Tree, TreeKind

_WITHOUT_FOLDER_ENTRIES = ("wheel", "nupkg")
_DEEPEST_FOLDER_ENTRY = 32


class Item(NamedTuple):
    name: str
    """A folder's ends in `/`."""
    mode: int
    entry: Entry | None


def in_order(tree: Tree) -> list[Item]:
    items = {entry.path: Item(entry.path, _mode(entry), entry) for entry in reversed(tree.entries)}
    if tree.kind not in _WITHOUT_FOLDER_ENTRIES:
        # Class-path scanners find a package only by its folder's entry.
        for folder in {*tree.folders, *_implied_folders([*items, *tree.folders])} - {""}:
            items[f"{folder}/"] = Item(f"{folder}/", stat.S_IFDIR | 0o755, None)
    return [items[name] for name in sorted(sorted(items), key=_RANKS.get(tree.kind, lambda name: 0))]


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


def _rank_in_jar(name: str) -> int:
    """`JarInputStream` finds the manifest and the signatures only at the very start."""
    return {"META-INF/": 0, MANIFEST_PATH: 1}.get(name, 2 if is_signature_file(name) else 3)


def _rank_in_wheel(name: str) -> int:
    """Installers that read only a wheel's end find its metadata there."""
    top, _, inside = name.partition("/")
    return top.endswith(".dist-info") * (1 + (inside == "RECORD"))


_RANKS: dict[TreeKind, Callable[[str], int]] = {"jar": _rank_in_jar, "wheel": _rank_in_wheel}
