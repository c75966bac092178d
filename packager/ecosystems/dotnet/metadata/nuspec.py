"""Read a nuspec, the XML file at the top of a NuGet package that describes it."""

import re
from xml.etree import ElementTree

from packager.model.manifest import Coordinates

SIGNATURE_PATH = ".signature.p7s"
NUSPEC_PATH = re.compile(r"[^/]+\.nuspec", re.IGNORECASE)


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
    def dependencies(self) -> list[str]:
        """The ids of the packages that this one depends on, for any target framework."""
        return [name for each in self._root.iterfind("{*}metadata//{*}dependency") if (name := each.get("id"))]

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
