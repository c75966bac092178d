"""The files of an input that are yet to be read."""

import math
import struct
from collections.abc import Iterable, Iterator

import msgspec

from packager.model.storage import Extent, Storage, locate

_ROW = struct.Struct("<3Qqd?")
_NO_CRC = -1


class Member(msgspec.Struct, frozen=True, gc=False):
    path: str
    origin: str
    size: int
    extent: Extent
    crc: int | None = None
    """The CRC that its archive records."""
    modified: float | None = None
    """For a file on disk: its modification time when it was listed, to detect later changes."""
    executable: bool = False


class Members:
    """A list of members that stores their numbers packed, in a seventh of the memory that the objects would take."""

    def __init__(self, members: Iterable[Member] = ()) -> None:
        self.paths: list[str] = []
        self._storages: list[Storage] = []
        self._rows = bytearray()
        self._other_names: dict[int, str] = {}
        """By position, each name that `locate` gave and that is not the path."""
        for member in members:
            self.append(member)

    def append(self, member: Member) -> None:
        extent = member.extent
        storage, name = locate(member.origin, member.path, extent)
        if name != member.path:
            self._other_names[len(self.paths)] = name
        self.paths.append(member.path)
        self._storages.append(storage)
        crc = _NO_CRC if member.crc is None else member.crc
        modified = math.nan if member.modified is None else member.modified
        self._rows += _ROW.pack(member.size, extent.offset, extent.length, crc, modified, member.executable)

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> Member:
        size, offset, length, crc, modified, executable = _ROW.unpack_from(self._rows, index * _ROW.size)
        path, storage = self.paths[index], self._storages[index]
        name = self._other_names.get(index, path)
        return Member(
            path,
            storage.prefix + name,
            size,
            storage.extent(name, offset, length),
            None if crc == _NO_CRC else crc,
            None if math.isnan(modified) else modified,
            executable,
        )

    def __iter__(self) -> Iterator[Member]:
        return map(self.__getitem__, range(len(self)))

    def sizes(self) -> Iterator[int]:
        return (row[0] for row in _ROW.iter_unpack(self._rows))
