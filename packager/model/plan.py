"""A file that is about to be written."""

from dataclasses import dataclass
from typing import Self

from packager.core.finding import Finding
from packager.core.platforms import Platform
from packager.model.blob import Blob
from packager.model.layout import Layout
from packager.model.manifest import ArtifactKind, Coordinates
from packager.model.tree import Entry, Tree


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    """The tree's name is the file's, and its kind chooses the writer, which also orders the entries."""

    tree: Tree
    kind: ArtifactKind
    platforms: tuple[Platform, ...] = ()
    published: bool = True
    coordinates: Coordinates | None = None
    belongs_to: str | None = None
    """The name of the package that it accompanies, as a POM or a classifier JAR does."""
    layout: Layout | None = None
    """The layout that it was planned by, where the rules could not tell from its paths."""
    findings: tuple[Finding, ...] = ()
    """What only the planner could see."""

    @property
    def name(self) -> str:
        return self.tree.name

    @classmethod
    def copy(cls, name: str, blob: Blob, kind: ArtifactKind, coordinates: Coordinates | None = None) -> Self:
        """A plan to write these very bytes."""
        return cls(tree=Tree(name=name, kind="file", entries=(Entry(name, blob),)), kind=kind, coordinates=coordinates)
