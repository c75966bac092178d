"""What `--replace` needs to know about the format that is being made. Each ecosystem overrides what differs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from packager.core.platforms import Platform
from packager.model.entry import Entry
from packager.model.format import Format
from packager.model.tree import Tree


@dataclass(frozen=True)
class Conventions:
    target: Format

    joins_inputs: ClassVar[bool] = False
    """Whether all inputs are merged path for path, so that a file of a fix may belong to any of them."""

    def usable(self, fix: Tree) -> Tree:
        """The files of a fix that may go into a package. A package of another format gives only its binaries."""
        if not fix.format.is_package:
            return fix
        is_own = fix.format is self.target
        wanted = (
            each
            for each in fix.entries
            if each.blob.native or each.holds_symbols or (is_own and not self.describes_package(fix, each.path))
        )
        return replace(fix, entries=tuple(each.at(fix.format.unpacked_path(each.path)) for each in wanted))

    def describes_package(self, package: Tree, path: str) -> bool:
        """Whether a file is metadata or generated for its package, and so would be false in any other."""
        return False

    def in_place_of(self, old: Entry, new: Entry) -> Entry:
        """What takes the place of a file that is no binary."""
        return new

    def stored_name(self, file: str, platform: Platform) -> str:
        """The name that the planner gives a library of this name. A name that it gave is returned as it is."""
        return file

    def stored_path(self, package: Tree, path: str) -> str:
        """How a finished package spells a path. `Format.unpacked_path` reads that spelling."""
        return path

    def product(self, tree: Tree) -> str:
        """Inputs with the same value are parts or flavours of one product, so that one fix may serve them all.

        Empty for an input that may be a part of any.
        """
        return ""

    def updated(self, package: Tree, changed: Sequence[str]) -> Tree:
        """Bring up to date what a finished package records about the files at these paths."""
        return package
