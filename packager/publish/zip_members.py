"""A look inside a package, for the description that a registry goes by."""

import re
import zipfile
import zlib
from xml.etree import ElementTree

from packager.core.limits import METADATA_SIZE
from packager.model.manifest import Coordinates
from packager.publish.asset import Asset, pieces_of, sha256_of

UNREADABLE_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


def read_member(asset: Asset, pattern: str) -> bytes | None:
    """The one file whose whole path matches. None if there is none or several, or the asset is no sound zip."""
    try:
        with asset.open() as body, zipfile.ZipFile(body) as archive:
            names = [name for name in archive.namelist() if re.fullmatch(pattern, name)]
            if len(names) == 1:
                with archive.open(names[0]) as member:
                    return member.read(METADATA_SIZE)
    except UNREADABLE_ZIP:
        return None
    return None


def read_nuspec(asset: Asset) -> ElementTree.Element | None:
    """The `metadata` element of a NuGet package's nuspec. None for a file that is no such package."""
    try:
        return ElementTree.fromstring(read_member(asset, r"(?i)[^/]+\.nuspec") or b"").find("{*}metadata")
    except (ElementTree.ParseError, LookupError, ValueError):
        return None


def nuspec_coordinates(asset: Asset) -> Coordinates | None:
    """None for a file that is no NuGet package."""
    if (metadata := read_nuspec(asset)) is None:
        return None
    name, version = (metadata.findtext(f"{{*}}{field}", "").strip() for field in ("id", "version"))
    return Coordinates(name, version) if name and version else None


def member_sha256(archive: zipfile.ZipFile, name: str) -> str:
    with archive.open(name) as member:
        return sha256_of(pieces_of(member))
