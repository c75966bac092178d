"""Match the packages and files of one build with those of the next, whose names have other versions and stamps."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Generic, TypeVar

from packager.core.file_names import file_name, folder_of
from packager.core.platforms import Platform
from packager.diffs.interface import is_jni, is_node_addon, is_python_module
from packager.model.entry import Entry
from packager.model.tree import Tree

Item = TypeVar("Item")

_QUALIFIER = (
    r"[-._+]?(?:alpha|beta|rc|dev|post|snapshot|final|a(?=\d)|b(?=\d))\d*(?![a-z])"
    r"|[-.]\d+(?![a-z\d_])|-g[0-9a-f]{7,}|-dirty"
)
_CHANGES_WITH_EACH_BUILD = re.compile(
    "|".join(
        [
            r"^[^/]+(?=\.(?:dist-info|data)/)",
            rf"(?<=\.so)(?:\.\d+)+(?:{_QUALIFIER})*",
            r"(?:\.\d+)+(?=\.dylib)",
            # A version, but not the 3.11 of `python3.11`, which tells two files of one build apart.
            rf"(?:(?<![a-z\d])v|(?<![a-z\d.]))\d+(?:\.\d+)+(?:{_QUALIFIER})*",
            r"(?<!\d)\d{6}-\d{4}(?!\d)",
            # What auditwheel and delvewheel add to a bundled library's name, and NuGet's name for its properties.
            r"(?<=-)[0-9a-f]{8}(?=[-.])|(?<![0-9a-z])[0-9a-f]{32}(?=\.)",
            # The module in which mypyc puts the code that a package's modules share.
            r"[0-9a-f]{20}(?=__mypyc\.)",
        ]
    ),
    re.IGNORECASE,
)
_NODE_ABI = re.compile(r"abi\d+|node-v\d+|electron")
_FLOOR_IN_TAG = re.compile(r"(manylinux|musllinux|macosx)(?:_\d+_\d+|\d+)")


@dataclass(frozen=True)
class Pairing(Generic[Item]):
    pairs: list[tuple[Item, Item]]
    only_old: list[Item]
    only_new: list[Item]


def pair_packages(old: Sequence[Tree], new: Sequence[Tree]) -> Pairing[Tree]:
    if len(old) == len(new) == 1:
        return Pairing([(old[0], new[0])], [], [])
    return _pair(
        _split_universal(old, new),
        _split_universal(new, old),
        lambda tree: (tree.name, tree.binary_platforms),
        lambda tree: (_stable_name(tree), _container_and_format(tree), tree.binary_platforms),
        lambda tree: (_stable_name(tree), _container_and_format(tree)),
        _stable_name,
        lambda tree: (_product(tree), _container_and_format(tree), tree.binary_platforms or tree.name),
        lambda tree: tree.container == "folder" or tree.name,
    )


def pair_files(old: Sequence[Entry], new: Sequence[Entry]) -> Pairing[Entry]:
    """Pair two packages' files. A single top folder is stripped from the paths if that pairs more of them."""
    combinations = product(_with_and_without_top(old), _with_and_without_top(new))
    pairings = (_pair(*sides, lambda entry: entry.path, _stable_path, _versionless_path) for sides in combinations)
    return max(pairings, key=lambda pairing: len(pairing.pairs))


def pair_renamed_modules(files: Pairing[Entry], new: Tree) -> Pairing[Entry]:
    """Among the files left over, pair those that users load in the same way under another name in the same folder.

    That is a Python module with another ABI suffix, and a Node addon or JNI library that the package's own code loads.
    """
    has_classes = any(entry.path.endswith(".class") for entry in new.entries)

    def identity(entry: Entry) -> Hashable:
        binaries = entry.blob.native if new.format.is_package else ()
        place = folder_of(entry.path), frozenset(binary.platform for binary in binaries)
        if any(is_python_module(entry, binary) for binary in binaries):
            return place, "Python", file_name(entry.path).partition(".")[0]
        if binaries and is_node_addon(entry):
            return place, "Node.js", *_NODE_ABI.findall(file_name(entry.path))
        return (place, "JNI") if has_classes and any(map(is_jni, binaries)) else id(entry)

    return _pair(files.only_old, files.only_new, identity)


def _pair(old: Iterable[Item], new: Iterable[Item], *keys: Callable[[Item], Hashable]) -> Pairing[Item]:
    """Pair by the strictest key first, then what is left by the next."""
    pairs, only_old, only_new = [], list(old), list(new)
    for key in keys:
        waiting: dict[Hashable, deque[Item]] = defaultdict(deque)
        for item in only_new:
            waiting[key(item)].append(item)
        unpaired = []
        for item in only_old:
            if partners := waiting[key(item)]:
                pairs.append((item, partners.popleft()))
            else:
                unpaired.append(item)
        only_old, only_new = unpaired, [item for items in waiting.values() for item in items]
    return Pairing(pairs, only_old, only_new)


def _split_universal(trees: Sequence[Tree], others: Sequence[Tree]) -> Iterator[Tree]:
    """Split each universal package into one for each platform, unless the other build has a universal one too."""
    universal_there = {_product(tree) for tree in others if _is_universal(tree)}
    for tree in trees:
        if _is_universal(tree) and tree.binary_platforms and _product(tree) not in universal_there:
            for platform in tree.binary_platforms:
                yield replace(tree, entries=tuple(_slice(entry, platform) for entry in tree.entries))
        else:
            yield tree


def _slice(entry: Entry, platform: Platform) -> Entry:
    binaries = tuple(binary for binary in entry.blob.binaries if binary.platform == platform)
    return entry.with_blob(entry.blob.with_facts(binaries=binaries))


def _with_and_without_top(entries: Sequence[Entry]) -> list[Sequence[Entry]]:
    tops = {entry.path.partition("/")[:2] for entry in entries}
    if len(tops) != 1 or not tops.pop()[1]:
        return [entries]
    return [entries, [entry.at(entry.path.partition("/")[2]) for entry in entries]]


def _versionless_path(entry: Entry) -> str:
    return _CHANGES_WITH_EACH_BUILD.sub("*", entry.path)


def _stable_path(entry: Entry) -> tuple[str, int]:
    """The path without versions, and the number of dots in its name to keep `libx.so.1` apart from `libx.so.1.2.3`."""
    return _versionless_path(entry), entry.path.rpartition("/")[2].count(".")


def _stable_name(tree: Tree) -> str:
    """A package's name without what changes from build to build: its version, its stamp and its oldest system."""
    known = tree.format.name_without_version(tree.stem, (entry.path for entry in tree.entries))
    return (known or _FLOOR_IN_TAG.sub(r"\1", _CHANGES_WITH_EACH_BUILD.sub("*", tree.stem))).lower()


def _container_and_format(tree: Tree) -> tuple[str, str]:
    return tree.container, tree.format.name


def _is_universal(tree: Tree) -> bool:
    """Whether its last platform tag stands for several platforms, as `universal2` does."""
    return any(len(promise.platforms) > 1 for promise in tree.format.promises(tree.name)[-1:])


def _product(tree: Tree) -> str:
    """A package's name without its platform."""
    return tree.format.name_without_platform(_stable_name(tree))
