"""Reading from a file whose offsets and lengths can't be trusted."""

import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

from packager.binaries.facts import DamagedBinaryError

_LARGEST_READ = 16 * 2**20
_RECORDS_AT_ONCE = 4096
_NAME_CHUNK = 256
_LONGEST_NAME = 2**20
_ALL_NAMES = 4 * 2**20


@dataclass(frozen=True, slots=True)
class Region:
    """A run of a file's bytes. Whatever reaches past its end is damage."""

    file: BinaryIO
    size: int
    name: str = "the file"
    start: int = 0

    def part(self, offset: int, size: int, name: str) -> "Region":
        if size < 0 or offset < 0 or (size and offset + size > self.size):
            raise DamagedBinaryError(f"{name} ends at byte {offset + size:,}, but {self.name} has only {self.size:,}")
        return Region(self.file, size, name, self.start + offset)

    def after(self, offset: int) -> "Region":
        return self.part(offset, max(0, self.size - offset), self.name)

    def read(self, offset: int, size: int, name: str = "a header") -> bytes:
        start = self.part(offset, size, name).start
        if size > _LARGEST_READ:
            raise DamagedBinaryError(f"{name} claims to be {size:,} bytes long")
        if not size:
            return b""
        self.file.seek(start)
        content = self.file.read(size)
        if len(content) != size:
            raise DamagedBinaryError(f"the file ends inside {name}")
        return content

    def peek(self, offset: int, size: int) -> bytes:
        """As many of these bytes as there are."""
        return self.read(offset, max(0, min(size, self.size - offset)))

    def unpack(self, layout: str, offset: int) -> tuple[Any, ...]:
        return struct.unpack(layout, self.read(offset, struct.calcsize(layout)))

    def records(self, layout: str) -> Iterator[tuple[Any, ...]]:
        """The region as a table, of which little is in memory at a time."""
        step = struct.calcsize(layout) * _RECORDS_AT_ONCE
        for offset in range(0, self.size, step):
            yield from struct.iter_unpack(layout, self.peek(offset, step))

    def string(self, offset: int, longest: int = _LONGEST_NAME) -> str:
        """The name that starts here and ends with a zero byte."""
        size = _NAME_CHUNK
        while (end := (content := self.peek(offset, size)).find(0)) < 0:
            if len(content) < size or size >= longest:
                raise DamagedBinaryError(f"a name in {self.name} has no end")
            size *= 4
        return content[:end].decode(errors="backslashreplace")

    def strings(self, offsets: Iterable[int]) -> Iterator[str]:
        """The names of libraries, sections and versions, and search paths."""
        return self._names(offsets, _LONGEST_NAME, _ALL_NAMES)

    def symbols(self, offsets: Iterable[int]) -> Iterator[str]:
        # Linkers let names share their endings, but only garbled offsets unfold into many times the table.
        return self._names(offsets, _LARGEST_READ, 4 * self.size + _ALL_NAMES)

    def _names(self, offsets: Iterable[int], longest: int, allowance: int) -> Iterator[str]:
        for offset in offsets:
            name = self.string(offset, longest)
            if (allowance := allowance - len(name)) < 0:
                raise DamagedBinaryError(f"the names in {self.name} overlap")
            yield name
