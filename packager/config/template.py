"""Generate the starter `pkg.toml` that `pkg init` writes, based on what the inputs contain."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from packager.core import git
from packager.core.file_names import file_name, library_name
from packager.core.options import options_of
from packager.ecosystems.table import ECOSYSTEMS
from packager.linking.outside import outside_dependencies, runtime_of
from packager.model.format import PLAIN
from packager.model.layout import known_layouts, recognise
from packager.model.tree import Tree

_LATER_STAGES = [
    "# Sign with the OpenPGP key in PKG_SIGNING_KEY.",
    "# [sign]",
    "",
    "# Publish when everything is made; `pkg build --no-release` leaves that out.",
    "# [release]",
    '# to = ["github"]',
    "# prerelease = true",
]


def first_config(inputs: Sequence[str], trees: Sequence[Tree]) -> str:
    outside = (each for tree in trees for each in outside_dependencies(tree).items())
    missing = {name for platform, names in outside for name in names if not runtime_of(name, platform)}
    in_other_inputs = missing & {file_name(entry.path) for tree in trees for entry in tree.entries}
    top = _top_level_lines(inputs, trees, in_other_inputs)
    sections = [
        top,
        _stamp_table(),
        _expect_table(trees, missing - in_other_inputs),
        *_output_tables(trees),
        _LATER_STAGES,
    ]
    return "\n\n".join("\n".join(lines) for lines in sections) + "\n"


def _top_level_lines(inputs: Sequence[str], trees: Sequence[Tree], in_other_inputs: set[str]) -> Iterator[str]:
    yield "# `pkg build` makes the outputs below. Paths are relative to the folder that it runs in."
    yield "# `pkg schema` prints every key, for your editor."
    yield "format = 1"
    portable = _toml_list(each.replace("\\", "/") for each in inputs)
    yield f"inputs = {portable}"
    if in_other_inputs:
        yield f"# One input imports what only another has: {_toml_list(sorted(in_other_inputs))}."
        yield f"bundle-from = {portable}"
    if (layout := recognise(entry.path for tree in trees for entry in tree.entries)) and not layout.jar:
        yield f'layout = "{layout.name}"'


def _stamp_table() -> Iterator[str]:
    yield "[stamp]"
    version_files = filter(None, (layout.build_info.version_file for layout in known_layouts()))
    if present := next((name for name in version_files if Path(name).is_file()), None):
        yield f"version-file = {_toml_string(present)}"
    elif git.head(Path()):
        yield '# The build is named by `git describe`, unless you give version = "1.2.3" or a version-file.'
    else:
        yield 'version = "0.0.0"  # There is no checkout here to describe. Give yours, or name one with `source`.'
    yield "# nightly = true"


def _expect_table(trees: Sequence[Tree], unknown: set[str]) -> Iterator[str]:
    platforms = sorted({platform for tree in trees for platform in tree.binary_platforms})
    yield "[expect]"
    yield "# These are here today. A build that lacks one is refused."
    yield f"require = {_toml_list(map(str, platforms))}"
    if unknown:
        yield "# The binaries import these, which the inputs lack. If users do not bring them, use `bundle-from`."
        yield f"external = {_toml_list(sorted(unknown))}"


def _output_tables(trees: Sequence[Tree]) -> Iterator[list[str]]:
    """An `[[output]]` table for each format that suits the platforms, all but one commented out.

    The enabled one is for the format that the inputs already have, or else for an archive.
    """
    paths = [entry.path for tree in trees for entry in tree.entries]
    names = (named.name for path in paths if (named := library_name(path)))
    name = min(names, key=lambda name: (len(name), name), default="native")
    formats = {tree.format for tree in trees}
    repackaging = [each for each in ECOSYSTEMS if each.repackages and each.format in formats]
    enabled = next(iter(repackaging or [each for each in ECOSYSTEMS if each.format is PLAIN]))
    platforms = {platform for tree in trees for platform in tree.binary_platforms}
    others = (each for each in ECOSYSTEMS if each is not enabled and all(map(each.is_for, platforms)))
    for ecosystem in (enabled, *others):
        keys = {} if ecosystem in repackaging else ecosystem.sample_output(name, recognise(paths))
        lines = ["[[output]]", f'kind = "{ecosystem.options.kind}"', *_assignments(keys, ecosystem.options)]
        yield lines if ecosystem is enabled else [f"# {line}" for line in lines]


def _assignments(keys: Mapping[str, str], declared: type) -> Iterator[str]:
    """A `key = value` line for each key. If a key has a fixed set of values, a comment lists the others."""
    choices = {each.key: each.choices for each in options_of(declared)}
    for key, value in keys.items():
        others = "".join(f" or {_toml_string(choice)}" for choice in choices[key] if choice != value)
        yield f"{key} = {_toml_string(value)}" + (f"  #{others}" if others else "")


def _toml_list(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(_toml_string, texts))}]"


def _toml_string(text: str) -> str:
    """Quote a string for TOML. JSON's quoting is valid TOML, except that DEL must be escaped too."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
