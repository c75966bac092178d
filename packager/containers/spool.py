"""Scratch space for the content of archives that cannot be read in place."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Self

from zlib_ng import zlib_ng

from packager.containers.content import PIECE_SIZE
from packager.model.storage import Extent

_BUFFER_SIZE = 128 * 1024


class Spool:
    """A scratch file that entries are appended to. They can be read after `flush`, or once the `with` block ends."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self._file = tempfile.NamedTemporaryFile(buffering=_BUFFER_SIZE, dir=scratch, delete=False)  # noqa: SIM115
        self._size = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._file.close()

    def add(self, pieces: Iterable[bytes]) -> Extent:
        start = self._size
        for piece in pieces:
            self._size += self._file.write(piece)
        return Extent(self._file.name, start, self._size - start)

    def add_deflated(self, pieces: Iterable[bytes | bytearray]) -> Extent:
        start, crc = self._size, 0
        for piece in pieces:
            self._size += self._file.write(piece)
            crc = zlib_ng.crc32(piece, crc)
        return Extent(self._file.name, start, self._size - start, deflated=True, crc=crc)

    def add_stream(self, stream: IO[bytes]) -> Extent:
        return self.add(iter(lambda: stream.read(PIECE_SIZE), b""))

    def flush(self) -> None:
        """Make what was added readable before the block ends."""
        self._file.flush()
