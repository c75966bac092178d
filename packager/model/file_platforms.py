"""Decide which platform a file is for.

A binary's headers say what it was built for. Where they omit the OS, `infer_os` fills it in once, right after the scan,
and from then on `Blob.platforms` is the answer. The path or the input's name may declare a platform too, which
`declared_for` reads. A planner trusts one source or the other, with `platforms_as_built` or `platforms_as_declared`,
and the rules report where the two disagree.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from packager.core.file_names import folder_of
from packager.core.platforms import Platform, android_platform, named_in
from packager.core.regex import Regex
from packager.model.blob import Blob
from packager.model.entry import Entry
from packager.model.format import Place
from packager.model.tree import Tree

_ANDROID_FOLDER = Regex(
    r"(?<![^/])(?:(?:^lib|jni|android)/(?P<arm>arm64-v8a|armeabi(?:-v7a)?)|jniLibs/(?P<any>[^/]+))(?![^/])"
)


def infer_os(tree: Tree) -> Tree:
    """Infer the OS of each ELF file that links to no C library, and whose headers therefore do not name one.

    The first hint that the file can run on wins: the platform stated with `PLATFORM=`, the file's path, the tree's
    name, and then the platform of the other ELF files of its architecture, if they all agree.
    """
    elf_platforms: dict[str, set[Platform]] = defaultdict(set)
    for binary in (binary for entry in tree.entries if entry.blob.binaries for binary in entry.blob.native):
        if not binary.any_system and binary.format == "elf":
            elf_platforms[binary.platform.arch].add(binary.platform)

    def settle(entry: Entry) -> Entry:
        if not entry.blob.binaries or not (binary := entry.blob.binaries[0]).any_system:
            return entry
        consensus = only if len(only := elf_platforms[binary.platform.arch]) == 1 else set()
        place = tree.format.platform_folder(entry.path) or android_folder(folder_of(entry.path))
        in_path = [*(place.platforms if place else ()), *named_in(entry.path)]
        hints = [*tree.stated, *in_path, *named_in(tree.stem), *consensus]
        return entry.with_blob(entry.blob.for_platforms([next(filter(binary.runs_on, hints), binary.platform)]))

    return replace(tree, entries=tuple(map(settle, tree.entries)))


def android_folder(folder: str) -> Place | None:
    """The folder of an Android ABI that this folder is, or is in, such as `jni/arm64-v8a`.

    Other systems have folders such as `lib/x86_64` too, so those two names count only in `jniLibs`.
    """
    match = _ANDROID_FOLDER.search(folder)
    platform = android_platform(match["arm"] or match["any"]) if match else None
    return Place(match[0], (platform,), is_certain=False) if match and platform else None


def declared_for(tree: Tree, path: str) -> tuple[Platform, ...]:
    """The platforms that an input declares for a file: by `PLATFORM=`, else by its folder, else by the input's name."""
    return tree.stated or named_in(folder_of(path)) or input_name_platforms(tree)


def platforms_as_declared(blob: Blob, declared: Sequence[Platform]) -> tuple[Platform, ...]:
    """The platforms to package a library for, when the declared ones take precedence over its headers.

    These are the declared platforms that it runs on. If it runs on none, all of them are returned, so that the rules
    report the mismatch. Its headers decide only if nothing is declared.
    """
    return blob.fitting(declared) or tuple(declared) or blob.platforms


def platforms_as_built(entry: Entry, tree: Tree, of_tree: Sequence[Platform]) -> tuple[Platform, ...]:
    """The platforms in a library's headers, unless the user has stated others. `of_tree` is `tree.platforms`.

    Folder and input names are consulted only for a file that has no headers, or whose headers name no OS. The result is
    empty if the platform cannot be determined.
    """
    blob = entry.blob
    if tree.stated:
        return platforms_as_declared(blob, tree.stated)
    if blob.native and not any(binary.any_system for binary in blob.native):
        return blob.platforms
    hints = [named_in(folder_of(entry.path)), input_name_platforms(tree), tuple(of_tree)]
    return next(filter(None, map(blob.fitting, hints) if blob.native else hints), blob.platforms)


def input_name_platforms(tree: Tree) -> tuple[Platform, ...]:
    """The platforms in an input's name: the tree's own name, else the last part of its origin.

    The two differ where an archive's tree is named after its top folder.
    """
    return named_in(tree.stem) or named_in(origin_names(tree.origin)[-1])


def origin_names(origin: str) -> list[str]:
    """Split an origin into its folder, archive and file names, in lower case. `/` and backslash both separate."""
    return re.split(r"!?[/\\]", origin.strip().lower())
