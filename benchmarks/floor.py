"""What no packager can avoid, on all cores: inflate the entries of zips or compress the files of a folder, and hash.

It uses the same libraries and levels as `pkg`, writes nothing, and has no rules.
"""

import hashlib
import os
import sys
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from zlib_ng import zlib_ng

Task = Callable[[], object]

_PIECE = 256 * 1024
_PIECE_TO_COMPRESS = 2 * 2**20
_TASKS = 256


def inflate(*files: str) -> Iterator[Task]:
    entries = [(file, info) for file in files for info in zipfile.ZipFile(file).infolist() if info.file_size]
    entries.sort(key=lambda entry: -entry[1].file_size)
    return (partial(_digest, *entry) for entry in entries)


def _digest(file: str, info: zipfile.ZipInfo) -> None:
    sha256, inflater, crc = hashlib.sha256(), zlib_ng.decompressobj(-15), 0
    with Path(file).open("rb") as archive:
        archive.seek(info.header_offset + 30 + len(info.filename.encode()) + len(info.extra))
        for start in range(0, info.compress_size, _PIECE):
            piece = inflater.decompress(archive.read(min(_PIECE, info.compress_size - start)))
            sha256.update(piece)
            crc = zlib_ng.crc32(piece, crc)
    if crc != info.CRC:
        sys.exit(f"{info.filename} was misread")


def compress(codec: Callable[[bytes], bytes | bytearray], folder: str) -> Iterator[Task]:
    """Each piece is hashed by itself, before and after, which shares the work better than a real packager can."""
    files = [f"{top}/{name}" for top, _, names in os.walk(folder) for name in names]
    sizes = zip(files, map(os.path.getsize, files), strict=True)
    pieces = [
        (file, start, min(size - start, _PIECE_TO_COMPRESS))
        for file, size in sizes
        for start in range(0, size, _PIECE_TO_COMPRESS)
    ]

    def run(batch: list[tuple[str, int, int]]) -> None:
        for file, start, size in batch:
            descriptor = os.open(file, os.O_RDONLY)
            os.lseek(descriptor, start, os.SEEK_SET)
            piece = os.read(descriptor, size)
            os.close(descriptor)
            hashlib.sha256(piece)
            zlib_ng.crc32(piece)
            hashlib.sha256(codec(piece))

    step = 1 + len(pieces) // _TASKS
    return (partial(run, pieces[start : start + step]) for start in range(0, len(pieces), step))


def _deflate(piece: bytes) -> bytes | bytearray:
    from deflate import deflate_compress

    if len(piece) == _PIECE_TO_COMPRESS:
        sample = b"".join(piece[start : start + 1024] for start in range(0, len(piece), 64 * 1024))
        if len(deflate_compress(sample, 1)) > 0.98 * len(sample):
            return piece
    return deflate_compress(piece, 5)


def _zstd(piece: bytes) -> bytes:
    import zstandard

    return zstandard.compress(piece, 3)


_KINDS: dict[str, Callable[..., Iterator[Task]]] = {
    "inflate": inflate,
    "deflate": partial(compress, _deflate),
    "zstd": partial(compress, _zstd),
}

if __name__ == "__main__":
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda task: task(), _KINDS[sys.argv[1]](*sys.argv[2:])))
