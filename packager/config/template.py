"""The text of the first `pkg.toml`, which `pkg init` writes from what the inputs hold."""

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
    lacking = {name for tree in trees for names in outside_dependencies(tree).values() for name in names}
    lacking = {name for name in lacking if not runtime_of(name)}
    elsewhere = lacking & {file_name(entry.path) for tree in trees for entry in tree.entries}
    top = _top(inputs, trees, elsewhere)
    sections = [top, _stamp(), _expectations(trees, lacking - elsewhere), *_outputs(trees), _LATER_STAGES]
    return "\n\n".join("\n".join(lines) for lines in sections) + "\n"


def _top(inputs: Sequence[str], trees: Sequence[Tree], elsewhere: set[str]) -> Iterator[str]:
    yield "# `pkg build` makes the outputs below. Paths are relative to the folder that it runs in."
    yield "# `pkg schema` prints every key, for your editor."
    yield "format = 1"
    portable = _toml(each.replace("\\", "/") for each in inputs)
    yield f"inputs = {portable}"
    if elsewhere:
        yield f"# One input imports what only another has: {_toml(sorted(elsewhere))}."
        yield f"bundle-from = {portable}"
    if (layout := recognise(entry.path for tree in trees for entry in tree.entries)) and not layout.jar:
        yield f'layout = "{layout.name}"'


def _stamp() -> Iterator[str]:
    yield "[stamp]"
    version_files = filter(None, (layout.build_info.version_file for layout in known_layouts()))
    if present := next((name for name in version_files if Path(name).is_file()), None):
        yield f"version-file = {_toml_string(present)}"
    elif git.head(Path()):
        yield '# The build is named by `git describe`, unless you give version = "1.2.3" or a version-file.'
    else:
        yield 'version = "0.0.0"  # There is no checkout here to describe. Give yours, or name one with `source`.'
    yield "# nightly = true"


def _expectations(trees: Sequence[Tree], unknown: set[str]) -> Iterator[str]:
    platforms = sorted({platform for tree in trees for platform in tree.binary_platforms})
    yield "[expect]"
    yield "# These are here today. A build that lacks one is refused."
    yield f"require = {_toml(map(str, platforms))}"
    if unknown:
        yield "# The binaries import these, which the inputs lack. If users do not bring them, use `bundle-from`."
        yield f"external = {_toml(sorted(unknown))}"


def _outputs(trees: Sequence[Tree]) -> Iterator[list[str]]:
    """A table for the format that the inputs have already, or else for an archive. The others follow as comments."""
    paths = [entry.path for tree in trees for entry in tree.entries]
    names = (named.name for path in paths if (named := library_name(path)))
    name = min(names, key=lambda name: (len(name), name), default="native")
    formats = {tree.format for tree in trees}
    repackaging = [each for each in ECOSYSTEMS if each.repackages and each.format in formats]
    evident = next(iter(repackaging or [each for each in ECOSYSTEMS if each.format is PLAIN]))
    for ecosystem in sorted(ECOSYSTEMS, key=lambda each: each is not evident):
        keys = {} if ecosystem in repackaging else ecosystem.sample_output(name, recognise(paths))
        lines = ["[[output]]", f'kind = "{ecosystem.options.kind}"', *_assignments(keys, ecosystem.options)]
        yield lines if ecosystem is evident else [f"# {line}" for line in lines]


def _assignments(keys: Mapping[str, str], declared: type) -> Iterator[str]:
    """A key with a fixed set of values gets the other ones in a comment."""
    choices = {each.key: each.choices for each in options_of(declared)}
    for key, value in keys.items():
        others = "".join(f" or {_toml_string(choice)}" for choice in choices[key] if choice != value)
        yield f"{key} = {_toml_string(value)}" + (f"  #{others}" if others else "")


def _toml(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(_toml_string, texts))}]"


def _toml_string(text: str) -> str:
    """A JSON string is a TOML string, but for one character."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
