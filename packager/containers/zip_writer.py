"""The ZIP writer that every ZIP-based package format uses.

It writes no data descriptors, because some registries reject them and some streaming readers fail on them. The only
extra field that it writes is Zip64's.
"""

import shutil
import stat
import struct
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import IO, BinaryIO

import msgspec

from packager.containers import zip_records as records
from packager.containers.zip_records import FULL_16, FULL_32
from packager.model.blob import Blob

_DOS_FOLDER = 0x10
_VERSION_DEFLATE = 20
_VERSION_ZIP64 = 45
# The local header is written before the compressed size is known, and deflate can make data slightly larger, so switch
# to Zip64 a little below 4 GiB.
_NEEDS_ZIP64 = FULL_32 - FULL_32 // 64


class _Record(msgspec.Struct):
    name: bytes
    mode: int
    method: int
    crc: int
    size: int
    offset: int
    compressed_size: int
    zip64: bool


class ZipWriter:
    """Writes entries to a seekable file in the order that they are added.

    The central directory is collected in `directory`, an empty file. `mark_final` is called with an offset when the
    bytes before it will not be rewritten.
    """

    def __init__(self, file: BinaryIO, directory: IO[bytes], time: datetime, mark_final: Callable[[int], None]) -> None:
        self.name = file.name
        self._file = file
        self._mark_final = mark_final
        self._offset = 0
        self._directory = directory
        self._count = 0
        first, last = datetime(1980, 1, 1, tzinfo=time.tzinfo), datetime(2107, 12, 31, tzinfo=time.tzinfo)
        time = min(max(time, first), last)
        self._date = (time.year - 1980) << 9 | time.month << 5 | time.day
        self._time = time.hour << 11 | time.minute << 5 | time.second // 2

    def add(
        self, name: str, mode: int, blob: Blob, data: Iterable[bytes | bytearray], length: int | None, *, deflated: bool
    ) -> tuple[int, int]:
        """Write an entry, and return the offset and length of its data. If `deflated`, `data` is already compressed.

        If `length` is None, the local header is rewritten once the length is known.
        """
        method, size = records.DEFLATED if deflated else records.STORED, blob.size
        record = _Record(name.encode(), mode, method, blob.crc, size, self._offset, length or 0, size >= _NEEDS_ZIP64)
        fields = self._shared_fields(record)
        start = self._offset = record.offset + self._file.write(_local_header(record, fields))
        for piece in data:
            self._offset += self._file.write(piece)
            if length is not None:
                self._mark_final(self._offset)
        if length is None:
            record.compressed_size = self._offset - start
            fields = self._shared_fields(record)
            self._file.seek(record.offset)
            self._file.write(_local_header(record, fields))
            self._file.seek(self._offset)
            self._mark_final(self._offset)
        self._directory.write(_central_header(record, fields))
        self._count += 1
        return start, record.compressed_size

    def finish(self) -> None:
        count, size, start = self._count, self._directory.tell(), self._offset
        self._directory.seek(0)
        shutil.copyfileobj(self._directory, self._file)
        if count >= FULL_16 or size >= FULL_32 or start >= FULL_32:
            fields = (records.END_64.size - 12, _VERSION_ZIP64, _VERSION_ZIP64, 0, 0, count, count, size, start)
            self._file.write(records.END_64.pack(records.END_64_SIGNATURE, *fields))
            self._file.write(records.END_64_LOCATOR.pack(records.END_64_LOCATOR_SIGNATURE, 0, start + size, 1))
        count, size, start = min(count, FULL_16), min(size, FULL_32), min(start, FULL_32)
        self._file.write(records.END.pack(records.END_SIGNATURE, 0, 0, count, count, size, start, 0))

    def _shared_fields(self, record: _Record) -> tuple[int, ...]:
        """The fields that both headers have, up to the length of the name."""
        version = _VERSION_ZIP64 if record.zip64 or record.offset >= FULL_32 else _VERSION_DEFLATE
        flags = 0 if record.name.isascii() else records.UTF8_NAME
        compressed_size, size = (FULL_32, FULL_32) if record.zip64 else (record.compressed_size, record.size)
        return (
            version,
            flags,
            record.method,
            self._time,
            self._date,
            record.crc,
            compressed_size,
            size,
            len(record.name),
        )


def _local_header(record: _Record, fields: tuple[int, ...]) -> bytes:
    extra = _zip64_field([record.size, record.compressed_size]) if record.zip64 else b""
    return records.LOCAL_HEADER.pack(records.LOCAL_SIGNATURE, *fields, len(extra)) + record.name + extra


def _central_header(record: _Record, fields: tuple[int, ...]) -> bytes:
    offset, large = record.offset, [record.size, record.compressed_size] if record.zip64 else []
    if offset >= FULL_32:
        offset, large = FULL_32, [*large, offset]
    extra = _zip64_field(large) if large else b""
    # unzip applies permissions only if an entry says that it was made on Unix, so say so on Windows too.
    made_by = records.UNIX << 8 | fields[0]
    attributes = record.mode << 16 | (_DOS_FOLDER if stat.S_ISDIR(record.mode) else 0)
    header = records.CENTRAL_HEADER.pack(
        records.CENTRAL_SIGNATURE, made_by, *fields, len(extra), 0, 0, 0, attributes, offset
    )
    return header + record.name + extra


def _zip64_field(values: list[int]) -> bytes:
    return struct.pack(f"<2H{len(values)}Q", 1, 8 * len(values), *values)
