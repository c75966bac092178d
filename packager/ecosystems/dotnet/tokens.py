"""Fill in the `$tokens$` of the user's nuspec. Values go into the parsed XML, so that they stay text."""

import re
from collections.abc import Mapping
from xml.etree.ElementTree import Element

from packager.core.errors import PkgError
from packager.ecosystems.dotnet.nuspec_builder import NuspecBuilder, mark_as_following_version
from packager.ecosystems.dotnet.options import NugetSpec

_TOKEN = re.compile(r"\$(\w*)\$")
_HINTS = {
    "id": "pass --name",
    "author": "pass --authors",
    "authors": "pass --authors",
    "description": "pass --description",
    "commit": "run pkg in the checkout, or pass --source DIR",
}


def token_values(nuspec: NuspecBuilder, spec: NugetSpec) -> dict[str, str]:
    """The values that do not depend on the stamp, by their names in lower case. `$id$` leaves out any variant."""
    own_id = None if _TOKEN.search(nuspec.text("id")) else nuspec.text("id")
    known = {
        "id": spec.name or own_id,
        "author": spec.authors,
        "authors": spec.authors,
        "description": spec.description,
    }
    return {name: value for name, value in known.items() if value} | dict(spec.properties)


def fill_tokens(text: str, values: Mapping[str, str], origin: str) -> str:
    """As in NuGet, names ignore case, and `$$` is one dollar sign."""

    def value(token: re.Match[str]) -> str:
        if (name := token[1].lower()) and name not in values:
            hint = _HINTS.get(name, f"pass --property {token[1]}=VALUE, or write $$ for a dollar sign")
            raise PkgError(f"{origin} has the token {token[0]}, which has no value", hint=hint)
        return values[name] if name else "$"

    return _TOKEN.sub(value, text)


def fill_element(root: Element, values: Mapping[str, str], origin: str) -> None:
    for element in root.iter():
        has_version = any(map(names_version, [element.text or "", *element.attrib.values()]))
        element.text = element.text and fill_tokens(element.text, values, origin)
        element.attrib = {name: fill_tokens(text, values, origin) for name, text in element.attrib.items()}
        if has_version:
            mark_as_following_version(element)


def names_version(text: str) -> bool:
    return "version" in map(str.lower, _TOKEN.findall(text))
