"""`bad-metadata` for a NuGet package: its nuspec, and its name."""

import re
from collections.abc import Iterator

from packager.core.finding import Finding
from packager.core.text import listed
from packager.linking.package_view import PackageView

_REQUIRED = ("id", "version", "authors", "description")
_VERSION = re.compile(r"(\d{1,10}(?:\.\d{1,10}){0,3})(-[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*)?(?:\+[0-9A-Za-z.-]+)?")
_LARGEST_NUMBER = 2**31 - 1


def bad_nuspec(view: PackageView) -> Iterator[Finding]:
    if view.tree.kind != "nupkg":
        return
    from xml.etree import ElementTree

    found = [entry for entry in view.descriptions if re.fullmatch(r"(?i)[^/]+\.nuspec", entry.path)]
    if len(found) != 1:
        held = listed(entry.path for entry in found) or "none"
        yield Finding.error("bad-metadata", view.tree.name, f"NuGet needs one nuspec at the top, but it has {held}")
        return
    try:
        root = ElementTree.fromstring(found[0].blob.content)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        problems = [f"is not valid XML ({error})"]
    else:
        fields = {name: (root.findtext(f"{{*}}metadata/{{*}}{name}") or "").strip() for name in _REQUIRED}
        problems = list(_problems(fields, view.tree.stem))
    for problem in problems:
        yield Finding.error("bad-metadata", found[0].path, f"{problem}; `pkg nuget` writes one that NuGet takes")


def _problems(fields: dict[str, str], stem: str) -> Iterator[str]:
    if absent := [name for name, value in fields.items() if not value]:
        yield f"has no {listed(absent)}, so feeds refuse the package"
    elif not (version := _normalised(fields["version"])):
        yield f"has the version `{fields['version']}`, which NuGet cannot read"
    elif re.search(r"\.\d+\.\d", stem):  # A name without a version, such as `out.nupkg`, claims nothing.
        package, rest = stem[: len(fields["id"]) + 1], stem[len(fields["id"]) + 1 :].removesuffix(".symbols")
        if package.lower() != f"{fields['id'].lower()}." or _normalised(rest) != version:
            yield f"says {fields['id']} {fields['version']}, but the file is named {stem}, so folder feeds miss it"


def _normalised(version: str) -> tuple[tuple[int, ...], str] | None:
    if not (match := _VERSION.fullmatch(version)):
        return None
    numbers = (*map(int, match[1].split(".")), 0, 0, 0)[:4]
    label = (match[2] or "").lower()
    return None if max(numbers) > _LARGEST_NUMBER or re.search(r"(?:^-|\.)0\d+(?:\.|$)", label) else (numbers, label)
