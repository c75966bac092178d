"""Cut a file into the parts of an upload. A part is a range of the file, so memory does not grow with its size."""

import base64
import hashlib
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from packager.publish.asset import Asset

PART_SIZE = 8 * 2**20
"""The smallest that is used. A file of up to this size is sent whole."""
_MOST_PARTS = 10_000


class Part(NamedTuple):
    number: int
    content: Asset
    md5: bytes

    @property
    def content_md5(self) -> str:
        """For the header. The server compares it, so it stores only the bytes that were hashed."""
        return base64.b64encode(self.md5).decode()


def choose_part_size(file_size: int, smallest: int = PART_SIZE) -> int:
    """The smallest multiple of `smallest` with which the file has no more parts than S3 allows."""
    return smallest * math.ceil(file_size / (smallest * _MOST_PARTS))


def hash_parts(asset: Asset, part_size: int) -> Iterator[Part]:
    """Read each part to hash it. Raises in place of the last one if the file is not the one that was hashed before."""
    sha256 = hashlib.sha256()
    for number, start in enumerate(range(0, max(asset.size, 1), part_size), start=1):
        content = replace(asset, offset=asset.offset + start, size=min(part_size, asset.size - start))
        md5 = hashlib.md5(usedforsecurity=False)
        for piece in content.pieces():
            sha256.update(piece)
            md5.update(piece)
        if start + content.size == asset.size:
            asset.require_unchanged(sha256.hexdigest())
        yield Part(number, content, md5.digest())
