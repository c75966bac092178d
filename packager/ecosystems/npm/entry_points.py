"""The files that a `package.json` names for users to load or run, and how Node.js finds them."""

import posixpath
from collections.abc import Container, Iterator

from packager.ecosystems.npm.metadata.package_json import PackageJson

_SUFFIXES = ("", ".js", ".json", ".node", "/index.js", "/index.json", "/index.node")
_DEEPEST_CONDITION = 20


def resolve(path: str, files: Container[str]) -> str | None:
    """The file that `require` loads for a path from the top of the package."""
    return next((file for suffix in _SUFFIXES if (file := posixpath.normpath(path + suffix)) in files), None)


def main_of(package: PackageJson) -> str | None:
    main = package.members.get("main")
    return main if isinstance(main, str) and main else None


def programs_of(package: PackageJson) -> list[str]:
    """The files that `bin` puts on the user's PATH."""
    return list(map(posixpath.normpath, _texts(package.members.get("bin"))))


def exported(package: PackageJson) -> list[str]:
    """The files in `exports`, without those that a pattern names."""
    return [posixpath.normpath(each) for each in _texts(package.members.get("exports")) if "*" not in each]


def mapped(package: PackageJson) -> list[str]:
    """The files in `exports`, and those for which `imports` has a name such as `#addon`."""
    imported = (each for each in _texts(package.members.get("imports")) if each.startswith("./") and "*" not in each)
    return [*exported(package), *map(posixpath.normpath, imported)]


def entry_points(package: PackageJson, files: Container[str]) -> list[str]:
    """Those that exist."""
    named = [main_of(package) or ".", *exported(package), *programs_of(package)]
    return [file for each in named if (file := resolve(each, files))]


def _texts(value: object, depth: int = 0) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list) and depth < _DEEPEST_CONDITION:
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each, depth + 1)
