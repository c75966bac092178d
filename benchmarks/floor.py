"""What no packager can avoid: inflate and hash every entry of some zips on all cores, and nothing else."""

import hashlib
import os
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from zlib_ng import zlib_ng

_PIECE = 256 * 1024


def digest(file: str, info: zipfile.ZipInfo) -> None:
    sha256, inflater, crc = hashlib.sha256(), zlib_ng.decompressobj(-15), 0
    with Path(file).open("rb") as archive:
        archive.seek(info.header_offset + 30 + len(info.filename.encode()) + len(info.extra))
        for start in range(0, info.compress_size, _PIECE):
            piece = inflater.decompress(archive.read(min(_PIECE, info.compress_size - start)))
            sha256.update(piece)
            crc = zlib_ng.crc32(piece, crc)
    if crc != info.CRC:
        sys.exit(f"{info.filename} was misread")


if __name__ == "__main__":
    entries = [(file, info) for file in sys.argv[1:] for info in zipfile.ZipFile(file).infolist() if info.file_size]
    entries.sort(key=lambda entry: -entry[1].file_size)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda entry: digest(*entry), entries))
