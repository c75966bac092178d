"""Read a Maven POM, or change its coordinates and leave every other byte as it is."""

from collections.abc import Mapping
from xml.parsers import expat

import msgspec

from packager.core.errors import PkgError
from packager.model.blob import Blob
from packager.model.manifest import Coordinates

_REFERENCES = ("dependency", "parent")
_DEEPEST_PATH = 3
"""The depth of `licenses/license/name`. Deeper elements are not kept, since their paths could exhaust memory."""


class _Element(msgspec.Struct, frozen=True):
    text: str
    start: int
    end: int
    """`start` and `end` are the offsets of its content in the file."""
    has_text_inside: bool
    """It has text, or an element inside it has."""


class Pom:
    """Elements are named by their path below `<project>`, such as `scm/url`. Raises `PkgError` if it is not XML."""

    def __init__(self, content: bytes, origin: str) -> None:
        self._content = content
        self._origin = origin
        self._elements: dict[str, _Element] = {}
        self.dependencies: list[str] = []
        """The `artifactId` of every `<dependency>`."""
        self._references: list[dict[str, _Element]] = []
        """The children of every `<dependency>` and of `<parent>`, by their names."""
        self._parse()

    def text(self, path: str) -> str:
        """An element's own text; that of the last, if there are several. Empty if there is none."""
        return self._elements[path].text if path in self._elements else ""

    def has(self, path: str) -> bool:
        """Whether there is such an element, with text in it or in an element inside it."""
        return path in self._elements and self._elements[path].has_text_inside

    def coordinates(self) -> Coordinates:
        """The group, artifact and version, inherited from the parent or taken from a property where the POM says so."""

        def value(name: str) -> str:
            text = self.text(name if name in self._elements else f"parent/{name}")
            defined = self._elements.get(f"properties/{text[2:-1]}") if text.startswith("${") else None
            return defined.text if defined else text

        if not (value("groupId") and "artifactId" in self._elements and value("artifactId") and value("version")):
            raise PkgError(f"{self._origin} lacks a groupId, an artifactId or a version")
        return Coordinates(value("artifactId"), value("version"), value("groupId"))

    def renamed(self, name: str, version: str) -> bytes:
        """The POM with another artifact and version. Both are plain names, which need no escaping."""
        content = self._content
        if not (artifact := self._elements.get("artifactId")) or b"\0" in content:
            raise PkgError(f"{self._origin} cannot be renamed: it is not UTF-8, or has no artifactId")
        edits = [(artifact.start, artifact.end, name)]
        if own := self._elements.get("version"):
            edits.append((own.start, own.end, version))
        else:
            after = content.index(b">", artifact.end) + 1
            edits.append((after, after, f"<version>{version}</version>"))
        for start, end, text in sorted(edits, reverse=True):
            content = content[:start] + text.encode() + content[end:]
        # The offsets are wrong for an element such as `<version/>`, or one with `>` in an attribute.
        written = Pom(content, f"{self._origin}, renamed,")
        if (written.text("artifactId"), written.text("version")) != (name, version):
            raise PkgError(f"{self._origin} cannot be renamed", hint="write its artifactId and version as plain text")
        return content

    def with_packaging(self, packaging: str) -> bytes:
        """The POM with this `<packaging>`, which is a plain word."""
        content, element = self._content, f"<packaging>{packaging}</packaging>".encode()
        if self.text("packaging") == packaging:
            return content
        if own := self._elements.get("packaging"):
            content = content[: own.start] + packaging.encode() + content[own.end :]
        elif b"\0" not in content and (before := self._elements.get("version") or self._elements.get("artifactId")):
            after = content.index(b">", before.end) + 1
            content = content[:after] + element + content[after:]
        if b"\0" in content or Pom(content, self._origin).text("packaging") != packaging:
            hint = f"save it as UTF-8, or write {element.decode()} into it"
            raise PkgError(f"{self._origin} cannot be given the packaging {packaging}", hint=hint)
        return content

    def with_dependency_versions(self, versions: Mapping[Coordinates, str]) -> bytes:
        """The POM with another version for each dependency or parent that has one of these coordinates."""
        content = self._content
        for children in reversed(self._references):
            group, name, version = (self._resolve(children.get(each)) for each in ("groupId", "artifactId", "version"))
            exact = version.removeprefix("[").removesuffix("]")
            new = versions.get(Coordinates(name, exact, group))
            if new and new != exact and (element := children.get("version")):
                content = content[: element.start] + version.replace(exact, new).encode() + content[element.end :]
        return content

    def _resolve(self, element: _Element | None) -> str:
        """An element's text, or the value of the property or the project's group that it refers to."""
        text = element.text if element else ""
        if text == "${project.groupId}":
            return self.text("groupId") or self.text("parent/groupId")
        return (text.startswith("${") and self.text(f"properties/{text[2:-1]}")) or text

    def _parse(self) -> None:
        content = self._content
        lead = len(content) - len(content.lstrip())  # Maven accepts blank lines before the XML declaration.
        parser = expat.ParserCreate()
        opened: list[tuple[str, int, list[str]]] = []
        last_text = -1

        def start(name: str, attributes: object) -> None:
            opened.append((name, content.find(b">", lead + parser.CurrentByteIndex) + 1, []))
            if name in _REFERENCES:
                self._references.append({})

        def characters(text: str) -> None:
            nonlocal last_text
            opened[-1][2].append(text)
            if text.strip():
                last_text = lead + parser.CurrentByteIndex

        def end(name: str) -> None:
            _, offset, pieces = opened[-1]
            text = "".join(pieces).strip()
            if len(opened) <= _DEEPEST_PATH + 1:
                path = "/".join(name for name, _, _ in opened[1:])
                has_text = last_text >= offset or self.has(path)
                self._elements[path] = _Element(text, offset, lead + parser.CurrentByteIndex, has_text)
            opened.pop()
            if opened and opened[-1][0] in _REFERENCES:
                self._references[-1][name] = _Element(text, offset, lead + parser.CurrentByteIndex, bool(text))
            if name == "artifactId" and text and opened and opened[-1][0] == "dependency":
                self.dependencies.append(text)

        parser.StartElementHandler = start
        parser.EndElementHandler = end
        parser.CharacterDataHandler = characters
        parser.UseForeignDTD(True)  # Maven also knows HTML's entities, such as `&oslash;` in a developer's name.
        try:
            parser.Parse(content[lead:], True)
        except (expat.ExpatError, LookupError, ValueError) as error:
            raise PkgError(f"{self._origin} is not valid XML", details=[str(error)]) from error


def read_coordinates(blob: Blob) -> Coordinates:
    return Pom(blob.content, blob.origin).coordinates()


def with_coordinates(blob: Blob, name: str, version: str) -> bytes:
    return Pom(blob.content, blob.origin).renamed(name, version)
