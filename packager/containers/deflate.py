"""Deflate in parallel, with output that does not depend on the number of threads.

Data is cut into chunks of a fixed size. Each gets a fresh compressor, with the preceding bytes as its dictionary, and
ends on a byte boundary, so that the results join into one ordinary deflate stream.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from zlib_ng import zlib_ng

from packager.containers.content import PIECE_SIZE, RAW_DEFLATE
from packager.containers.threads import batched, ordered_map

_DEFAULT_LEVEL = 5
CHUNK_SIZE = PIECE_SIZE
_WINDOW_SIZE = 32 * 1024
_SAMPLES = 8
_SAMPLE_SIZE = 1024
_WORTH_DEFLATING = 0.98


class Deflated(NamedTuple):
    data: bytes
    last: bool
    """Whether this is the last chunk of its stream."""
    taken: int
    """The number of uncompressed bytes that `data` encodes."""


class _Chunk(NamedTuple):
    data: bytes
    before: bytes
    last: bool


def deflate_level(asked: int | None) -> int:
    """The deflate level for `--level`, capped because the option also applies to zstd, whose levels go higher."""
    return _DEFAULT_LEVEL if asked is None else min(asked, zlib_ng.Z_BEST_COMPRESSION)


def deflate_streams(streams: Iterable[Iterable[bytes]], level: int, jobs: int) -> Iterator[Deflated]:
    """Deflate each stream, yielding the chunks in order.

    Chunks of later streams are started before earlier streams finish, so that small files keep all threads busy too.
    """
    chunks = (chunk for stream in streams for chunk in _chunks(stream))
    batches = batched(chunks, lambda chunk: len(chunk.data) + 1024, CHUNK_SIZE)
    for results in ordered_map(lambda batch: [_deflate(chunk, level) for chunk in batch], batches, jobs, 4 * jobs):
        yield from results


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
    if len(chunk.data) == CHUNK_SIZE and not _compressible(chunk.data):
        level = 0
    if chunk.last and not chunk.before:
        # A single call reacquires the GIL once, where a compressor object does so three times.
        data = zlib_ng.compress(chunk.data, level, RAW_DEFLATE)
    else:
        compressor = zlib_ng.compressobj(level, wbits=RAW_DEFLATE, zdict=chunk.before)
        ending = zlib_ng.Z_FINISH if chunk.last else zlib_ng.Z_SYNC_FLUSH
        data = compressor.compress(chunk.data) + compressor.flush(ending)
    return Deflated(data, chunk.last, len(chunk.data))


def _compressible(data: bytes) -> bool:
    """Estimate from samples whether deflating is worthwhile.

    CUDA code and nested archives are compressed already, and deflate is slowest on such data.
    """
    sample = b"".join(data[start : start + _SAMPLE_SIZE] for start in range(0, len(data), len(data) // _SAMPLES))
    return len(zlib_ng.compress(sample, 2, RAW_DEFLATE)) < _WORTH_DEFLATING * len(sample)
