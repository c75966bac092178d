"""The content of one file: where its bytes lie, and all that one pass over them has shown."""

import hashlib
from dataclasses import dataclass
from typing import Self

from zlib_ng import zlib_ng

from packager.binaries.facts import Binary
from packager.containers.file_formats import FileFormat, Unread
from packager.core.platforms import Platform
from packager.core.text import decode

HEAD_SIZE = 512


@dataclass(frozen=True, slots=True)
class Extent:
    """A run of bytes in a file on disk, plain or as a raw deflate stream."""

    file: str
    offset: int
    length: int
    deflated: bool = False
    crc: int | None = None
    """Of the bytes as they lie. Once it is known, every later read is held to it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Blob:
    origin: str
    """Where a person would find it: `drop.zip!/lib/x.dll`."""
    size: int
    crc: int
    sha256: str
    extent: Extent | None = None
    """None for content that `pkg` made itself."""
    content: bytes = b""
    """All of a metadata file or of what `pkg` made; the first `HEAD_SIZE` bytes of a file named as a library."""
    binaries: tuple[Binary, ...] = ()
    damage: str | None = None
    """Why a file that starts like a binary could not be read as one."""
    script: bool = False
    """It starts with `#!`."""
    format: FileFormat | None = None
    """What a file is that is neither text nor a binary, or what a program carries after its own code."""
    unread: Unread | None = None
    """Set where the file may hold code that the rules do not see."""

    @classmethod
    def of(cls, content: bytes, origin: str = "pkg") -> Self:
        digest = hashlib.sha256(content).hexdigest()
        return cls(origin=origin, size=len(content), crc=zlib_ng.crc32(content), sha256=digest, content=content)

    @property
    def text(self) -> str:
        """The text of a metadata file, with plain line ends."""
        if len(self.content) != self.size:
            raise ValueError(f"{self.origin} is not among the files whose content the scanner keeps")
        return decode(self.content, self.origin)

    @property
    def native(self) -> tuple[Binary, ...]:
        return tuple(binary for binary in self.binaries if binary.is_native)

    @property
    def platforms(self) -> tuple[Platform, ...]:
        return tuple(sorted({binary.platform for binary in self.native}))
