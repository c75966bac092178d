"""Read files inside a zipped asset, such as the metadata of a package."""

import re
import zipfile
import zlib

from packager.core.limits import METADATA_SIZE
from packager.publish.asset import Asset, pieces_of, sha256_of

UNREADABLE_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


def read_member(asset: Asset, pattern: str | re.Pattern[str]) -> bytes | None:
    """The content of the member whose path matches. None if none or several match, or the zip is unreadable."""
    try:
        with asset.open() as body, zipfile.ZipFile(body) as archive:
            names = [name for name in archive.namelist() if re.fullmatch(pattern, name)]
            if len(names) == 1:
                with archive.open(names[0]) as member:
                    return member.read(METADATA_SIZE)
    except UNREADABLE_ZIP:
        return None
    return None


def member_sha256(archive: zipfile.ZipFile, name: str) -> str:
    with archive.open(name) as member:
        return sha256_of(pieces_of(member))
