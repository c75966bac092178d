"""The XML parts that make a zip a NuGet package: the nuspec, and those of the Open Packaging Conventions."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from packager.core.errors import UsageError
from packager.core.file_names import file_name
from packager.model.entry import Entry

_NUGET = "http://schemas.microsoft.com/packaging/2010/07"
_NUSPEC = "http://schemas.microsoft.com/packaging/2013/05/nuspec.xsd"
_OPC = "http://schemas.openxmlformats.org/package/2006"
_CONTENT_TYPES = {
    "rels": "application/vnd.openxmlformats-package.relationships+xml",
    "psmdcp": "application/vnd.openxmlformats-package.core-properties+xml",
}
ANY_CONTENT = "application/octet"
# What `dotnet pack` writes beside a licence file, for clients that are too old to show one.
_LICENCE_URL = "https://aka.ms/deprecateLicenseUrl"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True, slots=True, kw_only=True)
class NuspecFields:
    id: str
    version: str
    authors: str
    description: str
    project_url: str | None = None
    dependencies: tuple[str, ...] = ()
    """The ids of the packages that it depends on, each pinned to this package's version."""

    def __post_init__(self) -> None:
        if _NOT_XML.search(self.authors + self.description + (self.project_url or "")):
            raise UsageError("the description, authors or project URL hold a character that XML cannot store")
        if self.project_url and not re.fullmatch(r"https?://[^\s/]+\S*", self.project_url, re.IGNORECASE):
            raise UsageError(f"`{self.project_url}` is not a web address", hint="start it with https://")


def package_parts(nuspec: NuspecFields, paths: Sequence[str]) -> list[Entry]:
    """The parts for a package that holds `paths`, which are already percent-encoded."""
    manifest = f"{nuspec.id}.nuspec"
    properties = core_properties_path(nuspec.id, nuspec.version)
    parts = {
        "_rels/.rels": _relationships(manifest, properties),
        manifest: _manifest(nuspec, paths),
        properties: _core_properties(nuspec),
    }
    parts["[Content_Types].xml"] = _content_types([*parts, *paths])
    return [xml_entry(path, root) for path, root in parts.items()]


def core_properties_path(package: str, version: str) -> str:
    name = hashlib.sha256(f"{package} {version}".encode()).hexdigest()[:32]
    return f"package/services/metadata/core-properties/{name}.psmdcp"


def xml_entry(path: str, root: Element) -> Entry:
    indent(root)
    return Entry.made(path, f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n')


def add_text(parent: Element, tag: str, text: str | None, **attributes: str) -> None:
    if text:
        SubElement(parent, tag, attributes).text = text


def _manifest(nuspec: NuspecFields, paths: Sequence[str]) -> Element:
    def find(pattern: str) -> str | None:
        return min((path for path in paths if re.fullmatch(pattern, path, re.IGNORECASE)), default=None)

    root = Element("package", xmlns=_NUSPEC)
    metadata = SubElement(root, "metadata")
    for tag in ("id", "version", "authors", "description"):
        add_text(metadata, tag, getattr(nuspec, tag))
    if licence := find(r"(?:licen[cs]e|copying)(?:\.txt|\.md)?"):
        add_text(metadata, "license", licence, type="file")
        add_text(metadata, "licenseUrl", _LICENCE_URL)
    add_text(metadata, "icon", find(r"icon\.(?:png|jpe?g)"))
    add_text(metadata, "readme", find(r"readme\.md"))
    add_text(metadata, "projectUrl", nuspec.project_url)
    if nuspec.dependencies:
        group = SubElement(SubElement(metadata, "dependencies"), "group")
        for package in nuspec.dependencies:
            SubElement(group, "dependency", id=package, version=f"[{nuspec.version}]", include="All")
    return root


def _relationships(manifest: str, properties: str) -> Element:
    root = Element("Relationships", xmlns=f"{_OPC}/relationships")
    SubElement(root, "Relationship", Type=f"{_NUGET}/manifest", Target=f"/{manifest}", Id="Manifest")
    kind = f"{_OPC}/relationships/metadata/core-properties"
    SubElement(root, "Relationship", Type=kind, Target=f"/{properties}", Id="Properties")
    return root


def _core_properties(nuspec: NuspecFields) -> Element:
    namespaces = {"xmlns": f"{_OPC}/metadata/core-properties", "xmlns:dc": "http://purl.org/dc/elements/1.1/"}
    root = Element("coreProperties", namespaces)
    add_text(root, "dc:creator", nuspec.authors)
    add_text(root, "dc:description", nuspec.description)
    add_text(root, "dc:identifier", nuspec.id)
    add_text(root, "version", nuspec.version)
    return root


def _content_types(paths: Sequence[str]) -> Element:
    root = Element("Types", xmlns=f"{_OPC}/content-types")
    extensions = {path: path.rpartition(".")[2].lower() if "." in file_name(path) else "" for path in paths}
    for extension in sorted(set(extensions.values()) - {""}):
        SubElement(root, "Default", Extension=extension, ContentType=_CONTENT_TYPES.get(extension, ANY_CONTENT))
    for path in sorted(path for path, extension in extensions.items() if not extension):
        SubElement(root, "Override", PartName=f"/{path}", ContentType=ANY_CONTENT)
    return root
