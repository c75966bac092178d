"""Write trees as files, compressing each content at most once."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile

from zlib_ng import zlib_ng

from packager.containers.content import pieces
from packager.containers.deflate import Data, Deflated, Source, deflate_files
from packager.containers.deflate_cache import DeflateCache, Parts
from packager.containers.extent_copier import ExtentCopier
from packager.containers.order import Item, in_order, mode_of, name_of
from packager.containers.trailing_hash import TrailingHash
from packager.containers.zip_writer import ZipWriter
from packager.core.progress import Advance
from packager.model.blob import Blob
from packager.model.storage import Extent
from packager.model.tree import Tree

FIXED_TIME = datetime(1980, 2, 1, tzinfo=UTC)
"""A month into ZIP's range, so that no time zone pushes it out."""
_BUFFER_SIZE = 128 * 1024


class Writer:
    """Writes trees. Do not move or change a written file before the last is done: later zips copy data out of it.

    With `keep_stored`, a zip gets a file that is uncompressed on disk as it is, so only generated files are deflated.
    """

    def __init__(
        self,
        *,
        jobs: int,
        level: int | None = None,
        time: datetime | None = None,
        keep_stored: bool = False,
        cache: DeflateCache | None = None,
    ) -> None:
        self._keep_stored = keep_stored
        self._jobs = jobs
        self._level = level
        self._time = time or FIXED_TIME
        self._cache = cache or DeflateCache()

    def write(self, tree: Tree, path: Path, advance: Advance) -> str:
        """Write `tree` to `path`, and return the file's SHA-256."""
        with path.open("wb", _BUFFER_SIZE) as file, TrailingHash(file) as sha256:
            if tree.container in ("file", "tar"):
                for piece in self._stream(tree, advance):
                    file.write(piece)
                    sha256.mark_final(file.tell())
            else:
                with TemporaryFile(dir=path.parent) as directory, closing(ExtentCopier(file)) as copier:
                    archive = ZipWriter(file, directory, self._time, sha256.mark_final)
                    self._write_zip(in_order(tree), archive, copier, advance)
            return sha256.finish()

    def _stream(self, tree: Tree, advance: Advance) -> Iterator[bytes]:
        if tree.container == "file":
            advance(tree.entries[0].blob.size)
            return pieces(tree.entries[0].blob)
        from packager.containers.tar_writer import gzip_stream, tar_stream, zstd_stream

        compress = zstd_stream if tree.name.lower().endswith("zst") else gzip_stream
        return compress(tar_stream(in_order(tree), self._time, advance), self._level, self._jobs)

    def _write_zip(self, items: Sequence[Item], archive: ZipWriter, copier: ExtentCopier, advance: Advance) -> None:
        blobs = filter(self._should_deflate, map(_content, items))
        claim = partial(self._cache.claim, keep_small=self._cache.has_room_for(len(items)))
        new = [blob for blob in blobs if not self._reusable(blob) and claim(blob)]
        results = deflate_files((Source(blob.size, blob.extent, pieces(blob)) for blob in new), self._level, self._jobs)
        for item in items:
            name, mode, blob = name_of(item), mode_of(item), _content(item)
            if not self._should_deflate(blob):
                archive.add(name, mode, blob, pieces(blob), blob.size, deflated=False)
                advance(blob.size)
            elif parts := self._reusable(blob):
                archive.add(name, mode, blob, *copier.read(parts, blob), deflated=True)
                advance(blob.size)
            else:
                stream = _DeflateStream(results, advance)
                offset, length = archive.add(name, mode, blob, stream, stream.length, deflated=True)
                self._cache.add(blob, (Extent(archive.name, offset, length, deflated=True, crc=stream.crc),))
        archive.finish()

    def _should_deflate(self, blob: Blob) -> bool:
        if self._level == 0 or blob.facts.link is not None or blob.size == 0:
            return False
        return not (self._keep_stored and blob.extent and not blob.is_deflated)

    def _reusable(self, blob: Blob) -> Parts | None:
        """Already deflated data for this blob, from its input, the scan or an earlier entry.

        The input's data is not reused if the user asked for a compression level.
        """
        if self._level is None and blob.is_deflated and (extent := blob.extent):
            return (extent,)
        return self._cache.get(blob)


def _content(item: Item) -> Blob:
    return _EMPTY_BLOB if isinstance(item, str) else item.blob


class _DeflateStream:
    """The pieces of one file's deflate stream, taken from the results for all files."""

    def __init__(self, results: Iterator[Deflated], advance: Advance) -> None:
        first = next(results)
        self._results = chain([first], results)
        self._advance = advance
        self.length = len(first.data) if first.last else None
        self.crc = 0

    def __iter__(self) -> Iterator[Data]:
        for result in self._results:
            blocks = result.blocks
            self.crc = zlib_ng.crc32(blocks, self.crc)
            self._advance(result.taken)
            yield blocks
            if result.last:
                return


_EMPTY_BLOB = Blob.of(b"")
