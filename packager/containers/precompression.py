"""Deflate files during the scan, so that hashing, inspecting and deflating overlap.

This only fills the writer's cache. A zip has the same bytes without it, and if the rules refuse, the work is lost.
"""

import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from zlib_ng import zlib_ng

from packager.containers.content import CorruptError, raw_pieces
from packager.containers.deflate import deflate_files, deflate_level, deflate_whole
from packager.containers.deflate_cache import DeflateCache
from packager.containers.members import Member
from packager.containers.spool import Spool
from packager.core.progress import Advance
from packager.model.blob import Blob
from packager.model.storage import Extent

_MOST_BYTES = 512 * 2**20
_SHARE_OF_FREE_SPACE = 0.25


class Precompressor:
    """Takes files up to a limit on their total size, which bounds the scratch space and the delay of a refusal."""

    def __init__(self, cache: DeflateCache, scratch: Path, level: int | None, jobs: int) -> None:
        self._cache = cache
        self._scratch = scratch
        self._level = deflate_level(level)
        self._jobs = jobs
        self._room = min(_MOST_BYTES, shutil.disk_usage(scratch).free * _SHARE_OF_FREE_SPACE)
        self._large: dict[str, tuple[Extent, int]] = {}
        """By origin, the deflated data of each large file and the CRC of what was read."""

    def choose(self, large: Iterable[Member]) -> list[Member]:
        """The large files for `add_large`. Files of one size are probably copies, so only one of them is chosen."""
        by_size = {member.size: member for member in large if not member.extent.deflated}
        return [member for member in by_size.values() if self._take_room(member)]

    def add_large(self, member: Member, advance: Advance) -> None:
        """Read and deflate a file, while another thread may scan it. `confirm` then puts it in the cache."""
        crc = 0

        def content() -> Iterator[bytes]:
            nonlocal crc
            for piece in raw_pieces(member.extent):
                crc = zlib_ng.crc32(piece, crc)
                advance(len(piece))
                yield piece

        results = deflate_files([(member.size, content())], self._level, self._jobs)
        try:
            with Spool(self._scratch) as spool:
                extent = spool.add_deflated(result.data for result in results)
        except CorruptError:
            return  # The file has become shorter, which the scan or the writer reports.
        self._large[member.origin] = extent, crc

    def confirm(self, blobs: Iterable[Blob]) -> None:
        """Cache the large files whose scan saw the same content."""
        for blob in blobs:
            extent, crc = self._large.pop(blob.origin, (None, None))
            if extent and crc == blob.crc and self._cache.claim(blob):
                self._cache.add(blob, extent)

    def takes_small_files(self, count: int) -> bool:
        return self._cache.has_room_for(count)

    def add_small(self, member: Member, blob: Blob, content: bytes, spool: Spool) -> None:
        """Deflate a file whose whole content the scan has in memory."""
        if not member.extent.deflated and self._take_room(member) and self._cache.claim(blob):
            self._cache.add(blob, spool.add_deflated([deflate_whole(content, self._level)]))

    def _take_room(self, member: Member) -> bool:
        if not 0 < member.size <= self._room:
            return False
        self._room -= member.size
        return True
