"""Read the TOML files that users write into typed values, and say what is wrong with them."""

import re
import tomllib
from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from packager.core.errors import PkgError, UsageError, nearest
from packager.core.text import read_text

T = TypeVar("T")


class Table(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, rename="kebab"):
    """A table in a user's file: keys are `kebab-case`, and an unknown one is an error."""


def parse_toml(text: str, origin: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = "write Windows paths with / or in 'single quotes'" if "\\" in text else None
        raise PkgError(f"{origin} is not valid TOML", details=[str(error)], hint=hint) from error


def convert(document: dict[str, Any], shape: type[T], origin: str) -> T:
    try:
        return msgspec.convert(document, shape)
    except msgspec.ValidationError as error:
        problem = str(error).replace("Object contains unknown field", "unknown key").replace("`$.", "`")
        unknown = re.match(r"unknown key `(.*?)`", problem)
        hint = nearest(unknown[1], set(_keys(msgspec.json.schema(shape))) - {unknown[1]}) if unknown else None
        raise PkgError(f"{origin} is not valid", details=[problem], hint=hint) from error


def shipped(package: str) -> list[str]:
    """The names of the TOML files in `packager.layouts` or `packager.signing`."""
    names = (file.name for file in resources.files(package).iterdir())
    return sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


def load_named(name: str, package: str, shape: type[T], noun: str) -> T:
    """Read a shipped file by its name or a user's by its path. `name` defaults to the file's stem."""
    if name.strip().lower() in shipped(package):
        name = name.strip().lower()
        text = (resources.files(package) / f"{name}.toml").read_text(encoding="utf-8")
    elif Path(name).is_file():
        text = read_text(Path(name))
    else:
        raise UsageError(f"there is no {noun} `{name}`, and no such file", hint=nearest(name, shipped(package)))
    origin = f"the {noun} {name}"
    return convert({"name": Path(name).stem} | parse_toml(text, origin), shape, origin)


def _keys(schema: object) -> Iterator[str]:
    if isinstance(schema, dict):
        yield from schema.get("properties", ())
        for part in schema.values():
            yield from _keys(part)
