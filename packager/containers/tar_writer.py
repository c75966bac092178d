"""Tarballs: gzip through the parallel deflater, and zstd."""

import stat
import struct
import tarfile
from collections.abc import Iterable, Iterator
from datetime import datetime

from zlib_ng import zlib_ng

from packager.containers.content import pieces
from packager.containers.deflate import deflate_level, deflate_stream
from packager.containers.order import Item, mode_of, name_of
from packager.core.progress import Advance

_GZIP_HEADER = b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"  # No file name, time or OS, so that it is reproducible.
_DEFAULT_ZSTD_LEVEL = 3
_DEFAULT_ZSTD_JOB_SIZE = 2 * 2**20
"""The bytes that a thread compresses at a time. zstd's own 8 MiB would pack 0.2% tighter, but take 40 MiB more."""


def tar_stream(items: Iterable[Item], time: datetime, advance: Advance) -> Iterator[bytes]:
    """The bytes of an uncompressed tarball in which every entry is owned by root."""
    for item in items:
        info = tarfile.TarInfo(name_of(item))
        info.mode = stat.S_IMODE(mode_of(item))
        info.mtime = max(0, int(time.timestamp()))
        if isinstance(item, str):
            info.type = tarfile.DIRTYPE
        elif item.link is not None:
            info.type, info.linkname = tarfile.SYMTYPE, item.link
        else:
            info.size = item.blob.size
        yield info.tobuf(tarfile.PAX_FORMAT, "utf-8")
        if info.size and not isinstance(item, str):
            for piece in pieces(item.blob):
                yield piece
                advance(len(piece))
            yield bytes(-info.size % tarfile.BLOCKSIZE)
    yield bytes(2 * tarfile.BLOCKSIZE)


def gzip_stream(stream: Iterable[bytes], level: int | None, jobs: int) -> Iterator[bytes]:
    crc = size = 0

    def checksummed() -> Iterator[bytes]:
        nonlocal crc, size
        for piece in stream:
            crc, size = zlib_ng.crc32(piece, crc), size + len(piece)
            yield piece

    yield _GZIP_HEADER
    yield from (bytes(each.blocks) for each in deflate_stream(checksummed(), deflate_level(level), jobs))
    yield struct.pack("<2L", crc, size % 2**32)


def zstd_stream(stream: Iterable[bytes], level: int | None, jobs: int) -> Iterator[bytes]:
    import zstandard

    # zstd's output is the same for any number of threads from one up. Only `threads=0` differs.
    parameters = zstandard.ZstdCompressionParameters(
        compression_level=level or _DEFAULT_ZSTD_LEVEL,
        job_size=0 if level else _DEFAULT_ZSTD_JOB_SIZE,
        threads=jobs,
        write_checksum=True,
    )
    frame = zstandard.ZstdCompressor(compression_params=parameters).compressobj()
    yield from map(frame.compress, stream)
    yield frame.flush()
