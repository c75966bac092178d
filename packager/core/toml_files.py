"""Read the TOML files that users write into typed values, and say what is wrong with them."""

import functools
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import msgspec

from packager.core.errors import PkgError, UsageError, nearest
from packager.core.file_names import typed_path
from packager.core.options import union_members
from packager.core.resources import package_folder
from packager.core.text import read_text

T = TypeVar("T")


class Table(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, rename="kebab"):
    """A table in a user's file: keys are `kebab-case`, and an unknown one is an error."""


def parse_toml(text: str, origin: str) -> dict[str, Any]:
    try:
        # As a float, the version 2.30 would become 2.3.
        return tomllib.loads(text, parse_float=Decimal)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        # Escaping reveals a curly quote or a no-break space that was pasted from a web page.
        line = [text.split("\n")[int(place[1]) - 1][:200].encode("ascii", "namereplace").decode()] if place else []
        hint = "text and versions go in straight quotes, and true and false are in small letters"
        if re.search(r"Unescaped|hex value|Escaped character", str(error)):
            hint = "write Windows paths with / or in 'single quotes'"
        elif re.search(r"Cannot (?:overwrite|declare)", str(error)):
            hint = "give each key and table once; a table that repeats has double brackets, as [[output]] does"
        raise PkgError(f"{origin} is not valid TOML", details=[str(error), *line], hint=hint) from error


def convert(document: dict[str, Any], shape: type[T], origin: str, hint: str | None = None) -> T:
    problems: list[str] = []
    coerced = _coerce(document, shape, "", problems)
    try:
        if not problems:
            return msgspec.convert(coerced, shape)
    except msgspec.ValidationError as error:
        problems.append(str(error).replace("`$.", "`").replace(" | null", ""))
    raise PkgError(f"{origin} is not valid", details=dict.fromkeys(problems), hint=hint)


def shipped(package: str) -> list[str]:
    """The names of the TOML files in `packager.layouts` or `packager.signing`."""
    names = (file.name for file in package_folder(package).iterdir())
    return sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


def load_named(name: str, package: str, shape: type[T], noun: str) -> T:
    """Read a shipped file by its name or a user's by its path. Its `name` key defaults to the file's stem."""
    if name.strip().lower() in shipped(package):
        name = name.strip().lower()
        text = (package_folder(package) / f"{name}.toml").read_text(encoding="utf-8")
    elif (path := typed_path(name)).is_file():
        text = read_text(path)
    else:
        raise UsageError(f"there is no {noun} `{name}`, and no such file", hint=nearest(name, shipped(package)))
    origin = f"the {noun} {name}"
    return convert({"name": typed_path(name).stem} | parse_toml(text, origin), shape, origin)


def _coerce(value: object, shape: Any, place: str, problems: list[str]) -> object:
    """Convert loosely written values to the type `shape`, and add unknown keys and invalid choices to `problems`.

    People write one item without brackets, a version without quotes, and words in any letter case.
    """
    for choice in union_members(shape):
        if choice is str and isinstance(value, int | Decimal | os.PathLike) and not isinstance(value, bool):
            return os.fspath(value) if isinstance(value, os.PathLike) else str(value)
        if choice is str and isinstance(value, datetime):
            return value.isoformat()
        if choice is bool and isinstance(value, str):
            return {"true": True, "false": False}.get(value.lower(), value)
        if get_origin(choice) is Literal and isinstance(value, str):
            if value.lower() not in (words := [str(word) for word in get_args(choice)]):
                problems.append(f"`{place}` cannot be `{value}`; {nearest(value, words)}")
            return value.lower()
        if get_origin(choice) is tuple and value is not None:
            items = value if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping) else [value]
            return [_coerce(item, get_args(choice)[0], place, problems) for item in items]
        if isinstance(value, dict) and get_origin(choice) is dict:
            return {
                _coerce(key, str, place, problems): _coerce(item, get_args(choice)[1], place, problems)
                for key, item in value.items()
            }
        if isinstance(value, dict) and _is_table_of(choice, value):
            shapes, above = _key_types(choice), f"{place}." if place else ""
            unknown = [key for key in value if key not in shapes and choice.__struct_config__.forbid_unknown_fields]
            problems += [f"unknown key `{above}{key}`; {_suggest_key(key, shapes, above)}" for key in unknown]
            return {key: _coerce(item, shapes.get(key), above + key, problems) for key, item in value.items()}
    return value


def _suggest_key(key: str, shapes: dict[str, Any], above: str) -> str:
    for name, shape in shapes.items():
        inner = get_args(shape)[0] if get_origin(shape) is tuple else shape
        if any(_is_table_of(table, {}) and key in _key_types(table) for table in union_members(inner)):
            return f"did you mean `{above}{name}.{key}`?"
    return nearest(key, shapes)


def _is_table_of(shape: Any, table: dict[str, object]) -> bool:
    if not (isinstance(shape, type) and issubclass(shape, msgspec.Struct)):
        return False
    tag = shape.__struct_config__.tag
    return table.get(shape.__struct_config__.tag_field or "", tag) == tag


@functools.cache
def _key_types(table: type[msgspec.Struct]) -> dict[str, Any]:
    tag = table.__struct_config__.tag_field
    types = {field.encode_name: _without_description(field.type) for field in msgspec.structs.fields(table)}
    return types | ({tag: str} if tag else {})


def _without_description(shape: Any) -> Any:
    """Strip an annotation that holds help text. One with only constraints stays, so its value is not coerced."""
    return get_args(shape)[0] if get_origin(shape) is Annotated and get_args(shape)[1].description else shape
