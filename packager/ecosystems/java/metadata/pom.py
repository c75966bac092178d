"""Maven's POM: read its coordinates, or change them and nothing else."""

from dataclasses import dataclass
from xml.parsers import expat

from packager.core.errors import PkgError
from packager.model.blob import Blob
from packager.model.manifest import Coordinates


@dataclass(frozen=True, slots=True)
class _Element:
    text: str
    start: int
    end: int
    """Its text lies between these bytes."""


def read_coordinates(blob: Blob) -> Coordinates:
    """The group, artifact and version, inherited from the parent or taken from a property where the POM says so."""
    elements = _elements(blob)

    def value(name: str) -> str:
        found = elements.get(name) or elements.get(f"parent/{name}")
        text = found.text if found else ""
        defined = elements.get(f"properties/{text[2:-1]}") if text.startswith("${") else None
        return defined.text if defined else text

    if not (value("groupId") and "artifactId" in elements and value("artifactId") and value("version")):
        raise PkgError(f"{blob.origin} lacks a groupId, an artifactId or a version")
    return Coordinates(value("artifactId"), value("version"), value("groupId"))


def with_coordinates(blob: Blob, name: str, version: str) -> bytes:
    """The POM with another artifact and version. Both are plain names, which need no escaping."""
    elements = _elements(blob)
    content = blob.content
    if not (artifact := elements.get("artifactId")) or b"\0" in content:
        raise PkgError(f"{blob.origin} cannot be renamed: it is not UTF-8, or has no artifactId")
    edits = [(artifact.start, artifact.end, name)]
    if own := elements.get("version"):
        edits.append((own.start, own.end, version))
    else:
        after = content.index(b">", artifact.end) + 1
        edits.append((after, after, f"<version>{version}</version>"))
    for start, end, text in sorted(edits, reverse=True):
        content = content[:start] + text.encode() + content[end:]
    # The edits miss in an element such as `<version/>`, or one with `>` in an attribute.
    written = {path: element.text for path, element in _elements(Blob.of(content, f"{blob.origin}, renamed,")).items()}
    if (written.get("artifactId"), written.get("version")) != (name, version):
        raise PkgError(f"{blob.origin} cannot be renamed", hint="write its artifactId and version as plain text")
    return content


def _elements(blob: Blob) -> dict[str, _Element]:
    """The elements up to two levels below the root, by path."""
    content = blob.content
    lead = len(content) - len(content.lstrip())  # Maven forgives blank lines before the declaration.
    parser = expat.ParserCreate()
    opened: list[tuple[str, int, list[str]]] = []
    elements: dict[str, _Element] = {}

    def start(name: str, attributes: object) -> None:
        opened.append((name, content.find(b">", lead + parser.CurrentByteIndex) + 1, []))

    def end(name: str) -> None:
        if len(opened) <= 3:
            path = "/".join(name for name, _, _ in opened[1:])
            elements[path] = _Element("".join(opened[-1][2]).strip(), opened[-1][1], lead + parser.CurrentByteIndex)
        opened.pop()

    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = lambda text: opened[-1][2].append(text)
    parser.UseForeignDTD(True)  # Maven also knows HTML's entities, such as `&oslash;` in a developer's name.
    try:
        parser.Parse(content[lead:], True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise PkgError(f"{blob.origin} is not valid XML", details=[str(error)]) from error
    return elements
