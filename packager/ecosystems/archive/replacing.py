"""`--replace` for archives: what it does differently, and the new name of a finished archive."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from packager.core.errors import UsageError
from packager.core.file_names import file_name
from packager.core.stamp import Stamp
from packager.ecosystems.archive.options import SUFFIXES, ArchiveSpec
from packager.model.entry import Entry
from packager.model.known_formats import PLAIN_SUFFIX
from packager.model.layout import known_layouts
from packager.model.plan_inputs import PlanInputs
from packager.model.tree import Tree
from packager.transforms.replacing.conventions import Conventions

_VERSION = re.compile(
    r"""(?<![^-_]) (?P<v>v?)
    (?P<version> \d+(?:\.\d+)+ (?: [-.]?(?:alpha|beta|rc|pre|preview|dev)[-.]?\d*(?:\.\d+)* )? )
    (?P<build> (?:-\d+-g[0-9a-f]{7,})? (?:-dirty)? -\d{6}-\d{4} )? (?![^-_])""",
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True)
class ArchiveConventions(Conventions):
    merges: bool

    def product(self, tree: Tree) -> str:
        return "" if self.merges else tree.origin


def with_new_version(spec: ArchiveSpec, tree: Tree, inputs: PlanInputs) -> tuple[ArchiveSpec, Tree]:
    """For a finished archive, the options that make it again under its own name, with the new version.

    It counts as finished if it has a version in its name, or is a release's file.
    """
    file = file_name(tree.origin.replace("\\", "/"))
    stem = PLAIN_SUFFIX.sub("", file)
    found = list(_VERSION.finditer(stem))
    if not (tree.is_plain_archive and (found or tree.origin in inputs.released)):
        return spec, tree
    top = "" if tree.name == file else tree.name
    found = found or list(_VERSION.finditer(top))
    stamp, is_named = inputs.stamp(), bool(spec.name or spec.variant or spec.file or inputs.file)
    old = _own_version(found, stamp)
    if found and not old:
        if is_named:
            return spec, tree
        raise UsageError(f"{file} has several versions in its name", hint="name the new archive with --file and --root")

    def renamed(name: str) -> str:
        return _VERSION.sub(lambda match: _spelled_as(match, stamp) if match["version"] == old else match[0], name)

    keeps_suffix = not spec.format and file.lower().endswith(tuple(SUFFIXES))
    suffix = file.removeprefix(stem) if keeps_suffix else ""
    spec = replace(
        spec,
        file=spec.file if is_named else _as_template(renamed(stem) + suffix),
        root=_as_template(renamed(top)) if spec.root is None else spec.root,
    )
    entries = _with_version_files(tree.entries, old, inputs)
    return spec, replace(tree, name=renamed(tree.name), entries=entries)


def _own_version(found: Sequence[re.Match[str]], stamp: Stamp) -> str | None:
    """The package's version, where the name also has a toolkit's or a system's. None if nothing tells them apart."""
    stamped = [each for each in found if each["build"]]
    same_major = [each for each in found if each["version"].split(".")[0] == stamp.version.split(".")[0]]
    choices = ({each["version"] for each in matches} for matches in (stamped, found, same_major))
    return next((versions.pop() for versions in choices if len(versions) == 1), None)


def _spelled_as(old: re.Match[str], stamp: Stamp) -> str:
    if old["build"]:
        return f"{old['v']}{stamp.describe.removeprefix('v')}-{stamp.short_time}"
    return old["v"] + stamp.maven


def _with_version_files(entries: Sequence[Entry], old: str | None, inputs: PlanInputs) -> tuple[Entry, ...]:
    """Put the new version in each file that a layout keeps the version in, unless it has another than the name had."""
    names = {layout.build_info.version_file for layout in known_layouts(inputs.layout)}

    def restamped(entry: Entry) -> Entry:
        said = entry.blob.lenient_text.strip() if entry.path in names and entry.blob.is_in_memory else ""
        if not (said == old if old else _VERSION.fullmatch(said)):
            return entry
        return entry.with_content(entry.blob.content.replace(said.encode(), inputs.version().encode()))

    return tuple(map(restamped, entries))


def _as_template(name: str) -> str:
    if re.search(r"[\[\]{}]", name):
        raise UsageError(f"`{name}` has brackets, which a template cannot hold", hint="pass --file and --root")
    return name
