"""Plan zips and tarballs of install trees. Nothing moves inside a tree, since its CMake files know where things are."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Literal

from packager.core.errors import UsageError
from packager.core.file_names import library_name, package_path
from packager.core.platforms import Platform, spelled
from packager.core.templates import fill
from packager.ecosystems.archive.version_files import stale_records
from packager.ecosystems.shared.absent_platforms import absent_platforms, named_platforms
from packager.ecosystems.shared.naming import NAME_VARIABLES, common_start, name_variables
from packager.model.layout import ArchiveLayout
from packager.model.links import restore_links
from packager.model.output import OutputSpec, PlanInputs
from packager.model.plan import Plan
from packager.model.tree import Entry, Tree, below, distinct, kind_of

Format = Literal["zip", "tar.gz", "tar.zst"]

_FILE = "{name}[-{variant}]-{describe}-{time}[-{platform}]"
_SUFFIXES: dict[str, Format] = {".zip": "zip", ".tar.gz": "tar.gz", ".tgz": "tar.gz", ".tar.zst": "tar.zst"}


class ArchiveSpec(OutputSpec, frozen=True, kw_only=True, tag="archive"):
    """A zip or a tarball for each input, or one for all."""

    format: Format | None = None
    """The default is what `file` ends in, else `zip`."""
    file: str | None = None
    """A template for the file's name."""
    root: str | None = None
    """A template for the top folder; empty for none. The default is the input's name."""
    merge: bool = False
    """Make one archive for all inputs, with a folder per platform."""

    def __post_init__(self) -> None:
        for template in filter(None, [self.file, self.root]):
            fill(template, dict.fromkeys(NAME_VARIABLES, "x"))

    def naming_options(self) -> tuple[object, ...]:
        return self.name, self.format or "zip", self.file, self.merge, self.layout and PurePath(self.layout).name

    def plan(self, materials: PlanInputs) -> list[Plan]:
        if self.merge:
            plan = self._plan(_merged(materials.trees, self.name), materials)
            # Headers alone may be merged too, but a platform without a library among others is a failed build.
            inputs = materials.trees if plan.tree.binary_platforms else ()
            return [replace(plan, findings=(*plan.findings, *absent_platforms(inputs, plan.tree.entries, "warning")))]
        return [self._plan(tree, materials) for tree in materials.trees]

    def _plan(self, tree: Tree, materials: PlanInputs) -> Plan:
        layout = materials.layout
        defaults = layout.archive if layout else ArchiveLayout()
        platforms = tree.platforms or named_platforms(tree)
        variables = name_variables(self.name or _own_name(tree), self.variant, platforms, materials.stamp)
        name = self._with_suffix(materials.file or fill(self.file or defaults.file or _FILE, variables))
        template = defaults.root if self.root is None else self.root
        root = package_path(_own_name(tree) if template is None else fill(template, variables), "the top folder")

        shipped = [entry for entry in tree.entries if not (layout and layout.is_test_library(entry.path))]
        entries = [*restore_links(distinct(shipped)), *materials.extras]
        stale = list(stale_records(entries, layout, variables, materials.stamp))
        lacking = defaults.write.keys() - {entry.path for entry in entries}
        texts = {path: fill(defaults.write[path], variables) for path in sorted(lacking)}
        entries += [Entry.made(package_path(path, "the file"), text) for path, text in texts.items() if text]
        planned = Tree(
            name=name,
            kind=kind_of(name),
            origin=tree.origin,
            entries=tuple(below(root, distinct(entries) if materials.extras else entries)),
            folders=tuple(f"{root}/{folder}".lstrip("/") for folder in tree.folders),
        )
        findings = tuple(replace(each, path=f"{root}/{each.path}".lstrip("/")) for each in stale)
        return Plan(tree=planned, kind="archive", platforms=platforms, layout=layout, findings=findings)

    def _with_suffix(self, name: str) -> str:
        named = next((format_ for suffix, format_ in _SUFFIXES.items() if name.lower().endswith(suffix)), None)
        if named is None and kind_of(name) == "file":
            return f"{name}.{self.format or 'zip'}"
        if named is None or self.format not in (None, named):
            hint = f"end the name in {', '.join(_SUFFIXES)}, and leave out --format"
            raise UsageError(
                f"`{name}` is not a name for a {self.format or 'zip or tarball that pkg writes'}", hint=hint
            )
        return name


def _own_name(tree: Tree) -> str:
    if tree.kind != "file":
        return tree.stem
    return named.name if (named := library_name(tree.name)) else PurePath(tree.name).stem


def _merged(trees: Sequence[Tree], name: str | None) -> Tree:
    """One tree with a folder per platform. An input for no platform, or for several, stays at the top."""
    placed = [(_platform_folder(tree.platforms or named_platforms(tree)), tree) for tree in trees]
    platforms = {platform for tree in trees for platform in tree.platforms}
    return Tree(
        name=name or _shared_name(trees),
        kind="folder",
        entries=tuple(entry for folder, tree in placed for entry in below(folder, tree.entries)),
        folders=tuple(f"{folder}/{empty}".lstrip("/") for folder, tree in placed for empty in tree.folders),
        stated=tuple(sorted(platforms)),
    )


def _platform_folder(platforms: Sequence[Platform]) -> str:
    if tuple(platforms) == spelled("osx-universal"):
        return "osx-universal"
    return str(platforms[0]) if len(platforms) == 1 else ""


def _shared_name(trees: Sequence[Tree]) -> str:
    """What the inputs' names begin with, else the name of the folder that they all lie in."""
    parents = {PurePath(tree.origin).parent.name for tree in trees}
    name = common_start(map(_own_name, trees)) or (parents.pop() if len(parents) == 1 else "")
    if not name.strip("."):
        raise UsageError("the merged archive needs a name", hint="pass --name")
    return name
