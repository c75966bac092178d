"""A look inside a package, for the description that a registry goes by."""

import hashlib
import re
import zipfile
import zlib

from packager.core.limits import METADATA_SIZE
from packager.publish.asset import Asset

UNREADABLE_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


def read_member(asset: Asset, pattern: str) -> bytes | None:
    """The first file whose whole path matches. None if there is none, or the asset is no sound zip."""
    try:
        with asset.open() as body, zipfile.ZipFile(body) as archive:
            for name in archive.namelist():
                if re.fullmatch(pattern, name):
                    with archive.open(name) as member:
                        return member.read(METADATA_SIZE)
    except UNREADABLE_ZIP:
        return None
    return None


def member_sha256(archive: zipfile.ZipFile, name: str) -> str:
    digest = hashlib.sha256()
    with archive.open(name) as member:
        while piece := member.read(2**20):
            digest.update(piece)
    return digest.hexdigest()
