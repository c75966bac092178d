"""Read the TOML files that users write into typed values, and say what is wrong with them."""

import re
import tomllib
from collections.abc import Iterator
from decimal import Decimal
from importlib import resources
from pathlib import Path, PurePath
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin

import msgspec

from packager.core.errors import PkgError, UsageError, nearest
from packager.core.text import read_text

T = TypeVar("T")


class Table(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, rename="kebab"):
    """A table in a user's file: keys are `kebab-case`, and an unknown one is an error."""


def parse_toml(text: str, origin: str) -> dict[str, Any]:
    try:
        # As a float, the version 2.30 would become 2.3.
        return tomllib.loads(text, parse_float=Decimal)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        about_escapes = re.search(r"Unescaped|hex value|Escaped character", str(error))
        hint = "write Windows paths with / or in 'single quotes'" if about_escapes else None
        raise PkgError(f"{origin} is not valid TOML", details=[str(error)], hint=hint) from error


def convert(document: dict[str, Any], shape: type[T], origin: str) -> T:
    try:
        return msgspec.convert(_as_meant(document, shape), shape)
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


def _as_meant(value: object, shape: Any) -> object:
    """People write one item without brackets, and a version without quotes."""
    choices = get_args(shape) if get_origin(shape) in (Union, UnionType) else (shape,)
    for choice in choices:
        if choice is str and isinstance(value, int | Decimal | PurePath) and not isinstance(value, bool):
            return str(value)
        if get_origin(choice) is tuple and value is not None:
            items = value if isinstance(value, list | tuple) else [value]
            return [_as_meant(item, get_args(choice)[0]) for item in items]
        if isinstance(value, dict) and get_origin(choice) is dict:
            return {_as_meant(key, str): _as_meant(item, get_args(choice)[1]) for key, item in value.items()}
        if isinstance(value, dict) and _is_table_of(choice, value):
            shapes = {field.encode_name: field.type for field in msgspec.structs.fields(choice)}
            return {key: _as_meant(item, shapes.get(key)) for key, item in value.items()}
    return value


def _is_table_of(shape: Any, table: dict[str, object]) -> bool:
    if not (isinstance(shape, type) and issubclass(shape, msgspec.Struct)):
        return False
    tag = shape.__struct_config__.tag
    return table.get(shape.__struct_config__.tag_field or "", tag) == tag


def _keys(schema: object) -> Iterator[str]:
    if isinstance(schema, dict):
        yield from schema.get("properties", ())
        for part in schema.values():
            yield from _keys(part)
