"""A file that is about to be written."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from packager.core.finding import Finding
from packager.core.platforms import Platform
from packager.model.blob import Blob
from packager.model.entry import Entry
from packager.model.layout import Layout
from packager.model.manifest import Coordinates, Repair
from packager.model.tree import Tree


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    """One file to write. The tree gives its name, its container (which chooses the writer) and its entries."""

    tree: Tree
    kind: str
    platforms: tuple[Platform, ...] = ()
    published: bool = True
    coordinates: Coordinates | None = None
    belongs_to: str | None = None
    """The name of the package that it accompanies, as a POM or a classifier JAR does."""
    layout: Layout | None = None
    """The layout that the planner used, for when the rules cannot recognise it from the paths."""
    findings: tuple[Finding, ...] = ()
    """Problems that the planner found, and that the rules cannot see in the tree."""
    symbols: tuple[Entry, ...] = ()
    """The files for the symbols zip beside it."""
    spare_name: str | None = None
    """The name to use if the output folder has a file of the usual name that accompanies another package."""

    @property
    def name(self) -> str:
        return self.tree.name

    @property
    def is_loaded(self) -> bool:
        """Whether users load its binaries. They never load debug symbols, or the project's own tests."""
        return self.published and self.kind != "symbols"

    @property
    def repairs(self) -> tuple[Repair, ...]:
        edited = sorted((entry for entry in self.tree.entries if entry.blob.changes), key=lambda entry: entry.path)
        repairs = (
            Repair(package=self.name, path=entry.path, sha256_after=entry.blob.sha256, **change._asdict())
            for entry in edited
            for change in entry.blob.changes
        )
        return tuple(dict.fromkeys(repairs))

    def named(self, name: str) -> Self:
        return replace(self, tree=replace(self.tree, name=name))

    def with_entries(self, entries: Iterable[Entry]) -> Self:
        return replace(self, tree=replace(self.tree, entries=tuple(entries)))

    @classmethod
    def copy(cls, name: str, blob: Blob, kind: str, coordinates: Coordinates | None = None) -> Self:
        """A plan to write `blob` unchanged, as a file of its own."""
        return cls(
            tree=Tree(name=name, container="file", entries=(Entry(name, blob),)), kind=kind, coordinates=coordinates
        )
