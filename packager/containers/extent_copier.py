"""Read the deflated data that a zip takes over from its inputs, from the scan or from earlier entries."""

from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

from zlib_ng import zlib_ng

from packager.containers.content import PIECE_SIZE, changed, unchanged
from packager.containers.deflate import stored_blocks, stored_size
from packager.containers.deflate_cache import Parts
from packager.model.blob import Blob
from packager.model.storage import Extent

_MOST_OPEN_FILES = 16
_BUFFER_SIZE = 32 * 1024


class ExtentCopier:
    """Keeps the files open, since thousands of small extents lie in a few, and opening one takes longer than a read."""

    def __init__(self, output: BinaryIO) -> None:
        self._output = output
        self._files: dict[str, BinaryIO] = {}

    def read(self, parts: Parts, blob: Blob) -> tuple[Iterable[bytes], int]:
        """A deflate stream and its length. Raises `PkgError` if the bytes have changed since their CRC was taken."""
        if len(parts) == 1:
            return self._pieces(parts[0], blob), parts[0].length
        length = sum(part.length if part.deflated else stored_size(part.length) for part in parts)
        return (
            each if part.deflated else stored_blocks(each) for part in parts for each in self._pieces(part, blob)
        ), length

    def _pieces(self, extent: Extent, blob: Blob) -> Iterable[bytes]:
        if extent.file == self._output.name:
            self._output.flush()
        if extent.length > PIECE_SIZE:
            return unchanged(extent, blob.origin)
        if (file := self._files.get(extent.file)) is None:
            if len(self._files) == _MOST_OPEN_FILES:
                self.close()
            file = self._files[extent.file] = Path(extent.file).open("rb", _BUFFER_SIZE)  # noqa: SIM115
        file.seek(extent.offset)
        data = file.read(extent.length)
        if zlib_ng.crc32(data) != extent.crc:
            raise changed(blob.origin)
        return (data,)

    def close(self) -> None:
        while self._files:
            self._files.popitem()[1].close()
