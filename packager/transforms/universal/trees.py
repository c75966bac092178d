"""Merge the inputs and the folders of the two macOS CPUs, once their binaries are universal."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from packager.core.platforms import BOTH_MACS, named_in
from packager.model.entry import Entry, distinct, parents
from packager.model.file_platforms import input_name_platforms
from packager.model.links import resolve_links
from packager.model.tree import Tree
from packager.transforms.universal.partners import ARM, INTEL, Partners, without_platform

_ARM_WORD = re.compile(r"(?:aarch|arm)[-_]?64(?![a-z0-9])|(?<![a-z0-9])arm(?![a-z0-9])", re.IGNORECASE)


def merge_trees(trees: Sequence[Tree], joined: Sequence[Tree], pairs: Sequence[Partners]) -> list[Tree]:
    """`joined` has each of `trees` with universal files in place of the thin ones that `pairs` lists."""
    renames = _folder_renames(pairs)
    moved = {id(old): _with_folders_renamed(new, renames[id(old)]) for old, new in zip(trees, joined, strict=True)}
    with_arm_code = {id(file.tree) for partners in pairs for file in partners if file.platform == ARM}
    merged = []
    for group in _groups(trees, pairs):
        if len(group) == 1 and id(group[0]) not in with_arm_code:
            merged.append(group[0])
            continue
        # Name the result after the arm64 input, and after a folder or an archive rather than a loose file.
        group.sort(key=lambda tree: (tree.container == "file", id(tree) not in with_arm_code and not _is_for_arm(tree)))
        merged.append(_merge([moved[id(tree)] for tree in group]))
    return merged


def _groups(trees: Sequence[Tree], pairs: Sequence[Partners]) -> list[list[Tree]]:
    """Group the inputs that hold partners, and those without any that are named alike, one for each CPU."""
    related = [[file.tree for file in partners] for partners in pairs]
    paired = {id(tree) for each in related for tree in each}
    namesakes: dict[tuple[str, ...], list[Tree]] = defaultdict(list)
    for tree in trees:
        if id(tree) not in paired and (tree.stated or input_name_platforms(tree)) in ((ARM,), (INTEL,)):
            namesakes[without_platform(tree.stem)].append(tree)
    related += [each for each in namesakes.values() if len(set(map(_is_for_arm, each))) > 1]
    labels = {id(tree): index for index, tree in enumerate(trees)}
    for each in related:
        same = {labels[id(tree)] for tree in each}
        labels = {key: min(same) if label in same else label for key, label in labels.items()}
    return [[tree for tree in trees if labels[id(tree)] == label] for label in sorted(set(labels.values()))]


def _is_for_arm(tree: Tree) -> bool:
    return (tree.stated or input_name_platforms(tree)) == (ARM,)


def _folder_renames(pairs: Sequence[Partners]) -> dict[int, dict[str, str]]:
    """For each tree's id, the new name of each folder in which the paths of partners differ, by the folder's path."""
    renames: dict[int, dict[str, str]] = defaultdict(dict)
    for partners in pairs:
        by_cpu = sorted(partners, key=lambda file: file.platform != ARM)
        for folders in zip(*(parents(file.path) for file in by_cpu), strict=True):
            if len({folder.rpartition("/")[2] for folder in folders}) > 1:
                above, _, name = folders[0].rpartition("/")
                for file, folder in zip(by_cpu, folders, strict=True):
                    renames[id(file.tree)][folder] = _universal_name(name, above)
    return renames


def _with_folders_renamed(tree: Tree, renames: Mapping[str, str]) -> Tree:
    def new_path(path: str) -> str:
        return "/".join(renames.get(each, each.rpartition("/")[2]) for each in [*parents(path), path])

    if not renames:
        return tree
    entries = tuple(entry.at(new_path(entry.path)) for entry in tree.entries)
    return replace(tree, entries=entries, folders=tuple(map(new_path, tree.folders)))


def _universal_name(arm_name: str, above: str = "") -> str:
    """`x-macos-universal` for `x-macos-arm64`, and `x-osx-universal` for `x-arm64`, which does not name the system."""
    name = _ARM_WORD.sub("universal", arm_name)
    return name if named_in(f"{above}/{name}") == BOTH_MACS else _ARM_WORD.sub("osx-universal", arm_name)


def _merge(trees: Sequence[Tree]) -> Tree:
    """Files that differ are all kept, so that the `conflict` rule reports them."""
    first = trees[0]
    entries = distinct(entry for tree in trees for entry in tree.entries)
    is_named_alike = all(without_platform(tree.stem) == without_platform(first.stem) for tree in trees)
    keeps_name = is_named_alike or _ARM_WORD.search(first.name) or any(tree.container == "file" for tree in trees)
    merged = replace(
        first,
        name=_universal_name(first.name) if keeps_name else "osx-universal",
        entries=tuple(sorted(_without_links_beside_copies(entries), key=lambda entry: entry.path)),
        folders=tuple(sorted({folder for tree in trees for folder in tree.folders})),
        flaws=tuple(flaw for tree in trees for flaw in tree.flaws),
        warnings=tuple(warning for tree in trees for warning in tree.warnings),
    )
    # State the platforms, since the origin is still that of one input and may name its CPU.
    return replace(merged, stated=BOTH_MACS if set(merged.binary_platforms) <= set(BOTH_MACS) else ())


def _without_links_beside_copies(entries: Sequence[Entry]) -> Iterable[Entry]:
    """A link is no conflict with a copy of its target, which is what a CI system may have made of the other one."""
    files = {(entry.path, entry.blob.sha256) for entry in entries if entry.link is None}
    links = [entry for entry in entries if entry.link is not None]
    linked = {link.path for link in links}
    resolved = resolve_links([*links, *(entry for entry in entries if entry.path not in linked)])
    copied = {entry.path for entry in resolved if entry.path in linked and (entry.path, entry.blob.sha256) in files}
    return (entry for entry in entries if entry.link is None or entry.path not in copied)
