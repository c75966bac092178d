"""Files that no `release.json` describes. What they are is read from their names, a POM or a nuspec."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from packager.containers.inputs import expand
from packager.core.errors import PkgError
from packager.core.limits import METADATA_SIZE
from packager.core.markdown import is_one_line
from packager.core.platforms import named_in
from packager.core.sidecars import SBOM_SUFFIX, signed_name
from packager.ecosystems.java.metadata.pom import read_coordinates
from packager.model.blob import Blob
from packager.model.manifest import CHECKSUMS, Coordinates, require_file_name
from packager.publish.asset import Asset, AssetKind
from packager.publish.zip_members import nuspec_coordinates
from packager.sign.digests import hash_files

log = logging.getLogger(__name__)

_KINDS: dict[str, AssetKind] = {
    "-sources.jar": "sources",
    "-javadoc.jar": "javadoc",
    ".jar": "jar",
    ".pom": "pom",
    ".whl": "wheel",
    ".nupkg": "nupkg",
    SBOM_SUFFIX: "sbom",
}


def loose_assets(patterns: Sequence[str]) -> list[Asset]:
    paths = expand(*patterns)
    if others := [str(path) for path in paths if not path.is_file()]:
        hint = "pack a folder with `pkg archive`; name an output folder with --from"
        raise PkgError("only files can be published", details=[f"{path} is not a file" for path in others], hint=hint)
    for path in paths:
        require_file_name(path.name, "the release would have")
        if not is_one_line(path.name) or path.name[-1].isspace():
            raise PkgError(f"the name {path.name!a} is not printable Unicode text", hint="rename the file")
    assets = [
        Asset(name=path.name, kind=_kind(path.name), size=path.stat().st_size, sha256=sha256, source=path)
        for path, sha256 in zip(paths, hash_files(paths), strict=True)
    ]
    if any(asset.name == CHECKSUMS for asset in assets):
        log.info("%s is written anew, to list exactly what is published", CHECKSUMS)
    names = {asset.name for asset in assets}
    poms = [_pom_coordinates(path) for path in paths if _kind(path.name) == "pom"]
    return [_identified(asset, path, names, poms) for asset, path in zip(assets, paths, strict=True)]


def _kind(name: str) -> AssetKind:
    return next((kind for ending, kind in _KINDS.items() if name.lower().endswith(ending)), "file")


def _identified(asset: Asset, path: Path, names: set[str], poms: Sequence[Coordinates]) -> Asset:
    if (subject := signed_name(asset.name)) in names:
        return replace(asset, kind="signature", subject=subject)
    match asset.kind:
        case "wheel":
            name, *rest = path.stem.split("-")
            coordinates = Coordinates(name, rest[0]) if rest else None
        case "nupkg":
            coordinates = nuspec_coordinates(asset)
        case "pom":
            coordinates = _pom_coordinates(path)
        case "jar" | "sources" | "javadoc":
            coordinates = _jar_coordinates(path.stem, poms)
        case _:
            coordinates = None
    return replace(asset, coordinates=coordinates, platforms=tuple(map(str, named_in(asset.name))))


def _pom_coordinates(path: Path) -> Coordinates:
    with path.open("rb") as file:
        return read_coordinates(Blob.of(file.read(METADATA_SIZE), str(path)))


def _jar_coordinates(stem: str, poms: Sequence[Coordinates]) -> Coordinates | None:
    """Those of the POM that the JAR is named after."""
    for pom in sorted(poms, key=lambda pom: -len(pom.name + pom.version)):
        if f"{stem}-".startswith(prefix := f"{pom.name}-{pom.version}-"):
            return Coordinates(pom.name, pom.version, pom.group, stem[len(prefix) :] or None)
    return None
