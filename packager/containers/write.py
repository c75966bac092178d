"""Write trees as files, compressing each content at most once."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from zlib_ng import zlib_ng

from packager.containers.content import pieces, unchanged
from packager.containers.deflate import Deflated, deflate_level, deflate_streams
from packager.containers.order import Item, in_order
from packager.containers.trailing_hash import TrailingHash
from packager.containers.zip_writer import ZipWriter
from packager.core.progress import Advance
from packager.model.blob import Blob, Extent
from packager.model.tree import Tree

FIXED_TIME = datetime(1980, 2, 1, tzinfo=UTC)
"""A month into ZIP's range, so that no time zone pushes it out."""
_BUFFER_SIZE = 128 * 1024


class Writer:
    """Writes trees. Do not move or change a written file before the last is done: later zips copy data out of it.

    With `keep_stored`, a zip gets a file that is uncompressed on disk as it is, so only generated files are deflated.
    """

    def __init__(
        self, *, jobs: int, level: int | None = None, time: datetime | None = None, keep_stored: bool = False
    ) -> None:
        self._keep_stored = keep_stored
        self._jobs = jobs
        self._level = level
        self._time = time or FIXED_TIME
        self._deflated: dict[str, Extent] = {}

    def write(self, tree: Tree, path: Path, advance: Advance) -> str:
        """Write `tree` to `path`, and return the file's SHA-256."""
        with path.open("wb", _BUFFER_SIZE) as file, TrailingHash(file) as sha256:
            if tree.container in ("file", "tar"):
                for piece in self._stream(tree, advance):
                    file.write(piece)
                    sha256.mark_final(file.tell())
            else:
                self._write_zip(in_order(tree), file, ZipWriter(file, self._time, sha256.mark_final), advance)
            return sha256.finish()

    def _stream(self, tree: Tree, advance: Advance) -> Iterator[bytes]:
        if tree.container == "file":
            advance(tree.entries[0].blob.size)
            return pieces(tree.entries[0].blob)
        from packager.containers.tar_writer import gzip_stream, tar_stream, zstd_stream

        compress = zstd_stream if tree.name.lower().endswith("zst") else gzip_stream
        return compress(tar_stream(in_order(tree), self._time, advance), self._level, self._jobs)

    def _write_zip(self, items: Sequence[Item], file: BinaryIO, archive: ZipWriter, advance: Advance) -> None:
        blobs = (item.entry.blob for item in items if item.entry and self._should_deflate(item))
        new = {blob.sha256: blob for blob in blobs if not self._reusable_extent(blob)}
        results = deflate_streams(map(pieces, new.values()), deflate_level(self._level), self._jobs)
        for item in items:
            blob = item.entry.blob if item.entry else _EMPTY_BLOB
            if not self._should_deflate(item):
                archive.add(item.name, item.mode, blob, pieces(blob), blob.size, deflated=False)
                advance(blob.size)
            elif extent := self._reusable_extent(blob):
                if extent.file == file.name:
                    file.flush()
                archive.add(item.name, item.mode, blob, unchanged(extent, blob.origin), extent.length, deflated=True)
                advance(blob.size)
            else:
                stream = _DeflateStream(results, advance)
                offset, length = archive.add(item.name, item.mode, blob, stream, stream.length, deflated=True)
                self._deflated[blob.sha256] = Extent(file.name, offset, length, deflated=True, crc=stream.crc)
        archive.finish()

    def _should_deflate(self, item: Item) -> bool:
        if self._level == 0 or item.entry is None or item.entry.link is not None or item.entry.blob.size == 0:
            return False
        extent = item.entry.blob.extent
        return not (self._keep_stored and extent and not extent.deflated)

    def _reusable_extent(self, blob: Blob) -> Extent | None:
        """Already deflated data for this blob, from its input or an earlier entry.

        The input's data is not reused if the user asked for a compression level.
        """
        if self._level is None and blob.extent and blob.extent.deflated:
            return blob.extent
        return self._deflated.get(blob.sha256)


class _DeflateStream:
    """The pieces of one file's deflate stream, taken from the results for all files."""

    def __init__(self, results: Iterator[Deflated], advance: Advance) -> None:
        first = next(results)
        self._results = chain([first], results)
        self._advance = advance
        self.length = len(first.data) if first.last else None
        self.crc = 0

    def __iter__(self) -> Iterator[bytes]:
        for result in self._results:
            self.crc = zlib_ng.crc32(result.data, self.crc)
            self._advance(result.taken)
            yield result.data
            if result.last:
                return


_EMPTY_BLOB = Blob.of(b"")
