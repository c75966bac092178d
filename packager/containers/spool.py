"""Scratch space for the content of archives that cannot be read in place."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Self

from zlib_ng import zlib_ng

from packager.containers.content import PIECE_SIZE
from packager.model.storage import Extent


class Spool:
    """A scratch file that entries are appended to. They can be read after `flush`, or once the `with` block ends."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self._file = tempfile.NamedTemporaryFile(dir=scratch, delete=False)  # noqa: SIM115

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._file.close()

    def add(self, pieces: Iterable[bytes]) -> Extent:
        start = self._file.tell()
        self._file.writelines(pieces)
        return Extent(self._file.name, start, self._file.tell() - start)

    def add_deflated(self, data: bytes | bytearray) -> Extent:
        start = self._file.tell()
        return Extent(self._file.name, start, self._file.write(data), deflated=True, crc=zlib_ng.crc32(data))

    def add_stream(self, stream: IO[bytes]) -> Extent:
        return self.add(iter(lambda: stream.read(PIECE_SIZE), b""))

    def flush(self) -> None:
        """Make what was added readable before the block ends."""
        self._file.flush()
