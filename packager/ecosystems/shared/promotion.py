"""What an ecosystem is given to promote its packages, and what it returns."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from packager.core.platforms import Platform
from packager.core.stamp import Stamp
from packager.model.blob import Blob
from packager.model.entry import Entry
from packager.model.manifest import Artifact, Coordinates
from packager.model.plan import Plan
from packager.model.tree import Tree


@dataclass(frozen=True, slots=True)
class Promotion:
    old: Stamp | None
    """The nightly's stamp. None if it had none, as where a JAR kept its input's name."""
    new: Stamp


@dataclass(frozen=True, slots=True)
class NightlyFile:
    """A finished file of the build that is being promoted."""

    artifact: Artifact
    """Its record. For a published file, this is what the file itself tells."""
    tree: Tree

    @property
    def name(self) -> str:
        return self.artifact.name

    @property
    def blob(self) -> Blob:
        """The whole file."""
        return self.tree.file or self.tree.entries[0].blob

    def promoted(
        self, name: str, entries: Iterable[Entry] | None = None, coordinates: Coordinates | None = None
    ) -> "PromotedFile":
        """The file under its final name, with these entries in place of its own."""
        if entries is None:
            entries = self.tree.entries
        tree = replace(self.tree, name=name, entries=tuple(entries))
        platforms = tuple(map(Platform.parse, self.artifact.platforms))
        plan = Plan(
            tree=tree,
            kind=self.artifact.kind,
            platforms=platforms,
            published=self.artifact.published,
            coordinates=coordinates,
        )
        return PromotedFile(self, plan)


@dataclass(frozen=True, slots=True)
class PromotedFile:
    nightly: NightlyFile
    plan: Plan
    signed_with: str | None = None
    """Set if the plan leaves out a signature that the nightly held: the `--sign-with` profile that makes such a one."""

    @property
    def is_copy(self) -> bool:
        """Whether only its name changes, so that the nightly's file is copied whole."""
        old, new = self.nightly.tree, self.plan.tree
        return (digests_by_path(old.entries), old.folders) == (digests_by_path(new.entries), new.folders)


def digests_by_path(entries: Iterable[Entry]) -> dict[str, str]:
    return {entry.path: entry.blob.sha256 for entry in entries}
