"""Place the files of a fix that are no libraries, such as headers, CMake files and classes.

A fix and an input seldom have the same top folder. The files that are matched already show how the paths of one
become those of the other.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from packager.core.file_names import file_name, folder_of, is_extension_module, is_named_as_static_library, matches
from packager.core.platforms import Platform
from packager.model.entry import Entry
from packager.model.tree import Tree
from packager.transforms.replacing.conventions import Conventions
from packager.transforms.replacing.edits import Edits
from packager.transforms.replacing.libraries import declared_platforms
from packager.transforms.replacing.matching import ambiguous
from packager.transforms.replacing.moves import Move, common_start

_HEADER = re.compile(r"(?<![^/])include/.+|[^/]+\.(?:h|hh|hpp|hxx|cuh)$", re.IGNORECASE)


@dataclass(frozen=True)
class Target:
    """An input that a fix may change."""

    tree: Tree
    moves: set[Move]
    mended: set[tuple[str, str]] = field(default_factory=set)
    """The folder and the suffix of each file that the fix has a counterpart of."""

    @cached_property
    def files(self) -> dict[str, Entry]:
        return {entry.path: entry for entry in self.tree.entries}

    @cached_property
    def platforms(self) -> set[Platform]:
        return set(self.tree.platforms)

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self.files:
            paths[file_name(path)].append(path)
        return paths

    @cached_property
    def include_folders(self) -> set[str]:
        return {_include_folder(path) for path in self.files} - {""}

    def moved(self, path: str) -> list[str]:
        """Where a file goes, judged by the matched files that are nearest to it in the fix."""
        found = [(common_start(move.source, path), moved) for move in self.moves if (moved := move.apply(path))]
        nearest = max((nearness for nearness, _ in found), default=0)
        return sorted({moved for nearness, moved in found if nearness == nearest})


@dataclass(frozen=True, kw_only=True)
class OtherFiles:
    fix: Tree
    platforms: Sequence[Platform]
    """Those of the fix's binaries."""
    targets: Sequence[Target]
    conventions: Conventions
    include: Sequence[str]
    edits: Edits

    def place(self, entries: Sequence[Entry]) -> None:
        replaced = {
            entry.path: [each for each in self._targets(entry) if self._replace(entry, each)] for entry in entries
        }
        for entry in (each for each in entries if not is_extension_module(each.path)):
            if replaced[entry.path] and self.conventions.joins_inputs:
                continue
            for target in self._targets(entry):
                if target.moves and all(target is not each for each in replaced[entry.path]):
                    self._add(entry, target)

    def _platforms(self, entry: Entry) -> set[Platform]:
        return set(entry.blob.platforms or declared_platforms(self.fix, entry) or self.platforms)

    def _targets(self, entry: Entry) -> Iterator[Target]:
        own = self._platforms(entry)
        for each in self.targets:
            if self.conventions.joins_inputs or not (own and each.platforms) or own & each.platforms:
                yield each

    def _replace(self, entry: Entry, target: Target) -> bool:
        found = self._find(entry, target)
        for old in found:
            self.edits.used.add(entry.blob.origin)
            target.mended.add(_folder_and_suffix(old.path))
            if _identifying_end(entry.path) or not target.moves:
                target.moves.add(Move(folder_of(entry.path), folder_of(old.path)))
            if (new := self.conventions.in_place_of(old, entry)).blob.sha256 != old.blob.sha256:
                new = Entry(old.path, new.blob, old.executable or entry.executable)
                self.edits.write(target.tree, new, old.blob)
        return bool(found)

    def _find(self, entry: Entry, target: Target) -> list[Entry]:
        """The files at its moved path, else at its own path, else the one whose path ends as its own does."""
        if entry.blob.native:
            return []
        own, tree, files = self._platforms(entry), target.tree, target.files

        def fitting(paths: Sequence[str]) -> list[Entry]:
            found = ((files[path], declared_platforms(tree, files[path])) for path in paths if path in files)
            is_shared = self.conventions.joins_inputs and entry.path in files
            return [old for old, declared in found if is_shared or not (own and declared) or own & set(declared)]

        if found := fitting(self._moved(entry, target)) or fitting([entry.path]):
            return found
        if (end := _identifying_end(entry.path)) is None and target.moves:
            return []
        end = end or entry.path
        found = fitting([path for path in target.by_name[file_name(end)] if f"/{path}".endswith(f"/{end}")])
        if len({old.blob.sha256 for old in found}) > 1:
            hint = "give --replace a folder that has it at the same path as the one to replace"
            raise ambiguous(entry.blob.origin, (old.blob.origin for old in found), hint)
        return found

    def _add(self, entry: Entry, target: Target) -> None:
        """A finished package takes new files from one of its own format, new headers, and files like replaced ones."""
        tree, joins = target.tree, self.conventions.joins_inputs
        takes_any = joins or not tree.format.is_package or tree.format is self.fix.format
        for path in self._moved(entry, target) or [self.conventions.stored_path(tree, entry.path)] * takes_any:
            is_header = _include_folder(path) in target.include_folders
            is_wanted = takes_any or is_header or _folder_and_suffix(path) in target.mended
            is_included = tree.format.is_package or not self.include or matches(path, self.include)
            if is_wanted and is_included and path not in target.files:
                self.edits.write(tree, entry.at(path), None)

    def _moved(self, entry: Entry, target: Target) -> list[str]:
        """Empty for a package that is merged path for path, since the fix's files have their paths in it already."""
        if self.conventions.joins_inputs and target.tree.format.is_package:
            return []
        return [self.conventions.stored_path(target.tree, path) for path in target.moved(entry.path)]


def _identifying_end(path: str) -> str | None:
    """The end of a header's or a static or import library's path, which planners keep when they move the file."""
    if is_named_as_static_library(path):
        return file_name(path)
    return header[0] if (header := _HEADER.search(path)) else None


def _folder_and_suffix(path: str) -> tuple[str, str]:
    return folder_of(path), file_name(path).rpartition(".")[2]


def _include_folder(path: str) -> str:
    before, include, _ = path.partition("include/")
    return before + include if include else ""
