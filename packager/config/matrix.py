"""`[matrix]`: make an output once for each combination of the variables that it mentions."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from packager.core.errors import PkgError, nearest
from packager.core.templates import ESCAPED, fill_some
from packager.ecosystems.shared.naming import NAME_VARIABLES

_NAME_TEMPLATES = ("file", "root")
_FILLED_IN_LATER = {**dict.fromkeys(_NAME_TEMPLATES, NAME_VARIABLES), "dependencies": ("version",)}
"""By key, the variables that a planner fills in."""
_VARIABLE = re.compile(rf"{ESCAPED}|\{{(?P<name>[\w-]+)\}}")


def parse_matrix(typed: Mapping[str, Sequence[str]], origin: str) -> dict[str, list[str]]:
    """Split each variable's values at commas, so that `--set matrix.variant=a,b` gives two values."""
    matrix = {name: re.findall(r"[^\s,](?:[^,]*[^\s,])?", ",".join(values)) for name, values in typed.items()}
    for name in (name for name, values in matrix.items() if not values):
        raise PkgError(f"`{name}` in the matrix of {origin} has no values", hint="is a variable not set?")
    return matrix


def expand_output(table: dict[str, Any], matrix: Mapping[str, Sequence[str]], origin: str) -> Iterator[dict[str, Any]]:
    mentioned = set()
    for key, value in table.items():
        known = {*matrix, *_FILLED_IN_LATER.get(key, ())}
        for name in matrix_variables_in(value):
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
        yield _substitute(table, variables) | {key: fill_some(text, variables) for key, text in templates.items()}


def matrix_variables_in(value: object) -> list[str]:
    return [match["name"] for match in _VARIABLE.finditer(repr(value)) if match["name"]]


def _substitute(value: Any, variables: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {_substitute(key, variables): _substitute(item, variables) for key, item in value.items()}
    if isinstance(value, list):
        return [_substitute(item, variables) for item in value]
    if isinstance(value, str):
        return _VARIABLE.sub(lambda match: match["literal"] or variables.get(match["name"], match[0]), value)
    return value
