"""The XML parts that make a zip a NuGet package: the nuspec, and those of the Open Packaging Conventions."""

import hashlib
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from packager.core.file_names import file_name
from packager.ecosystems.dotnet.nuspec_builder import NuspecBuilder, with_comment
from packager.model.entry import Entry

_NUGET = "http://schemas.microsoft.com/packaging/2010/07"
_OPC = "http://schemas.openxmlformats.org/package/2006"
_CONTENT_TYPES = {
    "rels": "application/vnd.openxmlformats-package.relationships+xml",
    "psmdcp": "application/vnd.openxmlformats-package.core-properties+xml",
}
ANY_CONTENT = "application/octet"
_CORE_PROPERTIES = {
    "dc:creator": "authors",
    "dc:description": "description",
    "dc:identifier": "id",
    "version": "version",
}


def package_parts(nuspec: NuspecBuilder, paths: Sequence[str]) -> list[Entry]:
    """The parts for a package that holds `paths`, which are already percent-encoded."""
    manifest = f"{nuspec.text('id')}.nuspec"
    properties = core_properties_path(nuspec.text("id"), nuspec.text("version"))
    parts = {
        "_rels/.rels": _relationships(manifest, properties),
        manifest: nuspec.to_xml(),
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


def _relationships(manifest: str, properties: str) -> Element:
    root = Element("Relationships", xmlns=f"{_OPC}/relationships")
    SubElement(root, "Relationship", Type=f"{_NUGET}/manifest", Target=f"/{manifest}", Id="Manifest")
    kind = f"{_OPC}/relationships/metadata/core-properties"
    SubElement(root, "Relationship", Type=kind, Target=f"/{properties}", Id="Properties")
    return root


def _core_properties(nuspec: NuspecBuilder) -> Element:
    namespaces = {"xmlns": f"{_OPC}/metadata/core-properties", "xmlns:dc": "http://purl.org/dc/elements/1.1/"}
    root = Element("coreProperties", namespaces)
    for tag, name in _CORE_PROPERTIES.items():
        for field in nuspec.metadata.findall(name)[:1]:
            element = Element(tag, field.attrib)
            element.text = field.text
            root.extend(list(with_comment(element)))
    return root


def _content_types(paths: Sequence[str]) -> Element:
    root = Element("Types", xmlns=f"{_OPC}/content-types")
    extensions = {path: path.rpartition(".")[2].lower() if "." in file_name(path) else "" for path in paths}
    for extension in sorted(set(extensions.values()) - {""}):
        SubElement(root, "Default", Extension=extension, ContentType=_CONTENT_TYPES.get(extension, ANY_CONTENT))
    for path in sorted(path for path, extension in extensions.items() if not extension):
        SubElement(root, "Override", PartName=f"/{path}", ContentType=ANY_CONTENT)
    return root
