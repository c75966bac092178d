"""List a zip, and find where each entry's data is stored."""

import io
import lzma
import stat
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import IO, BinaryIO

from packager.containers.content import open_extent
from packager.containers.listing import Listing, corrupt, too_many_entries
from packager.containers.members import Member
from packager.containers.zip_names import decoded_names
from packager.containers.zip_records import CENTRAL_SIGNATURE, LOCAL_HEADER, LOCAL_SIGNATURE, UNIX
from packager.core import limits
from packager.core.finding import Finding
from packager.core.rule_ids import RuleId
from packager.model.storage import Extent

_ENCRYPTED = 0x1
_DOS_FOLDER = 0x10
_MACOS = 19
_UNUSUAL_METHODS = (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_UNREAD_METHODS = {9: "Deflate64", 93: "zstd", 95: "xz", 98: "PPMd"}
_END_RECORD_SIZE = 22
_ENTRY_OFFSET_FIELD = 42
_LARGEST_LOCAL_HEADER = LOCAL_HEADER.size + 2 * 0xFFFF
_LARGEST_DIRECTORY = limits.ENTRIES * 256


def list_zip(extent: Extent, listing: Listing, spool: Callable[[IO[bytes]], Extent]) -> None:
    """Fill `listing`. Entries in a rare compression method are unpacked through `spool`."""
    with open_extent(extent) as file:
        try:
            if _is_last_of_several_parts(file, extent.length):
                raise corrupt(listing.origin, "it is the last part of a split zip; join the parts with `zip -s 0`")
            with zipfile.ZipFile(_DirectoryLimiter(file, listing.origin)) as archive:
                if _is_inside_another_zip(archive, file):
                    raise corrupt(listing.origin, "it is cut short, or is two zip files joined end to end")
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


def _is_last_of_several_parts(file: BinaryIO, size: int) -> bool:
    file.seek(max(size - _END_RECORD_SIZE, 0))
    end = file.read()
    return end.startswith(b"PK\x05\x06") and end[4:6] not in (b"\0\0", b"\xff\xff")


def _is_inside_another_zip(archive: zipfile.ZipFile, file: BinaryIO) -> bool:
    """Whether the central directory that `zipfile` found belongs to a zip inside this one, or appended to it.

    `zipfile` uses the last directory that it finds, and takes whatever precedes that zip for a launcher's code. If a
    zip was cut off after an inner zip that it stores uncompressed, that directory is the inner zip's.
    """
    start = archive.start_dir
    if infos := archive.infolist():
        file.seek(archive.start_dir + _ENTRY_OFFSET_FIELD)
        start = infos[0].header_offset - int.from_bytes(file.read(4), "little")
        if infos[0].header_offset >= zipfile.ZIP64_LIMIT or start < 0:  # The field is only a placeholder in ZIP64.
            start = min(info.header_offset for info in infos)
    if start <= 0:
        return False
    file.seek(0)
    if file.read(len(LOCAL_SIGNATURE)) == LOCAL_SIGNATURE:
        return True
    # The outer zip may follow a launcher too. Then the inner one starts right after an entry's header.
    file.seek(max(start - _LARGEST_LOCAL_HEADER, 0))
    _, signature, rest = file.read(min(start, _LARGEST_LOCAL_HEADER)).rpartition(LOCAL_SIGNATURE)
    header = signature + rest
    if not signature or len(header) < LOCAL_HEADER.size:
        return False
    *_, name_length, extra_length = LOCAL_HEADER.unpack_from(header)
    return bool(len(header) == LOCAL_HEADER.size + name_length + extra_length)


def _list_entries(
    archive: zipfile.ZipFile, file: BinaryIO, whole: Extent, listing: Listing, spool: Callable[[IO[bytes]], Extent]
) -> None:
    names = decoded_names(archive.infolist(), listing)
    # Count all entries first, so that an archive over a limit is refused before anything is unpacked.
    paths = {info: listing.admit(name, info.file_size) for info, name in names.items()}
    for info, start in _locate_entries(archive, file):
        if (path := paths[info]) is None:
            continue
        mode = info.external_attr >> 16 if info.create_system in (UNIX, _MACOS) else 0
        if names[info].endswith(("/", "\\")) or (info.external_attr & _DOS_FOLDER and not info.file_size):
            listing.folders.add(path)
        elif reason := _reason_to_refuse(info, mode, start):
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
    listing.flaws += _flaws(names, listing)


def _locate_entries(archive: zipfile.ZipFile, file: BinaryIO) -> Iterator[tuple[zipfile.ZipInfo, int | None]]:
    """Each entry with the start of its data, or None if that runs into another entry or has no header."""
    infos = sorted(archive.infolist(), key=lambda info: info.header_offset)
    ends = [*(info.header_offset for info in infos[1:]), archive.start_dir]
    for info, end in zip(infos, ends, strict=False):
        file.seek(info.header_offset)
        signature, *_, name_length, extra_length = LOCAL_HEADER.unpack(file.read(LOCAL_HEADER.size))
        start = info.header_offset + LOCAL_HEADER.size + name_length + extra_length
        yield info, start if signature == LOCAL_SIGNATURE and start + info.compress_size <= end else None


def _reason_to_refuse(info: zipfile.ZipInfo, mode: int, start: int | None) -> str | None:
    if info.flag_bits & _ENCRYPTED:
        return "it is encrypted"
    if start is None:
        return "it overlaps another entry, or its header is garbled"
    if stat.S_IFMT(mode) in (stat.S_IFCHR, stat.S_IFBLK, stat.S_IFIFO, stat.S_IFSOCK):
        return "it is a device, pipe or socket"
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, *_UNUSUAL_METHODS):
        method = _UNREAD_METHODS.get(info.compress_type, f"method {info.compress_type}")
        return f"it is compressed with {method}; zip it again with plain Deflate"
    return None


def _flaws(names: dict[zipfile.ZipInfo, str], listing: Listing) -> Iterator[Finding]:
    """Report defects that `pkg` tolerates but other readers of the archive may not."""
    strict_readers = listing.format.is_package
    if slashed := [name for name in names.values() if "\\" in name]:
        message = f"{len(slashed)} names have backslashes, which only Windows reads as folders; pack it again with pkg"
        yield Finding(RuleId.BAD_ARCHIVE, "error" if strict_readers else "warning", slashed[0], message)
    if strict_readers and (rare := [name for info, name in names.items() if info.compress_type in _UNUSUAL_METHODS]):
        message = "it is compressed with bzip2 or LZMA, which the readers of this format refuse; use Deflate"
        yield Finding.error(RuleId.BAD_ARCHIVE, rare[0], message)


class _DirectoryLimiter(io.RawIOBase):
    """A file wrapper that refuses a central directory with too many entries.

    `zipfile` reads the whole directory in one call, so it can be checked before an object is made for each entry.
    """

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
