"""List a zip, and find where each entry's bytes lie."""

import io
import lzma
import stat
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, BinaryIO

from packager.archives.blob import Extent
from packager.archives.content import open_extent
from packager.archives.listing import Listing, Member, corrupt, too_many_entries
from packager.archives.zip_records import CENTRAL_SIGNATURE, LOCAL_HEADER, LOCAL_SIGNATURE, UNIX, UTF8_NAME
from packager.core import limits
from packager.core.finding import Finding

_ENCRYPTED = 0x1
_DOS_FOLDER = 0x10
_MACOS = 19
_UNUSUAL_METHODS = (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_LARGEST_DIRECTORY = limits.ENTRIES * 256


def list_zip(extent: Extent, listing: Listing, spool: Callable[[IO[bytes]], Extent]) -> None:
    """Fill `listing`. Entries in a rare compression method are unpacked through `spool`."""
    with open_extent(extent) as file:
        try:
            with zipfile.ZipFile(_Guarded(file, listing.origin)) as archive:
                _list_entries(archive, file, extent, listing, spool)
        except (
            zipfile.BadZipFile,
            zlib.error,
            lzma.LZMAError,
            struct.error,
            EOFError,
            ValueError,
            OverflowError,
        ) as error:
            raise corrupt(listing.origin, f"it is no zip file, or is cut short ({error})") from error
        except (OSError, NotImplementedError) as error:
            if getattr(error, "errno", None):
                raise
            raise corrupt(listing.origin, f"it is garbled ({error})") from error


def _list_entries(
    archive: zipfile.ZipFile, file: BinaryIO, whole: Extent, listing: Listing, spool: Callable[[IO[bytes]], Extent]
) -> None:
    # Admit them all first, so that an archive past a limit is refused before anything is unpacked.
    paths = {info: listing.admit(_name(info), info.file_size) for info in archive.infolist()}
    for info, start in _located(archive, file):
        if (path := paths[info]) is None:
            continue
        mode = info.external_attr >> 16 if info.create_system in (UNIX, _MACOS) else 0
        if _name(info).endswith(("/", "\\")) or (info.external_attr & _DOS_FOLDER and not info.file_size):
            listing.folders.add(path)
        elif reason := _refusal(info, mode, start):
            listing.refuse(path, reason)
        elif stat.S_ISLNK(mode):
            with archive.open(info) as link:
                listing.add_link(path, link.read(limits.NAME_BYTES + 1).decode(errors="surrogateescape"))
        else:
            if info.compress_type in _UNUSUAL_METHODS:
                with archive.open(info) as content:
                    extent = spool(content)
            else:
                deflated = info.compress_type == zipfile.ZIP_DEFLATED and info.compress_size > 0
                extent = Extent(whole.file, whole.offset + (start or 0), info.compress_size, deflated)
            executable = bool(mode & stat.S_IXUSR)
            listing.add_member(
                Member(path, listing.origin_of(path), info.file_size, extent, info.CRC, executable=executable)
            )
    listing.flaws += _flaws(archive, listing)


def _located(archive: zipfile.ZipFile, file: BinaryIO) -> Iterator[tuple[zipfile.ZipInfo, int | None]]:
    """Each entry with the start of its data, or None if that runs into another entry or has no header."""
    infos = sorted(archive.infolist(), key=lambda info: info.header_offset)
    ends = [*(info.header_offset for info in infos[1:]), archive.start_dir]
    for info, end in zip(infos, ends, strict=False):
        file.seek(info.header_offset)
        signature, *_, name_length, extra_length = LOCAL_HEADER.unpack(file.read(LOCAL_HEADER.size))
        start = info.header_offset + LOCAL_HEADER.size + name_length + extra_length
        yield info, start if signature == LOCAL_SIGNATURE and start + info.compress_size <= end else None


def _refusal(info: zipfile.ZipInfo, mode: int, start: int | None) -> str | None:
    if info.flag_bits & _ENCRYPTED:
        return "it is encrypted"
    if start is None:
        return "it overlaps another entry, or its header is garbled"
    if stat.S_IFMT(mode) in (stat.S_IFCHR, stat.S_IFBLK, stat.S_IFIFO, stat.S_IFSOCK):
        return "it is a device, pipe or socket"
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, *_UNUSUAL_METHODS):
        method = "Deflate64" if info.compress_type == 9 else f"method {info.compress_type}"
        return f"it is compressed with {method}; zip it again with plain Deflate"
    return None


def _name(info: zipfile.ZipInfo) -> str:
    """Finder and Java write UTF-8 without setting the flag that says so."""
    if not info.flag_bits & UTF8_NAME and not info.orig_filename.isascii():
        with suppress(UnicodeError):
            return info.orig_filename.encode("cp437").decode()
    return info.orig_filename


def _flaws(archive: zipfile.ZipFile, listing: Listing) -> Iterator[Finding]:
    """What `pkg` reads past, but the archive's own consumers may not."""
    strict_readers = listing.kind != "zip"
    if slashed := [info.orig_filename for info in archive.infolist() if "\\" in info.orig_filename]:
        message = f"{len(slashed)} names have backslashes, which only Windows reads as folders; pack it again with pkg"
        yield Finding("bad-archive", "error" if strict_readers else "warning", slashed[0], message)
    if strict_readers and (rare := [info for info in archive.infolist() if info.compress_type in _UNUSUAL_METHODS]):
        message = "it is compressed with bzip2 or LZMA, which Java, NuGet and PyPI refuse; use Deflate"
        yield Finding.error("bad-archive", rare[0].filename, message)


class _Guarded(io.RawIOBase):
    """`zipfile` takes in the whole directory with one read; look at that before it makes an object per entry."""

    def __init__(self, file: BinaryIO, origin: str) -> None:
        self._file = file
        self._origin = origin

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._file.seek(offset, whence)

    def read(self, size: int = -1) -> bytes:
        if size > _LARGEST_DIRECTORY or (data := self._file.read(size)).count(CENTRAL_SIGNATURE) > limits.ENTRIES:
            raise too_many_entries(self._origin)
        return data
