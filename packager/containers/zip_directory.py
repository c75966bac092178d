"""Find a zip's central directory, and read its entries one at a time (PKWARE's APPNOTE, sections 4.3 and 4.5)."""

import struct
from collections.abc import Iterator
from typing import BinaryIO

import msgspec

from packager.containers.content import PIECE_SIZE, CorruptError
from packager.containers.zip_records import (
    CENTRAL_SIGNATURE,
    END,
    END_64,
    END_64_LOCATOR,
    END_64_LOCATOR_SIGNATURE,
    END_64_SIGNATURE,
    END_SIGNATURE,
    FULL_32,
)

_HEADER = struct.Struct("<4sxBBx2H4x3L3H4x2L")
"""`CENTRAL_HEADER` without the fields that nothing reads."""
_FIELD_HEADER = struct.Struct("<HH")
_ZIP64_FIELD = 0x0001
_NEWEST_VERSION = 63
_LONGEST_TAIL = END.size + 2**16


class ZipEntry(msgspec.Struct, gc=False):
    """One record of the central directory."""

    name: bytes
    extra: bytes
    system: int
    flags: int
    method: int
    crc: int
    compressed_size: int
    size: int
    attributes: int
    offset: int
    """Where its local header is in the file."""
    position: int
    """Where this record is in the file."""
    next_position: int


class Directory(msgspec.Struct):
    """A central directory. It keeps no entries, and reads them from `file` whenever they are asked for."""

    file: BinaryIO
    start: int
    end: int
    shift: int
    """What to add to the offsets that the zip records: the size of any data before it that they leave out."""

    def __iter__(self) -> Iterator[ZipEntry]:
        position = self.start
        while position < self.end:
            yield (entry := self.entry_at(position))
            position = entry.next_position

    def entry_at(self, position: int) -> ZipEntry:
        """Raises `CorruptError`, or `NotImplementedError` for an entry that needs an unknown version of the format."""
        file, name_start = self.file, position + _HEADER.size
        if name_start > self.end:
            raise CorruptError("its central directory ends in the middle of an entry")
        file.seek(position)
        (
            signature, system, version, flags, method, crc, compressed_size, size,
            name_length, extra_length, comment_length, attributes, offset,
        ) = _HEADER.unpack(file.read(_HEADER.size))  # fmt: skip
        if signature != CENTRAL_SIGNATURE:
            raise CorruptError("an entry of its central directory has no signature")
        if version > _NEWEST_VERSION:
            raise NotImplementedError(f"zip file version {version / 10}")
        if (after := name_start + name_length + extra_length + comment_length) > self.end:
            name_length = min(name_length, self.end - name_start)
            extra_length = min(extra_length, self.end - name_start - name_length)
        name, extra = file.read(name_length), b""
        if extra_length:
            extra = file.read(extra_length)
            for field in extra_fields(extra, _ZIP64_FIELD):
                size, compressed_size, offset = _widen(field, size, compressed_size, offset)
        offset += self.shift
        return ZipEntry(
            name, extra, system, flags, method, crc, compressed_size, size, attributes, offset, position, after
        )

    def has_more_than(self, entries: int) -> bool:
        """A quick test that counts signatures and parses nothing. It misses the few that span two pieces."""
        if self.end - self.start <= entries * _HEADER.size:
            return False
        starts = range(self.start, self.end, PIECE_SIZE)
        pieces = (_read_at(self.file, start, min(PIECE_SIZE, self.end - start)) for start in starts)
        return sum(piece.count(CENTRAL_SIGNATURE) for piece in pieces) > entries


def find_directory(file: BinaryIO, size: int) -> Directory:
    """The directory of the last end record in a file of `size` bytes. Raises `CorruptError`.

    Other bytes may follow that record. If its signature turns out to be part of a comment, the true record is the one
    whose comment ends with the file.
    """
    tail_start = max(size - _LONGEST_TAIL, 0)
    tail = _read_at(file, tail_start, _LONGEST_TAIL)
    found = last = tail.rfind(END_SIGNATURE)
    while found >= 0:
        if (following := len(tail) - found - END.size) >= 0:
            *_, length, offset, comment_length = END.unpack_from(tail, found)
            if found == last or comment_length == following:
                end, length, offset = _zip64_end(file, tail_start + found) or (tail_start + found, length, offset)
                if (start := end - length) >= 0:
                    return Directory(file, start, end, start - offset)
        found = tail.rfind(END_SIGNATURE, 0, found)
    raise CorruptError("it has no central directory")


def _zip64_end(file: BinaryIO, end: int) -> tuple[int, int, int] | None:
    """The position of the Zip64 end record before the plain one at `end`, with the directory's length and offset."""
    if (locator := end - END_64_LOCATOR.size) < 0:
        return None
    signature, disk, recorded, disks = END_64_LOCATOR.unpack(_read_at(file, locator, END_64_LOCATOR.size))
    if signature != END_64_LOCATOR_SIGNATURE:
        return None
    if disk or disks > 1:
        raise CorruptError("it is one part of a split zip")
    if (usual := locator - END_64.size) < 0:
        raise CorruptError("its Zip64 end record is missing")
    # Data before the zip can make the recorded position wrong, so it is used only for a record with extensible data.
    for position in (usual, min(recorded, usual)):
        signature, rest, *_, length, offset = END_64.unpack(_read_at(file, position, END_64.size))
        if signature == END_64_SIGNATURE and (position == usual or position + 12 + rest == locator):
            return position, length, offset
    return None


def extra_fields(extra: bytes, wanted: int) -> list[bytes]:
    """The data of an entry's extra fields of one kind. Raises `CorruptError` if a field of any kind is cut short."""
    fields, end = [], 0
    while (start := end + _FIELD_HEADER.size) <= len(extra):
        kind, size = _FIELD_HEADER.unpack_from(extra, end)
        if (end := start + size) > len(extra):
            raise CorruptError(f"the extra field {kind:04x} of an entry is too long")
        if kind == wanted:
            fields.append(extra[start:end])
    return fields


def _widen(field: bytes, *values: int) -> Iterator[int]:
    """Replace each value that is only a placeholder with the next number in a Zip64 extra field."""
    for value in values:
        if value != FULL_32:
            yield value
        elif len(field) < 8:
            raise CorruptError("the Zip64 extra field of an entry is too short")
        else:
            yield int.from_bytes(field[:8], "little")
            field = field[8:]


def _read_at(file: BinaryIO, position: int, size: int) -> bytes:
    file.seek(position)
    return file.read(size)
