"""The one ZIP writer: JARs, wheels, NuGet packages and zips all go through it.

It writes no data descriptors, which PyPI refuses and Java's stream reader trips over, and no extra field but Zip64's.
"""

import stat
import struct
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import BinaryIO

from packager.containers import zip_records as records
from packager.containers.zip_records import FULL_16, FULL_32
from packager.model.blob import Blob

_DOS_FOLDER = 0x10
_VERSION_DEFLATE = 20
_VERSION_ZIP64 = 45
# A header is written before its deflated size is known, and deflating can add a little.
_NEEDS_ZIP64 = FULL_32 - FULL_32 // 64


@dataclass(slots=True)
class _Record:
    name: bytes
    mode: int
    method: int
    crc: int
    size: int
    offset: int
    packed: int
    wide: bool


class ZipWriter:
    """Entries are written in the order given. The file must be able to seek; `settle` hears how far it is final."""

    def __init__(self, file: BinaryIO, time: datetime, settle: Callable[[int], None]) -> None:
        self._file = file
        self._settle = settle
        self._offset = 0
        self._directory = bytearray()
        self._count = 0
        first, last = datetime(1980, 1, 1, tzinfo=time.tzinfo), datetime(2107, 12, 31, tzinfo=time.tzinfo)
        time = min(max(time, first), last)
        self._date = (time.year - 1980) << 9 | time.month << 5 | time.day
        self._time = time.hour << 11 | time.minute << 5 | time.second // 2

    def add(
        self, name: str, mode: int, blob: Blob, data: Iterable[bytes], length: int | None, *, deflated: bool
    ) -> tuple[int, int]:
        """Write an entry whose `data` is ready to store, and give that data's offset and length.

        If the length is not known yet, the header is written again afterwards.
        """
        method = records.DEFLATED if deflated else records.STORED
        wide = blob.size >= _NEEDS_ZIP64
        record = _Record(name.encode(), mode, method, blob.crc, blob.size, self._offset, length or 0, wide)
        start = self._offset = record.offset + self._file.write(self._local_header(record))
        for piece in data:
            self._offset += self._file.write(piece)
            if length is not None:
                self._settle(self._offset)
        if length is None:
            record.packed = self._offset - start
            self._file.seek(record.offset)
            self._file.write(self._local_header(record))
            self._file.seek(self._offset)
            self._settle(self._offset)
        self._directory += self._central_header(record)
        self._count += 1
        return start, record.packed

    def finish(self) -> None:
        count, size, start = self._count, len(self._directory), self._offset
        self._file.write(self._directory)
        if count >= FULL_16 or size >= FULL_32 or start >= FULL_32:
            fields = (records.END_64.size - 12, _VERSION_ZIP64, _VERSION_ZIP64, 0, 0, count, count, size, start)
            self._file.write(records.END_64.pack(b"PK\x06\x06", *fields))
            self._file.write(records.END_64_LOCATOR.pack(b"PK\x06\x07", 0, start + size, 1))
        count, size, start = min(count, FULL_16), min(size, FULL_32), min(start, FULL_32)
        self._file.write(records.END.pack(b"PK\x05\x06", 0, 0, count, count, size, start, 0))

    def _local_header(self, record: _Record) -> bytes:
        extra = _zip64_field([record.size, record.packed] if record.wide else [])
        fields = self._shared_fields(record, extra)
        return records.LOCAL_HEADER.pack(records.LOCAL_SIGNATURE, *fields) + record.name + extra

    def _central_header(self, record: _Record) -> bytes:
        wide_offset = [record.offset] if record.offset >= FULL_32 else []
        extra = _zip64_field(([record.size, record.packed] if record.wide else []) + wide_offset)
        fields = self._shared_fields(record, extra)
        # unzip applies mode bits only from Unix hosts, so an archive made on Windows says Unix too.
        made_by = records.UNIX << 8 | fields[0]
        attributes = record.mode << 16 | (_DOS_FOLDER if stat.S_ISDIR(record.mode) else 0)
        rest = (0, 0, 0, attributes, min(record.offset, FULL_32))
        return records.CENTRAL_HEADER.pack(records.CENTRAL_SIGNATURE, made_by, *fields, *rest) + record.name + extra

    def _shared_fields(self, record: _Record, extra: bytes) -> tuple[int, ...]:
        version = _VERSION_ZIP64 if record.wide or record.offset >= FULL_32 else _VERSION_DEFLATE
        flags = 0 if record.name.isascii() else records.UTF8_NAME
        sizes = (FULL_32, FULL_32) if record.wide else (record.packed, record.size)
        return version, flags, record.method, self._time, self._date, record.crc, *sizes, len(record.name), len(extra)


def _zip64_field(values: list[int]) -> bytes:
    return struct.pack(f"<2H{len(values)}Q", 1, 8 * len(values), *values) if values else b""
