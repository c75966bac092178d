"""Read a file's content from disk or from inside an archive, in pieces of bounded size."""

import io
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, cast

from zlib_ng import zlib_ng

from packager.core.errors import PkgError
from packager.model.blob import Blob
from packager.model.storage import Extent

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

PIECE_SIZE = 512 * 1024
_DEFLATED_PIECE_SIZE = 128 * 1024
_READ_BYTES = os.O_RDONLY | getattr(os, "O_BINARY", 0)
RAW_DEFLATE = -15
InflateError = cast("type[Exception]", zlib_ng.error)  # The type stub wrongly declares this class as an instance.


class CorruptError(Exception):
    """An entry's data does not match what its archive declares. The message says how."""


def pieces(blob: Blob) -> Iterator[bytes]:
    """The uncompressed content of a scanned file. Raises `PkgError` if the file has changed since the scan."""
    if blob.extent is None:
        yield blob.content
    elif not blob.extent.deflated:
        yield from unchanged(blob.extent, blob.origin)
    else:
        try:
            yield from inflate(unchanged(blob.extent, blob.origin), blob.size)
        except CorruptError as error:
            raise changed(blob.origin) from error


def extract(blob: Blob, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    with destination.open("wb") as file:
        file.writelines(pieces(blob))


def unchanged(extent: Extent, origin: str) -> Iterator[bytes]:
    """Like `raw_pieces`, but raises `PkgError` at the end if the CRC differs from the one recorded by the scan."""
    crc = 0
    try:
        for piece in raw_pieces(extent):
            crc = zlib_ng.crc32(piece, crc)
            yield piece
    except CorruptError as error:
        raise changed(origin) from error
    if crc != extent.crc:
        raise changed(origin)


def changed(origin: str) -> PkgError:
    return PkgError(f"{origin} changed while it was being read", hint="let whatever writes it finish, then run again")


def raw_pieces(extent: Extent, modified: float | None = None) -> Iterator[bytes]:
    """The bytes of an extent as they are stored, without inflating them or checking their CRC.

    Pass `modified` only if the extent is a whole file. If the file has another modification time or length once it has
    been read, this raises `CorruptError`.
    """
    most = _DEFLATED_PIECE_SIZE if extent.deflated else PIECE_SIZE
    # Use a bare descriptor: creating a file object takes longer than reading a small file.
    descriptor = os.open(extent.file, _READ_BYTES)
    try:
        if extent.offset:
            os.lseek(descriptor, extent.offset, os.SEEK_SET)
        left = extent.length
        while left:
            if not (piece := os.read(descriptor, min(left, most))):
                raise CorruptError("it is cut short")
            left -= len(piece)
            yield piece
        if modified is not None:
            status = os.fstat(descriptor)
            if (status.st_mtime, status.st_size) != (modified, extent.length):
                raise CorruptError("it has changed")
    finally:
        os.close(descriptor)


def inflate(deflated: Iterable[bytes], size: int) -> Iterator[bytes]:
    """Inflate a stream that must give exactly `size` bytes, and stop as soon as it gives more."""
    inflater = zlib_ng.decompressobj(RAW_DEFLATE)
    left = size
    try:
        for data in deflated:
            while piece := inflater.decompress(data, PIECE_SIZE):
                if (left := left - len(piece)) < 0:
                    raise CorruptError("it is larger than its archive says")
                yield piece
                data = b"" if inflater.eof else inflater.unconsumed_tail
            if inflater.unused_data:
                raise CorruptError("other bytes follow its compressed data")
    except InflateError as error:
        raise CorruptError(f"its compressed data is garbled ({error})") from error
    if left or not inflater.eof:
        raise CorruptError("it is cut short")


def first_bytes(extent: Extent, size: int, most: int) -> bytes:
    """Up to `most` bytes from the start of a file whose uncompressed size is `size`. Raises `CorruptError`."""
    if not extent.deflated:
        return b"".join(raw_pieces(Extent(extent.file, extent.offset, min(extent.length, most))))
    with open_stream(extent, size) as stream:
        return stream.read(most)


def open_stream(extent: Extent, size: int) -> BinaryIO:
    """Open an extent's uncompressed content as a stream that cannot seek. Reading may raise `CorruptError`."""
    return io.BufferedReader(_Stream(inflate(raw_pieces(extent), size) if extent.deflated else raw_pieces(extent)))


class _Stream(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = pieces
        self._left = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view, left = memoryview(buffer), self._left or memoryview(next(self._pieces, b""))
        size = min(len(view), len(left))
        view[:size], self._left = left[:size], left[size:]
        return size

    def close(self) -> None:
        self._pieces = iter(())  # Dropping the generator closes the file that it reads.
        super().close()


def open_extent(extent: Extent) -> BinaryIO:
    """Open an uncompressed extent as a seekable file."""
    return io.BufferedReader(_Window(extent))


class _Window(io.RawIOBase):
    def __init__(self, extent: Extent) -> None:
        self._extent = extent
        self._file = io.FileIO(extent.file)
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._extent.length}[whence]
        if position < 0:
            raise OSError("negative seek position")
        self._position = position
        return position

    def readinto(self, buffer: "WriteableBuffer") -> int:
        if (left := self._extent.length - self._position) <= 0:
            return 0
        self._file.seek(self._extent.offset + self._position)
        read = self._file.readinto(memoryview(buffer)[:left]) or 0
        self._position += read
        return read

    def close(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()
        super().close()
