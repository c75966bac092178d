"""Read files inside an asset that is a gzipped tarball, such as the metadata of an npm package."""

import gzip
import re
import tarfile
import zlib

from packager.core.limits import METADATA_SIZE
from packager.publish.asset import Asset


def read_tar_members(asset: Asset, pattern: str) -> dict[str, bytes]:
    """The content of the files whose paths match, by path. Empty if the tarball is unreadable."""
    found = {}
    try:
        with asset.open() as body, tarfile.open(fileobj=body, mode="r:gz") as archive:
            for member in archive:
                if member.isreg() and re.fullmatch(pattern, member.name) and (file := archive.extractfile(member)):
                    found[member.name] = file.read(min(member.size, METADATA_SIZE))
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValueError):
        return {}
    return found
