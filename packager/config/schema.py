"""The JSON Schema of `pkg.toml`, with each key's docstring for editors to show."""

import ast
import inspect
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import msgspec

from packager.config.loading import Config
from packager.core.toml_files import Table


def config_schema() -> dict[str, Any]:
    schema = msgspec.json.schema(Config)
    definitions = schema.pop("$defs")
    for table in _subclasses(Table):
        docstrings = dict(pair for each in table.__mro__[::-1] if issubclass(each, Table) for pair in _docstrings(each))
        for field in msgspec.structs.fields(table) if table.__name__ in definitions else ():
            described = definitions[table.__name__]["properties"][field.encode_name]
            if field.name in docstrings:
                described["description"] = docstrings[field.name]
            _widen(described)
    top = definitions.pop(Config.__name__) | {"title": "pkg.toml"}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **top, "$defs": definitions}


def _widen(described: dict[str, Any]) -> None:
    """The reader takes a number for a string, and one string for a list of them."""
    for part in [*described.get("anyOf", ()), described.get("items"), described.get("additionalProperties")]:
        if isinstance(part, dict):
            _widen(part)
    if described.get("type") == "string":
        described["type"] = ["string", "number"]
    elif described.get("type") == "array" and "type" in described["items"]:
        described["type"] = ["array", *described["items"]["type"]]


def _subclasses(table: type[Table]) -> Iterator[type[Table]]:
    for subclass in table.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)


def _docstrings(table: type) -> Iterator[tuple[str, str]]:
    """Python keeps no docstring of an attribute, so they come from the source."""
    for statements in pairwise(next(ast.iter_child_nodes(ast.parse(inspect.getsource(table)))).body):  # type: ignore[attr-defined]
        match statements:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                yield name, inspect.cleandoc(text)
