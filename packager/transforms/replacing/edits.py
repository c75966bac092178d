"""Collect the changes that all fixes make to the inputs, so that two which disagree are found before any is made."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

import msgspec

from packager.core.errors import PkgError
from packager.core.finding import Finding
from packager.model.blob import Blob
from packager.model.entry import Entry
from packager.model.tree import Tree
from packager.transforms.replacing.conventions import Conventions


class Swap(msgspec.Struct, frozen=True):
    """A file of a fix, and the one whose place it takes."""

    new: Blob
    old: Blob | None
    """None for a file that is added."""


@dataclass(slots=True)
class Edits:
    """Trees are told apart by their origins."""

    swaps: list[Swap] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    used: set[str] = field(default_factory=set)
    """The origins of the fixes' files that have a place, even if the same content was there."""
    _written: dict[str, dict[str, Entry]] = field(default_factory=lambda: defaultdict(dict))
    _removed: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    _claims: dict[tuple[str, str], Blob] = field(default_factory=dict)

    def claim(self, tree: Tree, path: str, blob: Blob) -> None:
        """Raise if another file of a fix wants this place too."""
        self.used.add(blob.origin)
        if (other := self._claims.setdefault((tree.origin, path), blob)).sha256 != blob.sha256:
            raise PkgError(
                f"two different files would replace {path} of {tree.origin}",
                details=[other.origin, blob.origin],
                hint="give --replace only the one that is to ship",
            )

    def write(self, tree: Tree, entry: Entry, old: Blob | None) -> None:
        self.claim(tree, entry.path, entry.blob)
        self._written[tree.origin][entry.path] = entry
        self.swaps.append(Swap(entry.blob, old))

    def remove(self, tree: Tree, path: str) -> None:
        """Remove the input's own file. One that a fix writes at that path stays."""
        self._removed[tree.origin].add(path)

    def apply(self, tree: Tree, conventions: Conventions) -> Tree:
        written = self._written[tree.origin]
        if not (changed := written.keys() | self._removed[tree.origin]):
            return tree
        entries = [*(entry for entry in tree.entries if entry.path not in changed), *written.values()]
        edited = replace(tree, entries=tuple(sorted(entries, key=lambda entry: entry.path)))
        return conventions.updated(edited, sorted(changed)) if tree.format is conventions.target else edited
