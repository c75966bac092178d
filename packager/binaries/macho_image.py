"""The header and the load commands of a thin Mach-O file, or of one slice of a universal one.

Only macholib's structures are used: its `MachO` reads the content of every section into memory.
"""

from collections.abc import Iterator
from typing import Any

import msgspec
from macholib import mach_o
from macholib.ptypes import sizeof

from packager.binaries.facts import DamagedBinaryError
from packager.binaries.region import Region

THIN = {b"\xcf\xfa\xed\xfe": ("<", 64), b"\xce\xfa\xed\xfe": ("<", 32)}
THIN |= {magic[::-1]: (">", bits) for magic, (_, bits) in THIN.items()}
"""For each magic number, the byte order and the word size."""
_COMMAND_HEADER_SIZE = 8
_MOST_COMMANDS = 8192


class LoadCommand(msgspec.Struct, frozen=True):
    kind: int
    content: Region
    order: str

    @property
    def fields(self) -> Any:
        return parse(mach_o.LC_REGISTRY[self.kind], self.content, _COMMAND_HEADER_SIZE, self.order)

    def word(self, index: int) -> int:
        """A raw 32-bit word of the command's body. Versions are read this way, because macholib garbles them."""
        return int(self.content.unpack(f"{self.order}I", _COMMAND_HEADER_SIZE + 4 * index)[0])

    @property
    def name(self) -> str:
        return self.content.string(self.word(0))


class MachOImage:
    def __init__(self, file: Region) -> None:
        if (magic := file.read(0, 4)) not in THIN:
            raise DamagedBinaryError("one of its slices is not Mach-O")
        self.file = file
        self.order, self.bits = THIN[magic]
        structure = mach_o.mach_header_64 if self.bits == 64 else mach_o.mach_header
        self.header = parse(structure, file, 0, self.order)
        table = file.part(sizeof(structure), self.header.sizeofcmds, "the list of commands")
        self.all_commands = list(self._walk(table))

    def commands(self, *kinds: int) -> list[LoadCommand]:
        return [command for command in self.all_commands if command.kind in kinds]

    def _walk(self, table: Region) -> Iterator[LoadCommand]:
        offset = 0
        for index in range(self.header.ncmds):
            kind, size = table.unpack(f"{self.order}II", offset)
            if size < _COMMAND_HEADER_SIZE or index > _MOST_COMMANDS:
                raise DamagedBinaryError("its load commands are garbled")
            yield LoadCommand(kind, table.part(offset, size, "a load command"), self.order)
            offset += size


def parse(structure: Any, region: Region, offset: int, order: str) -> Any:
    return structure.from_str(region.read(offset, sizeof(structure)), _endian_=order)
