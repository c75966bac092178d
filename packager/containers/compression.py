"""Decompress a gzip, zstd, xz or bzip2 file as a stream."""

import bz2
import lzma
from collections.abc import Callable
from typing import Any, BinaryIO

import zstandard
from zlib_ng import gzip_ng

from packager.containers.content import InflateError
from packager.containers.file_formats import BZIP2, GZIP, XZ, ZSTD
from packager.model.file_format import FileFormat

_LARGEST_ZSTD_WINDOW = 2**31  # That of `zstd --long=31`. The library's default refuses anything over `--long=27`.


def _open_zstd(file: BinaryIO) -> Any:
    decompressor = zstandard.ZstdDecompressor(max_window_size=_LARGEST_ZSTD_WINDOW)
    return decompressor.stream_reader(file, read_across_frames=True)


DECOMPRESSORS: dict[FileFormat | None, Callable[[BinaryIO], Any]] = {
    GZIP: gzip_ng.open,
    ZSTD: _open_zstd,
    XZ: lzma.open,
    BZIP2: bz2.open,
}
BAD_STREAM = (EOFError, InflateError, lzma.LZMAError, zstandard.ZstdError, OSError)
"""What the decompressors raise for damaged data. An `OSError` that has an `errno` comes from the disk instead."""
