"""Read `pkg.toml` into the same option objects that the command line produces."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec

from packager.config.matrix import expand_output, matrix_variables_in, parse_matrix
from packager.config.options import BuildRequest
from packager.config.tables import config_table, parse_table
from packager.core.errors import PkgError, UsageError, nearest
from packager.core.options import given_values, options_of
from packager.core.text import read_text
from packager.core.toml_files import convert, parse_toml
from packager.destinations.options import ReleaseRequest
from packager.ecosystems.table import ECOSYSTEMS, recorded_kind
from packager.model.output_spec import OutputSpec, SharedOptions
from packager.model.run_options import RunOptions
from packager.signatures.options import SignerOptions


@dataclass(frozen=True, slots=True, kw_only=True)
class Config:
    run: RunOptions
    outputs: Sequence[OutputSpec]
    """The outputs that `--only` selects, with the shared keys applied and the matrix expanded."""
    is_whole: bool
    """False if `--only` has left outputs out."""
    sign: SignerOptions | None
    release: ReleaseRequest | None
    """None with `--no-release` too."""


def load_config(request: BuildRequest) -> Config:
    """The config, with the options of this run applied."""
    path, assignments = request.config, request.settings
    if not path.is_file():
        raise PkgError(f"there is no {path}", hint="`pkg init FOLDER...` writes one, and --config names another")
    document = parse_toml(read_text(path), str(path))
    if isinstance(document.get("output"), dict):
        document["output"] = [document["output"]]
    for assignment in assignments:
        _assign(document, assignment)
    _drop_empty_paths(document)
    origin = f"{path} with --set" if assignments else str(path)
    if isinstance(document.get("format"), str):
        hint = "at the top it is the file's own format, 1; an archive's goes into its [[output]]"
        raise PkgError(f"{origin} has `{document['format']}` for `format`", hint=hint)
    tables = document.get("output")
    if not (tables and isinstance(tables, list) and all(isinstance(table, dict) for table in tables)):
        _validate(document, origin)
        raise PkgError(f"{path} asks for nothing", hint='add a table `[[output]]` with a key such as kind = "archive"')
    matrix = parse_matrix(_validate(document | {"output": []}, origin).matrix, origin)
    tables = [_apply_shared_keys(table, document, origin) for table in tables]
    outputs = [each for table in tables for each in expand_output(table, matrix, origin)]
    mentioned = matrix_variables_in(tables)
    for name in (name for name in matrix if name not in mentioned):
        hint = nearest(name, mentioned) if mentioned else f'use it in a value, such as inputs = "build/{{{name}}}"'
        raise PkgError(f"no output of {origin} mentions the matrix's `{{{name}}}`", hint=hint)
    return _parse_config(_validate(document | {"output": outputs}, origin), request)


def _parse_config(table: Any, request: BuildRequest) -> Config:
    """Only what this run uses is parsed, so a bad value that it leaves out or overrides does not stop it."""
    specs = {each.options.kind: each.options for each in ECOSYSTEMS}
    chosen, overrides = _choose(table.output, request.only), given_values(request.run)
    if overrides.keys() & {"version", "version_file"}:
        # The two exclude each other, so either one replaces both of the config's.
        overrides = {"version": None, "version_file": None} | overrides
    return Config(
        run=parse_table(RunOptions, table, overrides),
        outputs=[parse_table(specs[_kind_of(output)], output, given_values(request.expect)) for output in chosen],
        is_whole=len(chosen) == len(table.output),
        sign=table.sign and parse_table(SignerOptions, table.sign),
        release=parse_table(ReleaseRequest, table.release) if table.release and request.release else None,
    )


def _choose(outputs: Sequence[Any], only: Iterable[str]) -> list[Any]:
    """The output tables whose id or variant is among `only`, or all if that is empty."""
    wanted = {word.lower() for text in only for word in re.findall(r"[^\s,;]+", text)}
    ids = [[output.id] if output.id else [_kind_of(output), recorded_kind(_kind_of(output))] for output in outputs]
    names = [
        {word.lower() for word in (*own, output.variant) if word} for output, own in zip(outputs, ids, strict=True)
    ]
    for word in sorted(wanted.difference(*names)):
        raise UsageError(f"no output has the id `{word}`", hint=nearest(word, set().union(*names)))
    return [output for output, own in zip(outputs, names, strict=True) if not wanted or wanted & own]


def _kind_of(output: msgspec.Struct) -> str:
    return str(output.__struct_config__.tag)


def _drop_empty_paths(document: dict[str, Any]) -> None:
    """Treat these keys as unset when they are empty, as after `--set sign.key=$KEY` if `KEY` is not defined."""
    for name, key in (("stamp", "source"), ("stamp", "version-file"), ("sign", "key"), ("release", "key")):
        if isinstance(table := document.get(name), dict) and table.get(key) == "":
            del table[key]


def _validate(document: dict[str, Any], origin: str) -> Any:
    return convert(document, config_table(), origin, "`pkg schema` prints every key with its meaning")


def _assign(document: dict[str, Any], assignment: str) -> None:
    """Apply one `--set KEY=VALUE` to the document."""
    key, equals, text = (part.strip() for part in assignment.partition("="))
    if not (key and equals):
        raise UsageError(f"`{assignment}` is not KEY=VALUE", hint="write it like --set stamp.nightly=true")
    value: object = text
    with suppress(PkgError):
        parsed = parse_toml(f"value = {text}", "--set")["value"]
        # Keep the text if parsing would change its spelling, so that the version `1.10` does not become 1.1.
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


def _apply_shared_keys(table: dict[str, Any], document: Mapping[str, Any], origin: str) -> dict[str, Any]:
    """Add the top-level shared keys to an output table, and check that it has a kind and inputs.

    The output's own keys take precedence. `expect` is merged key by key.
    """
    kinds = {each.format.name: each.options.kind for each in ECOSYSTEMS}
    typed = str(table.get("kind", "")).lower()
    if not (kind := kinds.get(recorded_kind(typed))):
        problem = f"an output of the unknown kind `{typed}`" if typed else "an output without a `kind`"
        raise PkgError(f"{origin} has {problem}", hint=nearest(typed, kinds.values()))
    shared = {each.key: document[each.key] for each in options_of(SharedOptions) if each.key in document}
    completed = shared | table | {"kind": kind}
    if isinstance(table.get("expect"), dict):
        completed["expect"] = document.get("expect", {}) | table["expect"]
    if not completed.get("inputs"):
        _validate({"output": [completed]}, origin)  # A misspelt key is the likelier cause.
        hint = 'add inputs = ["drops/*"]'
        raise PkgError(f"the output `{table.get('id', kind)}` of {origin} has no inputs", hint=hint)
    return completed
