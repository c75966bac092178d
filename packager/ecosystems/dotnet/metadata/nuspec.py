"""Read a nuspec, the XML file at the top of a NuGet package that describes it."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from xml.etree import ElementTree

from packager.model.entry import Entry
from packager.model.manifest import Coordinates

SIGNATURE_PATH = ".signature.p7s"
NUSPEC_PATH = re.compile(r"[^/]+\.nuspec", re.IGNORECASE)
FOLLOWS_VERSION = " pkg: the next element names this package's own version. "
"""The text of a comment. `pkg promote` changes a version that came from `{version}`, but none that is merely equal."""


class Dependency(NamedTuple):
    id: str
    range: str
    """As it is written. Empty for any version."""


class Nuspec:
    """Raises `ValueError` if the content is not XML."""

    def __init__(self, content: bytes) -> None:
        try:
            self._root = ElementTree.fromstring(content)
        except (ElementTree.ParseError, LookupError) as error:
            raise ValueError(str(error)) from error

    def field(self, name: str) -> str:
        """The text of an element of `<metadata>`, such as `authors`. Empty if there is none."""
        return self._root.findtext(f"{{*}}metadata/{{*}}{name}", "").strip()

    @property
    def coordinates(self) -> Coordinates | None:
        """None if the id or the version is missing."""
        name, version = self.field("id"), self.field("version")
        return Coordinates(name, version) if name and version else None

    @property
    def has_licence_expression(self) -> bool:
        return self._root.find("{*}metadata/{*}license[@type='expression']") is not None

    @property
    def dependencies(self) -> list[Dependency]:
        """The packages that this one depends on, for any target framework."""
        return _dependencies(self._root.iterfind("{*}metadata//{*}dependency"))

    @property
    def dependency_groups(self) -> dict[str, list[Dependency]]:
        """The dependencies by target framework, as that is written. The key is empty for every other framework."""
        groups: dict[str, list[Dependency]] = {}
        for group in self._root.iterfind("{*}metadata/{*}dependencies/{*}group"):
            groups.setdefault(group.get("targetFramework", ""), []).extend(_dependencies(group))
        return groups or {"": self.dependencies}

    @property
    def copies_content_files(self) -> bool:
        """Whether it has builds copy some of `contentFiles/` to their output."""
        rules = self._root.iterfind("{*}metadata/{*}contentFiles/{*}files")
        return any(each.get("copyToOutput", "").lower() == "true" for each in rules)


def parse_nuspec(content: bytes | None) -> Nuspec | None:
    """None if there is no content, or it is not XML."""
    try:
        return Nuspec(content or b"")
    except ValueError:
        return None


def nuspec_in(entries: Iterable[Entry]) -> Nuspec | None:
    """The nuspec among a package's files. None if there is none that can be read."""
    nuspecs = (parse_nuspec(entry.blob.content) for entry in entries if NUSPEC_PATH.fullmatch(entry.path))
    return next(filter(None, nuspecs), None)


def _dependencies(elements: Iterable[ElementTree.Element]) -> list[Dependency]:
    return [Dependency(name, each.get("version", "").strip()) for each in elements if (name := each.get("id"))]
