"""Parse an API function's arguments, using the option declarations that also define the command line."""

import os
from collections.abc import Iterable, Mapping
from pathlib import PurePath

from packager.config.tables import flat_table, parse_table
from packager.core.errors import PkgError, UsageError, nearest
from packager.core.options import Option, Options, flattened
from packager.core.toml_files import convert

Paths = str | PurePath | Iterable[str | PurePath]


class Arguments:
    """The validated arguments of one call. `positional` holds, by name, the options that are passed by position."""

    def __init__(self, declared: Iterable[type], keywords: Mapping[str, object], **positional: object) -> None:
        options = list(flattened(*declared))
        known = [each.name for each in options if is_keyword(each)]
        for name in keywords.keys() - known:
            raise TypeError(f"unexpected keyword argument `{name}`; {nearest(name, known)}")
        given = {**keywords, **positional}
        document = {each.key: given[each.name] for each in options if given.get(each.name) is not None}
        try:
            self._table = convert(document, flat_table(options), "an argument")
        except PkgError as error:
            raise UsageError("; ".join(error.details)) from None

    def parse(self, declared: type[Options]) -> Options:
        return parse_table(declared, self._table)


def parse(declared: type[Options], keywords: Mapping[str, object], **positional: object) -> Options:
    """Parse the arguments of a function whose options are all declared in one class."""
    return Arguments([declared], keywords, **positional).parse(declared)


def is_keyword(declared: Option) -> bool:
    return not declared.details.get("positional")


def flatten_paths(paths: Iterable[Paths]) -> list[str]:
    """Flatten paths and lists of paths.

    Raises if there are none, so that a glob that matched nothing does not fall back to a default such as `dist`.
    """
    found = [os.fspath(path) for each in paths for path in ([each] if isinstance(each, str | PurePath) else each)]
    if not found:
        raise UsageError("no path was given", hint="did a glob match nothing?")
    return found
