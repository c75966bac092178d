"""The content of one file: where its bytes are stored, and what the scan found out about them."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from zlib_ng import zlib_ng

from packager.binaries.facts import Binary
from packager.binaries.java_class import JavaClass
from packager.binaries.static_library import StaticLibrary
from packager.core.errors import PkgError
from packager.core.platforms import Platform
from packager.core.text import decode
from packager.model.file_format import FileFormat, Unread

HEAD_SIZE = 512
LFS_POINTER = b"version https://git-lfs"
"""The start of the text that a checkout without Git LFS has in place of a file."""
JOINED = "universal"
"""The `Change.rule` of a join into a universal binary, which mends no finding."""


@dataclass(frozen=True, slots=True)
class Extent:
    """A range of bytes in a file on disk, either uncompressed or a raw deflate stream."""

    file: str
    offset: int
    length: int
    deflated: bool = False
    crc: int | None = None
    """The CRC of the stored bytes, before any inflating. Once it is set, every later read is compared with it."""


class Change(NamedTuple):
    """One edit that `pkg` made to a file."""

    rule: str
    """The id of the rule whose finding it mends, or `JOINED`."""
    message: str
    sha256_before: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Blob:
    origin: str
    """Where the file came from, for messages: `drop.zip!/lib/x.dll`."""
    size: int
    crc: int
    sha256: str
    extent: Extent | None = None
    """None for content that `pkg` made itself."""
    content: bytes = b""
    """The whole of a metadata file or a generated one, or else its first `HEAD_SIZE` bytes.

    Those are kept only of a file that is named as native code, and of a Git LFS pointer.
    """
    binaries: tuple[Binary, ...] = ()
    static_library: StaticLibrary | None = None
    classes: tuple[JavaClass, ...] = ()
    """One for a class file. For a JAR that is packaged unopened, its classes that have native methods."""
    jar_files: frozenset[tuple[str, int | None]] | None = None
    """For a JAR that is packaged unopened, the path and the CRC of each file in it."""
    damage: str | None = None
    """Why a file that starts like a binary could not be read as one."""
    script: bool = False
    """It starts with `#!`."""
    format: FileFormat | None = None
    """The format of a file that is neither text nor a binary, or of the archive appended to a program or script."""
    unread: Unread | None = None
    """Set where the file may hold code that the rules do not see."""
    named_as_archive: bool = False
    """Its name has the suffix of an archive or of a package format."""
    needs_unique_name: bool = False
    """It was bundled into a package that shares a process with others, which may bundle another build of it."""
    changes: tuple[Change, ...] = ()
    """The edits that made this content from an input's. They are reported for each package that holds it."""

    @classmethod
    def of(cls, content: bytes, origin: str = "pkg") -> Self:
        digest = hashlib.sha256(content).hexdigest()
        return cls(origin=origin, size=len(content), crc=zlib_ng.crc32(content), sha256=digest, content=content)

    @property
    def is_in_memory(self) -> bool:
        """Whether `content` is the whole file."""
        return len(self.content) == self.size

    @property
    def text(self) -> str:
        """The text of a metadata file, with LF line endings."""
        if not self.is_in_memory:
            raise ValueError(f"{self.origin} is not among the files whose content the scanner keeps")
        return decode(self.content, self.origin)

    @property
    def lenient_text(self) -> str:
        """Like `text`, but falls back to Latin-1. That is enough for the rules, which read only ASCII fields."""
        try:
            return self.text
        except PkgError:
            return self.content.decode("latin-1").replace("\r\n", "\n")

    @property
    def native(self) -> tuple[Binary, ...]:
        return tuple(binary for binary in self.binaries if binary.is_native)

    @property
    def platforms(self) -> tuple[Platform, ...]:
        return tuple(sorted({binary.platform for binary in self.native}))

    @property
    def is_static_for_known_platform(self) -> bool:
        """Whether it is a static library whose platform was read. That is all that the rules ask of one."""
        return bool(self.static_library and self.static_library.targets)

    def fitting(self, platforms: Iterable[Platform]) -> tuple[Platform, ...]:
        """Those of `platforms` that it has code for."""
        return tuple(each for each in platforms if any(binary.runs_on(each) for binary in self.native))

    def for_platforms(self, platforms: Iterable[Platform]) -> Self:
        """The same content, with one of `platforms` as the settled platform of each of its binaries."""
        pairs = zip(self.binaries, platforms, strict=True)
        return replace(self, binaries=tuple(replace(binary, platform=platform) for binary, platform in pairs))

    def replaced_by(self, new: Self, changes: Iterable[tuple[str, str]] = ()) -> Self:
        """`new` as an edited form of this file, with its origin and platforms. Each change is a rule and a message."""
        recorded = (*self.changes, *(Change(rule, message, self.sha256) for rule, message in changes))
        settled = new.for_platforms(binary.platform for binary in self.binaries)
        return replace(settled, origin=self.origin, changes=recorded)
