"""`pkg.toml`: the same typed values that the commands' options make."""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, get_args

import msgspec

from packager.core.errors import PkgError, UsageError, nearest
from packager.core.templates import ESCAPED, fill_some
from packager.core.text import read_text, split_list
from packager.core.toml_files import Table, convert, parse_toml
from packager.ecosystems.archive.plan import ArchiveSpec
from packager.ecosystems.dotnet.plan import NugetSpec
from packager.ecosystems.java.plan import JarSpec
from packager.ecosystems.python.plan import WheelSpec
from packager.ecosystems.shared.naming import NAME_VARIABLES
from packager.model.output import OutputSettings, OutputSpec
from packager.steps.releasing.request import ReleaseRequest

AnyOutput = JarSpec | ArchiveSpec | WheelSpec | NugetSpec

_KINDS = [str(kind.__struct_config__.tag) for kind in get_args(AnyOutput)]
_SHARED_KEYS = OutputSettings.__struct_encode_fields__
_NAME_TEMPLATES = ("file", "root")
_VARIABLE = re.compile(rf"{ESCAPED}|\{{(?P<name>[\w-]+)\}}")


class StampSettings(Table, frozen=True, kw_only=True):
    """How the build is named."""

    source: str | None = None
    """The checkout to describe. The default is the working folder."""
    version: str | None = None
    """A version to use in place of `git describe`."""
    version_file: str | None = None
    """A file that holds that version."""
    nightly: bool = False
    """Make a development version, even on a tag."""


class SignSettings(Table, frozen=True, kw_only=True):
    """Run `pkg sign` on the finished files."""

    key: str | None = None
    """The file of an OpenPGP secret key. The default is the text of `PKG_SIGNING_KEY`."""
    profiles: tuple[str, ...] = msgspec.field(default=(), name="with")
    """Signing profiles for packages and detached signatures."""


class Config(OutputSettings, frozen=True, kw_only=True):
    """What `pkg build` makes. Paths are relative to the working folder, as on the command line."""

    format: Literal[1] = 1
    """The version of this file's format."""
    out: str = "dist"
    """The output folder."""
    level: int | None = None
    """Compress anew at this level: 0 to 9, or up to 19 for zstd."""
    stamp: StampSettings = StampSettings()
    matrix: dict[str, tuple[str, ...]] = {}
    """Variables and their values. An output is made once for each combination of those that it mentions."""
    output: tuple[AnyOutput, ...] = ()
    sign: SignSettings | None = None
    release: ReleaseRequest | None = None


def load_config(path: Path, assignments: Sequence[str] = ()) -> Config:
    """The config, with the shared keys and the matrix worked into its outputs."""
    if not path.is_file():
        raise PkgError(f"there is no {path}", hint="`pkg init FOLDER...` writes one, and --config names another")
    document = parse_toml(read_text(path), str(path))
    if isinstance(document.get("output"), dict):
        document["output"] = [document["output"]]
    for assignment in assignments:
        _assign(document, assignment)
    origin = f"{path} with --set" if assignments else str(path)
    if isinstance(document.get("format"), str):
        hint = "at the top it is the file's own format, 1; an archive's goes into its [[output]]"
        raise PkgError(f"{origin} has `{document['format']}` for `format`", hint=hint)
    tables = document.get("output")
    if not (tables and isinstance(tables, list) and all(isinstance(table, dict) for table in tables)):
        _typed(document, origin)
        raise PkgError(f"{path} asks for nothing", hint='add a table `[[output]]` with a key such as kind = "archive"')
    matrix = _matrix(_typed(document | {"output": []}, origin).matrix, origin)
    tables = [_completed(table, document, origin) for table in tables]
    outputs = [each for table in tables for each in _expanded(table, matrix, origin)]
    mentioned = _variables_in(tables)
    for name in (name for name in matrix if name not in mentioned):
        hint = nearest(name, mentioned) if mentioned else f'use it in a value, such as inputs = "build/{{{name}}}"'
        raise PkgError(f"no output of {origin} mentions the matrix's `{{{name}}}`", hint=hint)
    return _typed(document | {"output": outputs}, origin)


def chosen_outputs(outputs: Sequence[OutputSpec], only: Iterable[str]) -> list[OutputSpec]:
    """The outputs whose id or variant is among `only`, or all if that is empty."""
    wanted = {word.lower() for text in only for word in split_list(text)}
    names = [{word.lower() for word in (output.id or output.kind, output.variant) if word} for output in outputs]
    for word in sorted(wanted.difference(*names)):
        raise UsageError(f"no output has the id `{word}`", hint=nearest(word, set().union(*names)))
    return [output for output, own in zip(outputs, names, strict=True) if not wanted or wanted & own]


def _typed(document: dict[str, Any], origin: str) -> Config:
    return convert(document, Config, origin, "`pkg schema` prints every key with its meaning")


def _matrix(typed: Mapping[str, Sequence[str]], origin: str) -> dict[str, list[str]]:
    """`--set matrix.variant=a,b` gives two values."""
    matrix = {name: re.findall(r"[^\s,](?:[^,]*[^\s,])?", ",".join(values)) for name, values in typed.items()}
    for name in (name for name, values in matrix.items() if not values):
        raise PkgError(f"`{name}` in the matrix of {origin} has no values", hint="is a variable not set?")
    return matrix


def _assign(document: dict[str, Any], assignment: str) -> None:
    key, equals, text = (part.strip() for part in assignment.partition("="))
    if not (key and equals):
        raise UsageError(f"`{assignment}` is not KEY=VALUE", hint="write it like --set stamp.nightly=true")
    value: object = text
    with suppress(PkgError):
        parsed = parse_toml(f"value = {text}", "--set")["value"]
        # Numbers and dates stay as typed, unless a number is what the key takes.
        value = parsed if isinstance(parsed, str | list | dict) or str(parsed) == text else text
    *above, last = key.split(".")
    tables = [document]
    if above[:1] == ["output"] and len(above) > 1:
        outputs = [table for table in document.get("output", ()) if isinstance(table, dict)]
        ids = [str(table.get("id", table.get("kind"))) for table in outputs]
        tables = [table for table, own in zip(outputs, ids, strict=True) if own.lower() == above[1].lower()]
        if not tables:
            raise UsageError(f"no output has the id `{above[1]}`", hint=nearest(above[1], ids))
        above = above[2:]
    for table in tables:
        for name in above:
            if not isinstance(table := table.setdefault(name, {}), dict):
                raise UsageError(f"`{name}` in --set {key} is not a table", hint="for an output, write output.ID.KEY")
        table[last] = value


def _completed(table: dict[str, Any], document: Mapping[str, Any], origin: str) -> dict[str, Any]:
    """An output's own key replaces the shared one, but `expect` is joined key by key."""
    if (kind := str(table.get("kind", "")).lower()) not in _KINDS:
        problem = f"an output of the unknown kind `{kind}`" if kind else "an output without a `kind`"
        raise PkgError(f"{origin} has {problem}", hint=nearest(kind, _KINDS))
    completed = {key: document[key] for key in _SHARED_KEYS if key in document} | table | {"kind": kind}
    if isinstance(table.get("expect"), dict):
        completed["expect"] = document.get("expect", {}) | table["expect"]
    if not completed.get("inputs"):
        _typed({"output": [completed]}, origin)  # A misspelt key is the likelier cause.
        hint = 'add inputs = ["drops/*"]'
        raise PkgError(f"the output `{table.get('id', kind)}` of {origin} has no inputs", hint=hint)
    return completed


def _expanded(table: dict[str, Any], matrix: Mapping[str, Sequence[str]], origin: str) -> Iterator[dict[str, Any]]:
    mentioned = set()
    for key, value in table.items():
        known = {*matrix, *(NAME_VARIABLES if key in _NAME_TEMPLATES else ())}
        for name in _variables_in(value):
            if name not in known:
                hint = nearest(name, known) if known else "give its values in the table [matrix]"
                hint += f" (to keep it as text, write `{{{{{name}}}}}`)"
                raise PkgError(f"{origin} has the unknown variable `{{{name}}}` in `{key}`", hint=hint)
            mentioned.add(name)
    names = [name for name in matrix if name in mentioned]
    if "variant" in names:
        table = {"variant": "{variant}"} | table
    for values in itertools.product(*(dict.fromkeys(matrix[name]) for name in names)):
        variables = dict(zip(names, values, strict=True))
        templates = {key: table[key] for key in _NAME_TEMPLATES if isinstance(table.get(key), str)}
        yield _filled(table, variables) | {key: fill_some(text, variables) for key, text in templates.items()}


def _variables_in(value: object) -> list[str]:
    return [match["name"] for match in _VARIABLE.finditer(repr(value)) if match["name"]]


def _filled(value: Any, variables: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {_filled(key, variables): _filled(item, variables) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, variables) for item in value]
    if isinstance(value, str):
        return _VARIABLE.sub(lambda match: match["literal"] or variables.get(match["name"], match[0]), value)
    return value
