"""Read the `package.json` of an npm package."""

from collections.abc import Iterable
from typing import Any

import msgspec

from packager.binaries.facts import version_key
from packager.core.regex import Regex
from packager.ecosystems.shared.json_files import parse_object, printable, text_member
from packager.model.entry import Entry

PACKAGE_JSON = "package/package.json"
RECORD = "native-packager"
"""The member in which `pkg npm` tells its loader where the packages and the binaries are."""
INSTALL_SCRIPTS = ("preinstall", "install", "postinstall")
DEPENDENCY_KEYS = ("dependencies", "optionalDependencies", "peerDependencies")

_LIBC_IN_NAME = Regex(r"linux(?:-\w{1,20})?-?(?:(?P<musl>musl)|gnu|glibc)")
_COMPARATOR = Regex(r"(?<![\w.+-])(?:(<=?|>=?|\^|~>?|=)\s{0,9})?v?([0-9]{1,9}(?:\.[0-9]{1,9}){0,2})(?![0-9])")


class Filter(msgspec.Struct, frozen=True):
    """The value of `os`, `cpu` or `libc`. A word that starts with `!` excludes; no words at all accept everything."""

    words: tuple[str, ...] = ()

    @property
    def listed(self) -> tuple[str, ...]:
        """The values that it accepts by name."""
        return tuple(word for word in dict.fromkeys(self.words) if word[0] != "!" and f"!{word}" not in self.words)

    def accepts(self, value: str) -> bool:
        return f"!{value}" not in self.words and (value in self.words or all(word[0] == "!" for word in self.words))


class PackageJson:
    """Raises `ValueError` if the content is no JSON object. Members of the wrong type count as absent."""

    def __init__(self, content: bytes) -> None:
        self.members = parse_object(content)
        self.name = text_member(self.members, "name")
        self.version = text_member(self.members, "version")
        self.os, self.cpu, self.libc = (self._filter(key) for key in ("os", "cpu", "libc"))

    @property
    def dependencies(self) -> list[str]:
        """The names of its dependencies, optional and peer ones too."""
        return list(dict.fromkeys(printable(name) for key in DEPENDENCY_KEYS for name in self.table(key)))

    @property
    def clean_version(self) -> str:
        """The version as npm publishes it: without a leading `v` and without build metadata."""
        return self.version.strip().lstrip("=v").partition("+")[0]

    @property
    def record(self) -> dict[str, Any]:
        """Empty unless `pkg npm` made the package."""
        return self.table(RECORD)

    @property
    def libc_in_name(self) -> str | None:
        """The C library in a name such as `core-linux-x64-gnu`. None if there is none, or if `libc` gives it."""
        match = None if self.libc.words else _LIBC_IN_NAME.search(self.name)
        return ("musl" if match["musl"] else "glibc") if match else None

    @property
    def has_install_script(self) -> bool:
        """Whether installing it runs a script, which may build or download binaries."""
        return any(name in self.table("scripts") for name in INSTALL_SCRIPTS)

    @property
    def oldest_node(self) -> str | None:
        """The lowest version in the range `engines.node`. None if the range has no lower bound."""
        bounds = [_lower_bound(each) for each in text_member(self.table("engines"), "node").split("||")]
        return min(filter(None, bounds), key=version_key) if all(bounds) else None

    def table(self, key: str) -> dict[str, Any]:
        """A member that should be an object."""
        value = self.members.get(key)
        return value if isinstance(value, dict) else {}

    def _filter(self, key: str) -> Filter:
        value = self.members.get(key)
        values = value if isinstance(value, list) else [value]
        words = tuple(printable(word) for word in values if isinstance(word, str) and word)
        return Filter(() if words == ("any",) else words)


def find_package_json(entries: Iterable[Entry]) -> PackageJson | None:
    """The `package.json` among a package's files. None if it is absent or cannot be read."""
    content = next((entry.blob.content for entry in entries if entry.path == PACKAGE_JSON), b"")
    try:
        return PackageJson(content)
    except ValueError:
        return None


def _lower_bound(comparators: str) -> str | None:
    """The lower bound of a range without `||`, such as `>=18.17 <21` or `16 - 20`, without trailing zeros."""
    bounds = []
    for operator, version in _COMPARATOR.findall(comparators.partition(" - ")[0]):
        numbers = list(version_key(version))
        if operator == ">":
            numbers[-1] += 1
        while numbers and numbers[-1] == 0:
            numbers.pop()
        if numbers and not operator.startswith("<"):
            bounds.append(numbers)
    return ".".join(map(str, max(bounds))) if bounds else None
