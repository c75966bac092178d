"""Read the entries of a zip that are unpacked while it is listed: links, and those in a rare compression method."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, BinaryIO, cast

from zlib_ng import zlib_ng

from packager.containers.content import PIECE_SIZE, RAW_DEFLATE, CorruptError, InflateError
from packager.containers.zip_directory import ZipEntry
from packager.containers.zip_names import plain_name
from packager.containers.zip_records import BZIP2, DEFLATED, LOCAL_HEADER, LZMA
from packager.core import limits

RARE_METHODS = (BZIP2, LZMA)
_PATCHED = 0x20
_STRONGLY_ENCRYPTED = 0x40


def read_link(file: BinaryIO, entry: ZipEntry) -> bytes:
    """A link's target, or enough of it to show that it is too long. Raises `CorruptError`."""
    most = limits.NAME_BYTES + 1
    if entry.method in RARE_METHODS:
        with open_rare(file, entry) as content:
            return content.read(most)
    _seek_data(file, entry)
    target = file.read(min(entry.compressed_size, PIECE_SIZE))
    if entry.method == DEFLATED:
        try:
            target = zlib_ng.decompressobj(RAW_DEFLATE).decompress(target, most)
        except InflateError as error:
            raise CorruptError(str(error)) from error
    target = target[: min(entry.size, most)]
    if len(target) < most and zlib_ng.crc32(target) != entry.crc:
        raise CorruptError(f"Bad CRC-32 for file {plain_name(entry.name, entry.flags)!r}")
    return target


@contextmanager
def open_rare(file: BinaryIO, entry: ZipEntry) -> Iterator[IO[bytes]]:
    """The content of a bzip2 or LZMA entry. Raises `CorruptError` if it does not match its CRC."""
    # These are imported here because they are slow to import.
    import lzma
    import zipfile

    info = zipfile.ZipInfo(plain_name(entry.name, entry.flags))
    info.compress_type, info.CRC = entry.method, entry.crc
    info.compress_size, info.file_size = entry.compressed_size, entry.size
    _seek_data(file, entry)
    try:
        # `ZipFile.open` would need the whole directory in memory.
        with zipfile.ZipExtFile(file, "r", info) as content:
            yield cast("IO[bytes]", content)
    except (zipfile.BadZipFile, lzma.LZMAError, EOFError) as error:
        raise CorruptError(str(error)) from error


def _seek_data(file: BinaryIO, entry: ZipEntry) -> None:
    """Move past an entry's local header, which must have the same name as the directory."""
    if entry.flags & (_PATCHED | _STRONGLY_ENCRYPTED):
        raise NotImplementedError("an entry is marked as a patch, or as strongly encrypted")
    file.seek(entry.offset)
    _, _, flags, *_, name_length, extra_length = LOCAL_HEADER.unpack(file.read(LOCAL_HEADER.size))
    if plain_name(file.read(name_length), flags) != (name := plain_name(entry.name, entry.flags)):
        raise CorruptError(f"the header of {name!r} has another name")
    file.read(extra_length)
