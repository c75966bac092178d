"""What every kind of output is asked for with, and what its planner gets."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

from packager.core.stamp import Stamp
from packager.core.toml_files import Table
from packager.model.layout import Layout
from packager.model.plan import Plan
from packager.model.policy import Policy
from packager.model.tree import Entry, Tree, TreeKind


@dataclass(frozen=True, slots=True, kw_only=True)
class PlanInputs:
    trees: tuple[Tree, ...]
    """The inputs in a fixed order: without litter, selected and renamed, with what `bundle-from` brought."""
    stamp: Callable[[], Stamp]
    """Call it only if a name needs it: work that keeps its names must succeed without git."""
    given_stamp: Stamp | None = None
    """The stamp, where the user has given a version or asked for a nightly."""
    layout: Layout | None = None
    """The layout that the user named."""
    extras: tuple[Entry, ...] = ()
    """The user's `files`, for the top of each package."""
    sides: Mapping[str, Tree] = field(default_factory=dict)
    """Each of the output's `side_inputs`, scanned."""
    file: str | None = None
    """The name of the one file to write, where the user chose it with `-o`."""

    def with_entries(self, change: Callable[[Entry], Entry]) -> Self:
        """With `change` applied to every file that a plan could ship, whichever option has brought it."""

        def changed(tree: Tree) -> Tree:
            return replace(tree, entries=tuple(map(change, tree.entries)))

        return replace(
            self,
            trees=tuple(map(changed, self.trees)),
            extras=tuple(map(change, self.extras)),
            sides={path: changed(tree) for path, tree in self.sides.items()},
        )


class OutputSettings(Table, frozen=True, kw_only=True):
    """What every kind of output can be told. At the top of `pkg.toml`, it holds for all that do not say otherwise."""

    inputs: tuple[str, ...] = ()
    """Folders, files, archives or globs, each with an optional `PLATFORM=` in front."""
    name: str | None = None
    """The package's name."""
    variant: str | None = None
    """A word that tells this build from others. One such as `cu126_sm86` is checked against the binaries."""
    layout: str | None = None
    """A name from `pkg layouts`, or the path of your own layout."""
    include: tuple[str, ...] = ()
    """Globs for the only files to take."""
    exclude: tuple[str, ...] = ()
    """Globs for files to leave out."""
    zip_encoding: str | None = None
    """The encoding of the names in a zip that does not state it, such as `gbk`."""
    rename: dict[str, str] = {}
    """New paths for files and folders. If the new path ends in `/`, the old one is a glob for files to move there."""
    files: dict[str, tuple[str, ...]] = {}
    """Extra files and folders, each with its paths in the package. One that is empty or ends in `/` is a folder."""
    bundle_from: tuple[str, ...] = ()
    """Inputs to copy missing imports from."""
    sign_with: tuple[str, ...] = ()
    """Signing profiles for the binaries and the package."""
    sbom: bool = False
    """Write a CycloneDX bill of materials beside each package."""
    expect: Policy = Policy()
    """The options of the checks."""


class OutputSpec(OutputSettings, frozen=True, kw_only=True, tag_field="kind"):
    """One packaging command, or one `[[output]]` table of `pkg.toml`."""

    opens: ClassVar[frozenset[TreeKind]] = frozenset()
    """Archives of these kinds inside an input are scanned too, each as a further tree."""

    id: str | None = None
    """The word for `--only` and `--set`. The default is the output's kind."""

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)

    def naming_options(self) -> tuple[object, ...]:
        """The options by which two commands make different packages from the same inputs, apart from `variant`."""
        return (self.name,)

    def side_inputs(self) -> tuple[str, ...]:
        """Files and folders that the planner needs besides the inputs."""
        return ()

    def plan(self, materials: PlanInputs) -> list[Plan]:
        """Decide the files to write. It may be called again, with signed binaries."""
        raise NotImplementedError
