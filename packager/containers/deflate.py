"""Deflate on all CPUs, giving the same bytes for any number of them.

Data is cut into chunks of a fixed size. Each gets a fresh compressor, primed with the bytes before it, and ends on a
byte boundary, so that the results join into one ordinary deflate stream.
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
    """It ends its stream."""
    taken: int
    """How much input it stands for."""


class _Chunk(NamedTuple):
    data: bytes
    before: bytes
    last: bool


def deflate_level(asked: int | None) -> int:
    """One `--level` serves all outputs of a command, and zstd's go higher."""
    return _DEFAULT_LEVEL if asked is None else min(asked, zlib_ng.Z_BEST_COMPRESSION)


def deflate_streams(streams: Iterable[Iterable[bytes]], level: int, jobs: int) -> Iterator[Deflated]:
    """Deflate one stream after another. Work runs ahead across their ends, so small files keep all threads busy too."""
    chunks = (chunk for stream in streams for chunk in _chunks(stream))
    batches = batched(chunks, lambda chunk: len(chunk.data) + 1024, CHUNK_SIZE)
    for results in ordered_map(lambda batch: [_deflate(chunk, level) for chunk in batch], batches, jobs, 4 * jobs):
        yield from results


def _chunks(stream: Iterable[bytes]) -> Iterator[_Chunk]:
    """Pieces mostly have a chunk's size already, and then joining and slicing copy nothing."""
    before = b""
    held: list[bytes] = []
    room = CHUNK_SIZE
    for piece in stream:
        start = 0
        while len(piece) - start > room:
            if room:
                held.append(piece[start : start + room])
            data = b"".join(held)
            yield _Chunk(data, before, last=False)
            before, held, start, room = data[-_WINDOW_SIZE:], [], start + room, CHUNK_SIZE
        held.append(piece[start:])
        room -= len(piece) - start
    yield _Chunk(b"".join(held), before, last=True)


def _deflate(chunk: _Chunk, level: int) -> Deflated:
    if len(chunk.data) == CHUNK_SIZE and not _compressible(chunk.data):
        level = 0
    if chunk.last and not chunk.before:
        data = zlib_ng.compress(chunk.data, level, RAW_DEFLATE)  # One wait for the interpreter's lock, not three.
    else:
        compressor = zlib_ng.compressobj(level, wbits=RAW_DEFLATE, zdict=chunk.before)
        ending = zlib_ng.Z_FINISH if chunk.last else zlib_ng.Z_SYNC_FLUSH
        data = compressor.compress(chunk.data) + compressor.flush(ending)
    return Deflated(data, chunk.last, len(chunk.data))


def _compressible(data: bytes) -> bool:
    """Judge by samples: CUDA code and nested archives are compressed already, and deflate is slowest on such data."""
    sample = b"".join(data[start : start + _SAMPLE_SIZE] for start in range(0, len(data), len(data) // _SAMPLES))
    return len(zlib_ng.compress(sample, 2, RAW_DEFLATE)) < _WORTH_DEFLATING * len(sample)
