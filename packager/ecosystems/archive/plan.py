"""Plan zips and tarballs of install trees. Nothing moves inside a tree, since its CMake files know where things are."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from packager.core.errors import UsageError
from packager.core.file_names import library_name, package_path
from packager.core.platforms import Platform, spelled
from packager.core.templates import fill
from packager.ecosystems.archive.options import DEFAULT_FILE, ArchiveSpec
from packager.ecosystems.archive.version_files import stale_version_files
from packager.ecosystems.shared.absent_platforms import absent_platforms
from packager.ecosystems.shared.naming import common_start, name_variables
from packager.model.entry import Entry, below, distinct
from packager.model.file_platforms import named_platforms
from packager.model.format import PLAIN
from packager.model.known_formats import KnownFormats, plain_container
from packager.model.layout import ArchiveLayout
from packager.model.links import restore_links
from packager.model.plan import Plan
from packager.model.plan_inputs import PlanInputs
from packager.model.tree import Tree

_SUFFIXES: dict[str, str] = {".zip": "zip", ".tar.gz": "tar.gz", ".tgz": "tar.gz", ".tar.zst": "tar.zst"}


def lay_out(spec: ArchiveSpec, inputs: PlanInputs) -> list[Plan]:
    if spec.merge:
        plan = _plan_archive(spec, _merged(inputs.trees, spec.name or _shared_name(inputs)), inputs)
        # Headers alone may be merged too, but a platform without a library among others is a failed build.
        merged = inputs.trees if plan.tree.binary_platforms else ()
        return [replace(plan, findings=(*plan.findings, *absent_platforms(merged, plan.tree.entries, "warning")))]
    return [_plan_archive(spec, tree, inputs) for tree in inputs.trees]


def _plan_archive(spec: ArchiveSpec, tree: Tree, inputs: PlanInputs) -> Plan:
    layout = inputs.layout
    defaults = layout.archive if layout else ArchiveLayout()
    platforms = tree.platforms or named_platforms(tree)
    variables = name_variables(spec.name or _own_name(tree, inputs.formats), spec.variant, platforms, inputs)
    name = _with_suffix(
        spec, inputs.formats, inputs.file or fill(spec.file or defaults.file or DEFAULT_FILE, variables)
    )
    template = defaults.root if spec.root is None else spec.root
    root = package_path(
        _own_name(tree, inputs.formats) if template is None else fill(template, variables), "the top folder"
    )

    shipped = [entry for entry in tree.entries if not (layout and layout.is_test_library(entry.path))]
    entries = [*restore_links(distinct(shipped)), *inputs.extras]
    stale = list(stale_version_files(entries, layout, variables, inputs.stamp))
    lacking = defaults.write.keys() - {entry.path for entry in entries}
    texts = {path: fill(defaults.write[path], variables) for path in sorted(lacking)}
    entries += [Entry.made(package_path(path, "the file"), text) for path, text in texts.items() if text]
    planned = Tree(
        name=name,
        container="zip" if plain_container(name) == "zip" else "tar",
        origin=tree.origin,
        entries=tuple(below(root, distinct(entries) if inputs.extras else entries)),
        folders=tuple(f"{root}/{folder}".lstrip("/") for folder in tree.folders),
    )
    findings = tuple(replace(each, path=f"{root}/{each.path}".lstrip("/")) for each in stale)
    return Plan(tree=planned, kind=PLAIN.name, platforms=platforms, layout=layout, findings=findings)


def _with_suffix(spec: ArchiveSpec, formats: KnownFormats, name: str) -> str:
    named = next((format_ for suffix, format_ in _SUFFIXES.items() if name.lower().endswith(suffix)), None)
    if named is None and not formats.is_output_name(name):
        return f"{name}.{spec.format or 'zip'}"
    if named is None or spec.format not in (None, named):
        hint = f"end the name in {', '.join(_SUFFIXES)}, and leave out --format"
        raise UsageError(f"`{name}` is not a name for a {spec.format or 'zip or tarball that pkg writes'}", hint=hint)
    return name


def _own_name(tree: Tree, formats: KnownFormats) -> str:
    if tree.container != "file":
        return formats.stem(tree.name)
    return named.name if (named := library_name(tree.name)) else PurePath(tree.name).stem


def _merged(trees: Sequence[Tree], name: str) -> Tree:
    """One tree with a folder per platform. An input for no platform, or for several, stays at the top."""
    placed = [(_platform_folder(tree.platforms or named_platforms(tree)), tree) for tree in trees]
    platforms = {platform for tree in trees for platform in tree.platforms}
    return Tree(
        name=name,
        container="folder",
        entries=tuple(entry for folder, tree in placed for entry in below(folder, tree.entries)),
        folders=tuple(f"{folder}/{empty}".lstrip("/") for folder, tree in placed for empty in tree.folders),
        stated=tuple(sorted(platforms)),
    )


def _platform_folder(platforms: Sequence[Platform]) -> str:
    if tuple(platforms) == spelled("osx-universal"):
        return "osx-universal"
    return str(platforms[0]) if len(platforms) == 1 else ""


def _shared_name(inputs: PlanInputs) -> str:
    """What the inputs' names begin with, else the name of the folder that they all lie in."""
    parents = {PurePath(tree.origin).parent.name for tree in inputs.trees}
    name = common_start(_own_name(tree, inputs.formats) for tree in inputs.trees) or (
        parents.pop() if len(parents) == 1 else ""
    )
    if not name.strip("."):
        raise UsageError("the merged archive needs a name", hint="pass --name")
    return name
