"""The JavaScript and the type declarations that `pkg` writes into a root package."""

import json
from collections.abc import Collection, Iterator, Sequence
from string import Template

from packager.core.resources import package_folder
from packager.model.entry import Entry

LOADER = "native-loader.cjs"


def render(name: str, **values: str) -> str:
    """The text of `<name>.template`. Only a template that is given values has placeholders."""
    text = (package_folder(__package__) / f"{name}.template").read_text(encoding="utf-8")
    return Template(text).substitute(values) if values else text


def loader_files() -> list[Entry]:
    return [Entry.made(name, render(name)) for name in (LOADER, "native-loader.d.cts")]


def index_files(libraries: Collection[str], present: Collection[str], *, is_one_addon: bool) -> Iterator[Entry]:
    """The entry point of a package that has no JavaScript of the user's. The user's own `index.d.ts` is kept."""
    kind = "addon" if is_one_addon else "libraries"
    yield Entry.made("index.js", render(f"{kind}.js"))
    if "index.d.ts" not in present:
        values = {} if is_one_addon else {"names": _union(sorted(libraries))}
        yield Entry.made("index.d.ts", render(f"{kind}.d.ts", **values))


def _union(names: Sequence[str]) -> str:
    return " | ".join(map(json.dumps, names)) or "never"
