"""Deflate in parallel, with output that does not depend on the number of threads.

libdeflate is faster than zlib-ng and packs tighter, but it takes only whole files. So it gets the files that may be
held in memory. Other data is cut into chunks of a fixed size for zlib-ng. Each chunk gets a fresh compressor, with the
preceding bytes as its dictionary, and ends on a byte boundary, so that the results join into one deflate stream.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from deflate import deflate_compress
from zlib_ng import zlib_ng

from packager.containers.content import PIECE_SIZE, RAW_DEFLATE
from packager.containers.threads import batched, ordered_map

Data = bytes | bytearray

_DEFAULT_LEVEL = 5
CHUNK_SIZE = PIECE_SIZE
LARGEST_WHOLE_FILE = 32 * 2**20
_BYTES_AHEAD_PER_THREAD = 16 * 2**20
_BATCHES_AHEAD_PER_THREAD = 4
_WINDOW_SIZE = 32 * 1024
_SAMPLES = 8
_SAMPLE_SIZE = 1024
_WORTH_DEFLATING = 0.98
_MOST_STORED_SHARE = 0.25


class Deflated(NamedTuple):
    data: Data
    last: bool
    """Whether this is the last chunk of its stream."""
    taken: int
    """The number of uncompressed bytes that `data` encodes."""


class _Chunk(NamedTuple):
    data: Data
    before: bytes | None
    """The dictionary. None for a whole file."""
    last: bool


def deflate_level(asked: int | None) -> int:
    """The deflate level for `--level`, capped because the option also applies to zstd, whose levels go higher."""
    return _DEFAULT_LEVEL if asked is None else min(asked, zlib_ng.Z_BEST_COMPRESSION)


def deflate_whole(content: Data, level: int) -> Data:
    return deflate_compress(content, level)


def deflate_files(files: Iterable[tuple[int, Iterable[bytes]]], level: int, jobs: int) -> Iterator[Deflated]:
    """Deflate each file, given as its size and its pieces, and yield the results in order.

    Later files are started before earlier ones finish, so that small files keep all threads busy too.
    """
    return _deflate_chunks((chunk for size, pieces in files for chunk in _whole_or_chunks(size, pieces)), level, jobs)


def deflate_stream(stream: Iterable[bytes], level: int, jobs: int) -> Iterator[Deflated]:
    """Deflate data of unknown size."""
    return _deflate_chunks(_chunks(stream), level, jobs)


def _deflate_chunks(chunks: Iterable[_Chunk], level: int, jobs: int) -> Iterator[Deflated]:
    def deflate(batch: list[_Chunk]) -> list[Deflated]:
        return [_deflate(chunk, level) for chunk in batch]

    def weight(batch: list[_Chunk]) -> int:
        return max(sum(len(chunk.data) for chunk in batch), _BYTES_AHEAD_PER_THREAD // _BATCHES_AHEAD_PER_THREAD)

    batches = batched(chunks, lambda chunk: len(chunk.data) + 1024, CHUNK_SIZE)
    for results in ordered_map(deflate, batches, jobs, jobs * _BYTES_AHEAD_PER_THREAD, weight):
        yield from results


def _whole_or_chunks(size: int, pieces: Iterable[bytes]) -> Iterator[_Chunk]:
    """A file that is largely compressed already is cut into chunks too, since only chunks can be stored as they are."""
    if size > LARGEST_WHOLE_FILE:
        yield from _chunks(pieces)
    elif size < CHUNK_SIZE:
        yield _Chunk(b"".join(pieces), None, last=True)
    else:
        content = bytearray()
        for piece in pieces:
            content += piece
        starts = range(0, size, CHUNK_SIZE)
        stored = sum(not _compressible(content[start : start + CHUNK_SIZE]) for start in starts)
        if stored > _MOST_STORED_SHARE * len(starts):
            yield from _chunks(bytes(content[start : start + CHUNK_SIZE]) for start in starts)
        else:
            yield _Chunk(content, None, last=True)


def _chunks(stream: Iterable[bytes]) -> Iterator[_Chunk]:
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
            yield _Chunk(data, before, last=False)
            before, buffered, start, room = data[-_WINDOW_SIZE:], [], start + room, CHUNK_SIZE
        buffered.append(piece[start:])
        room -= len(piece) - start
    yield _Chunk(b"".join(buffered), before, last=True)


def _deflate(chunk: _Chunk, level: int) -> Deflated:
    if chunk.before is None:
        return Deflated(deflate_whole(chunk.data, level), chunk.last, len(chunk.data))
    if len(chunk.data) == CHUNK_SIZE and not _compressible(chunk.data):
        level = 0
    compressor = zlib_ng.compressobj(level, wbits=RAW_DEFLATE, zdict=chunk.before)
    ending = zlib_ng.Z_FINISH if chunk.last else zlib_ng.Z_SYNC_FLUSH
    return Deflated(compressor.compress(chunk.data) + compressor.flush(ending), chunk.last, len(chunk.data))


def _compressible(data: Data) -> bool:
    """Estimate from samples whether deflating is worthwhile.

    CUDA code and nested archives are compressed already, and deflate is slowest on such data.
    """
    sample = b"".join(data[start : start + _SAMPLE_SIZE] for start in range(0, len(data), CHUNK_SIZE // _SAMPLES))
    return len(zlib_ng.compress(sample, 2, RAW_DEFLATE)) < _WORTH_DEFLATING * len(sample)
