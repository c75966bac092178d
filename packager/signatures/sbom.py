"""A reproducible CycloneDX bill of materials (SBOM) for one package."""

import json
import uuid
from collections.abc import Iterator, Sequence
from typing import Any

from cyclonedx.model import HashAlgorithm, HashType, Property
from cyclonedx.model.bom import Bom
from cyclonedx.model.component import Component, ComponentScope, ComponentType
from cyclonedx.output.json import JsonV1Dot6
from packageurl import PackageURL

from packager.binaries.facts import Binary
from packager.core.file_names import file_name, is_symbols, library_name
from packager.core.platforms import Platform
from packager.linking.outside import outside_dependencies
from packager.model.entry import Entry
from packager.model.plan import Plan

_TOOL = "native-packager"


def make_sbom(plan: Plan, purl_type: str | None, version: str | None, sha256: str | None) -> bytes:
    """Make the SBOM of a planned package.

    `version` is used if the package has no coordinates. `sha256` is the package's digest, or None for an SBOM that goes
    inside the package.
    """
    entries = {entry.path: entry for entry in plan.tree.entries if _code_binaries(entry) and not is_symbols(entry.path)}
    shipped = {path: _binary_component(entry) for path, entry in entries.items()}
    external = {
        (platform, _lookup_name(name, platform)): _outside_component(name, platform)
        for platform, names in outside_dependencies(plan.tree).items()
        for name in sorted(names)
    }
    package = _package_component(plan, purl_type, version, sha256)
    bom = Bom(components=[*shipped.values(), *external.values()])
    bom.metadata.component = package
    bom.metadata.tools.components.add(Component(name=_TOOL, type=ComponentType.APPLICATION, bom_ref="pkg"))
    bom.register_dependency(package, [*shipped.values(), *external.values()])

    providers = {key: [component] for key, component in external.items()}
    for path, entry in entries.items():
        for key in _provided_names(entry):
            providers.setdefault(key, []).append(shipped[path])
    for path, entry in entries.items():
        needs = (
            (each.platform, _lookup_name(need.name, each.platform))
            for each in _code_binaries(entry)
            for need in each.needs
        )
        found = [provider for need in needs for provider in providers.get(need, [])]
        bom.register_dependency(shipped[path], [provider for provider in found if provider is not shipped[path]])
    return _encode(json.loads(JsonV1Dot6(bom).output_as_string()))


def with_digest(content: bytes, sha256: str) -> bytes:
    """Update the package's digest in an SBOM, after signing has changed the package."""
    document = json.loads(content)
    document["metadata"]["component"]["hashes"] = [{"alg": "SHA-256", "content": sha256}]
    return _encode(document)


def is_made_by_pkg(content: bytes) -> bool:
    try:
        return any(each["name"] == _TOOL for each in json.loads(content)["metadata"]["tools"]["components"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return False


def _encode(document: dict[str, Any]) -> bytes:
    """Serialise reproducibly: drop the timestamp, and derive the serial number from the content."""
    document["metadata"].pop("timestamp", None)
    document.pop("serialNumber", None)
    document["serialNumber"] = uuid.uuid5(uuid.NAMESPACE_OID, json.dumps(document, sort_keys=True)).urn
    return (json.dumps(document, indent=2, sort_keys=True) + "\n").encode()


def _package_component(plan: Plan, purl_type: str | None, version: str | None, sha256: str | None) -> Component:
    coordinates, purl = plan.coordinates, None
    if coordinates and purl_type:
        known = {"classifier": coordinates.classifier, "type": coordinates.type}
        qualifiers = {name: value for name, value in known.items() if value}
        purl = PackageURL(purl_type, coordinates.group, coordinates.name, coordinates.version, qualifiers)
    return Component(
        bom_ref="package",
        group=coordinates.group if coordinates else None,
        name=coordinates.name if coordinates else plan.name,
        version=coordinates.version if coordinates else version,
        purl=purl,
        hashes=[HashType(alg=HashAlgorithm.SHA_256, content=sha256)] if sha256 else [],
        properties=_properties(file=[plan.name], platform=[str(platform) for platform in plan.platforms]),
    )


def _binary_component(entry: Entry) -> Component:
    code = _code_binaries(entry)
    gpu = [binary.cuda for binary in code if binary.cuda]
    return Component(
        bom_ref=f"file:{entry.path}",
        type=ComponentType.APPLICATION if code[0].role == "executable" else ComponentType.LIBRARY,
        name=file_name(entry.path),
        version=_version(entry.path, code[0]),
        hashes=[HashType(alg=HashAlgorithm.SHA_256, content=entry.blob.sha256)],
        properties=_properties(
            path=[entry.path],
            platform=[str(platform) for platform in entry.blob.platforms],
            needs=[need.name for binary in code for need in binary.needs],
            glibc=[binary.glibc for binary in code if binary.glibc],
            macos=[binary.macos for binary in code if binary.macos],
            cuda=[target for each in gpu for target in each.targets],
        ),
    )


def _outside_component(name: str, platform: Platform) -> Component:
    return Component(
        bom_ref=f"external:{platform}/{name}",
        name=name,
        scope=ComponentScope.REQUIRED,
        description="Not in the package: users must bring it.",
        properties=_properties(platform=[str(platform)], external=["true"]),
    )


def _properties(**values: Sequence[str]) -> list[Property]:
    return [Property(name=f"native-packager:{name}", value=value) for name, each in values.items() for value in each]


def _code_binaries(entry: Entry) -> list[Binary]:
    return [binary for binary in entry.blob.binaries if binary.is_native or binary.role == "managed"]


def _version(path: str, binary: Binary) -> str | None:
    """A binary's version: from its headers, else its file name, else its `VERS_1.2.3` symbols, else its SONAME."""
    if binary.version and binary.version.strip("0."):
        return binary.version
    in_name, in_soname = (
        found.version if (found := library_name(name)) else "" for name in (path, binary.soname or "")
    )
    symbols = [name.removeprefix("VERS_") for name in binary.defined_versions if name.startswith("VERS_")]
    return in_name or (symbols[0] if len(symbols) == 1 else "") or in_soname or None


def _provided_names(entry: Entry) -> Iterator[tuple[Platform, str]]:
    for binary in _code_binaries(entry):
        for name in {_lookup_name(name, binary.platform) for name in (entry.path, binary.soname) if name}:
            yield binary.platform, name


def _lookup_name(name: str, platform: Platform) -> str:
    return file_name(name).lower() if platform.os == "win" else file_name(name)
