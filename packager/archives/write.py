"""Write trees as files, compressing each content at most once."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from zlib_ng import zlib_ng

from packager.archives.blob import Blob, Extent
from packager.archives.content import pieces, unchanged
from packager.archives.deflate import Deflated, deflate_level, deflate_streams
from packager.archives.order import Item, in_order
from packager.archives.tree import Tree
from packager.archives.zip_writer import ZipWriter
from packager.core.progress import Advance

FIXED_TIME = datetime(1980, 2, 1, tzinfo=UTC)
"""A month into ZIP's range, so that no time zone pushes it out."""
_BUFFER_SIZE = 128 * 1024


class Writer:
    """Leave each written file as it is until the last is done: later zips copy deflated data out of earlier ones."""

    def __init__(self, *, jobs: int, level: int | None = None, time: datetime | None = None) -> None:
        self._jobs = jobs
        self._level = level
        self._time = time or FIXED_TIME
        self._deflated: dict[str, Extent] = {}

    def write(self, tree: Tree, path: Path, advance: Advance) -> None:
        with path.open("wb", _BUFFER_SIZE) as file:
            if tree.kind == "file":
                file.writelines(pieces(tree.entries[0].blob))
                advance(tree.entries[0].blob.size)
            elif tree.kind == "tar":
                from packager.archives.tar_writer import tar_stream, write_gzip, write_zstd

                compress = write_zstd if tree.name.lower().endswith("zst") else write_gzip
                compress(tar_stream(in_order(tree), self._time, advance), file, self._level, self._jobs)
            else:
                self._write_zip(in_order(tree), file, advance)

    def _write_zip(self, items: Sequence[Item], file: BinaryIO, advance: Advance) -> None:
        blobs = (item.entry.blob for item in items if item.entry and self._deflates(item))
        new = {blob.sha256: blob for blob in blobs if not self._ready(blob)}
        level = deflate_level(self._level)
        results = deflate_streams(map(pieces, new.values()), level, self._jobs)
        archive = ZipWriter(file, self._time)
        for item in items:
            blob = item.entry.blob if item.entry else _NOTHING
            if not self._deflates(item):
                archive.add(item.name, item.mode, blob.crc, blob.size, pieces(blob), deflated=False)
                advance(blob.size)
            elif extent := self._ready(blob):
                if extent.file == file.name:
                    file.flush()
                archive.add(item.name, item.mode, blob.crc, blob.size, unchanged(extent, blob.origin), deflated=True)
                advance(blob.size)
            else:
                stream = _Stream(results, advance)
                offset, length = archive.add(item.name, item.mode, blob.crc, blob.size, stream, deflated=True)
                self._deflated[blob.sha256] = Extent(file.name, offset, length, deflated=True, crc=stream.crc)
        archive.finish()

    def _deflates(self, item: Item) -> bool:
        return self._level != 0 and item.entry is not None and item.entry.link is None and item.entry.blob.size > 0

    def _ready(self, blob: Blob) -> Extent | None:
        """Deflated data to copy as it is. An input's own is used unless the user asked for a level."""
        if self._level is None and blob.extent and blob.extent.deflated:
            return blob.extent
        return self._deflated.get(blob.sha256)


class _Stream:
    """The next whole stream among the deflater's results."""

    def __init__(self, results: Iterator[Deflated], advance: Advance) -> None:
        self._results = results
        self._advance = advance
        self.crc = 0

    def __iter__(self) -> Iterator[bytes]:
        for result in self._results:
            self.crc = zlib_ng.crc32(result.data, self.crc)
            self._advance(result.taken)
            yield result.data
            if result.last:
                return


_NOTHING = Blob.of(b"")
