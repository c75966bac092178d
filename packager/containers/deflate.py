"""Deflate in parallel, with output that does not depend on the number of threads.

libdeflate is faster than zlib-ng and packs libraries tighter, but it takes only whole files. So it gets the files that
are larger than a chunk and may still be held in memory. Other data is cut into chunks of a fixed size for zlib-ng. Each
chunk gets a fresh compressor, with the preceding bytes as its dictionary, and ends on a byte boundary, so that the
results join into one deflate stream.
"""

import math
import mmap
import struct
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from deflate import deflate_compress
from zlib_ng import zlib_ng

from packager.containers.content import PIECE_SIZE, RAW_DEFLATE, open_extent
from packager.containers.threads import batched, ordered_map
from packager.model.storage import Extent

Data = bytes | bytearray

_DEFAULT_LEVEL = 5
_QUICK_LEVEL = 3
CHUNK_SIZE = PIECE_SIZE
LARGEST_WHOLE_FILE = 32 * 2**20
_BYTES_AHEAD_PER_THREAD = 16 * 2**20
_BATCHES_AHEAD_PER_THREAD = 4
_STORED_BLOCK_SIZE = 0xFFFF
_STORED_HEADER = struct.Struct("<BHH")
_WINDOW_SIZE = 32 * 1024
_SAMPLES_OF_A_FILE = 32
_SAMPLES_OF_A_CHUNK = 8
_SAMPLE_SIZE = 1024
_WORTH_DEFLATING = 0.98


class Source(NamedTuple):
    """A file to deflate."""

    size: int
    extent: Extent | None
    """Where to take samples, which happens only without `--level`. The extent must then be uncompressed."""
    pieces: Iterable[bytes]


class Deflated(NamedTuple):
    data: Data
    last: bool
    """Whether this is the last chunk of its stream."""
    taken: int
    """The number of uncompressed bytes that `data` encodes."""
    is_stored: bool = False
    """`data` is those bytes themselves, and has yet to be put into `stored_blocks`."""

    @property
    def blocks(self) -> Data:
        return stored_blocks(self.data) if self.is_stored else self.data


class _Chunk(NamedTuple):
    data: bytes | mmap.mmap
    before: bytes | None
    """The dictionary. None for a whole file that libdeflate takes."""
    level: int
    last: bool


def deflate_level(asked: int | None) -> int:
    """The deflate level for `--level`, capped because the option also applies to zstd, whose levels go higher."""
    return _DEFAULT_LEVEL if asked is None else min(asked, zlib_ng.Z_BEST_COMPRESSION)


def deflate_files(files: Iterable[Source], asked: int | None, jobs: int) -> Iterator[Deflated]:
    """Deflate each file at the level that the user asked for, if any, and yield the results in order.

    Later files are started before earlier ones finish, so that small files keep all threads busy too.
    """
    return _deflate_chunks((chunk for file in files for chunk in _whole_or_chunks(file, asked)), jobs)


def deflate_stream(stream: Iterable[bytes], level: int, jobs: int) -> Iterator[Deflated]:
    """Deflate data of unknown size."""
    return _deflate_chunks(_chunks(stream, level), jobs)


def _deflate_chunks(chunks: Iterable[_Chunk], jobs: int) -> Iterator[Deflated]:
    def deflate(batch: list[_Chunk]) -> list[Deflated]:
        return [_deflate(chunk) for chunk in batch]

    def weight(batch: list[_Chunk]) -> int:
        return max(sum(len(chunk.data) for chunk in batch), _BYTES_AHEAD_PER_THREAD // _BATCHES_AHEAD_PER_THREAD)

    batches = batched(chunks, lambda chunk: len(chunk.data) + 1024, CHUNK_SIZE)
    for results in ordered_map(deflate, batches, jobs, jobs * _BYTES_AHEAD_PER_THREAD, weight):
        yield from results


def _whole_or_chunks(file: Source, asked: int | None) -> Iterable[_Chunk]:
    if asked is None and _is_mostly_compressed(file):
        # In chunks, the parts that do not shrink can be stored. The other parts are too few to need the default level.
        return _chunks(file.pieces, _QUICK_LEVEL)
    if not CHUNK_SIZE < file.size <= LARGEST_WHOLE_FILE:
        return _chunks(file.pieces, deflate_level(asked))
    return [_Chunk(_joined(file), None, deflate_level(asked), last=True)]


def _joined(file: Source) -> mmap.mmap:
    """The file goes into memory of its own, which returns to the system as soon as it has been deflated."""
    content = mmap.mmap(-1, file.size, access=mmap.ACCESS_COPY)
    if sys.platform == "linux":
        with suppress(OSError):
            content.madvise(mmap.MADV_HUGEPAGE)  # Faulting in small pages takes longer than reading the file.
    for piece in file.pieces:
        content.write(piece)
    return content


def _is_mostly_compressed(file: Source) -> bool:
    if file.size <= CHUNK_SIZE or file.extent is None:
        return False
    step = file.size // _SAMPLES_OF_A_FILE
    with open_extent(file.extent) as content:
        stored = 0
        for number in range(_SAMPLES_OF_A_FILE):
            content.seek(number * step)
            stored += not _shrinks(content.read(_SAMPLES_OF_A_CHUNK * _SAMPLE_SIZE))
    return stored > _SAMPLES_OF_A_FILE // 2


def _chunks(stream: Iterable[bytes], level: int) -> Iterator[_Chunk]:
    """Cut a stream into chunks of `CHUNK_SIZE`. Most pieces have that size already, and those are not copied."""
    before = b""
    buffered: list[bytes] = []
    room = CHUNK_SIZE
    for piece in stream:
        start = 0
        while len(piece) - start > room:
            if room:
                buffered.append(piece[start : start + room])
            data = b"".join(buffered)
            yield _Chunk(data, before, level, last=False)
            before, buffered, start, room = data[-_WINDOW_SIZE:], [], start + room, CHUNK_SIZE
        buffered.append(piece[start:])
        room -= len(piece) - start
    yield _Chunk(b"".join(buffered), before, level, last=True)


def _deflate(chunk: _Chunk) -> Deflated:
    data = chunk.data
    if chunk.before is None:
        return Deflated(deflate_compress(data, chunk.level), chunk.last, len(data))
    if chunk.last and not chunk.before:
        # A single call reacquires the GIL once, where a compressor object does so three times.
        return Deflated(zlib_ng.compress(data, chunk.level, RAW_DEFLATE), chunk.last, len(data))
    # CUDA code and nested archives are compressed already, and deflate is slowest on such data.
    starts = range(0, CHUNK_SIZE, CHUNK_SIZE // _SAMPLES_OF_A_CHUNK)
    if not chunk.last and not _shrinks(b"".join(data[start : start + _SAMPLE_SIZE] for start in starts)):
        return Deflated(data[:], chunk.last, len(data), is_stored=True)
    compressor = zlib_ng.compressobj(chunk.level, wbits=RAW_DEFLATE, zdict=chunk.before)
    ending = zlib_ng.Z_FINISH if chunk.last else zlib_ng.Z_SYNC_FLUSH
    return Deflated(compressor.compress(data) + compressor.flush(ending), chunk.last, len(data))


def stored_size(size: int) -> int:
    """The length of the `stored_blocks` of so many bytes."""
    return size + _STORED_HEADER.size * math.ceil(size / _STORED_BLOCK_SIZE)


def stored_blocks(data: Data) -> bytes:
    """Deflate blocks without compression, none of them the last. zlib-ng takes several times as long to make them."""
    blocks = (memoryview(data)[start : start + _STORED_BLOCK_SIZE] for start in range(0, len(data), _STORED_BLOCK_SIZE))
    return b"".join(
        part for block in blocks for part in (_STORED_HEADER.pack(0, len(block), 0xFFFF ^ len(block)), block)
    )


def _shrinks(sample: bytes) -> bool:
    return len(deflate_compress(sample, 1)) < _WORTH_DEFLATING * len(sample)
