"""A file or link at a path in a tree, and operations on lists of them."""

import posixpath
import sys
from collections.abc import Iterable
from typing import Self

import msgspec

from packager.core.file_names import is_symbols
from packager.core.platforms import Platform
from packager.core.repeats import likely_repeats
from packager.model.blob import Blob


class Entry(msgspec.Struct, frozen=True, eq=False, gc=False):
    """A file or a symbolic link in a tree. Make one with `Entry(path, blob)`.

    Its `path` is kept in two parts, so that moving a whole tree into a folder makes no new string for each file.
    """

    tail: str
    blob: Blob
    executable: bool = False
    prefix: str = ""

    @classmethod
    def made(cls, path: str, content: bytes | str) -> Self:
        return cls(path, Blob.of(content.encode() if isinstance(content, str) else content))

    @classmethod
    def linking(cls, path: str, target: str, origin: str = "pkg") -> Self:
        return cls(path, Blob.of(target.encode(), origin).with_facts(link=target))

    @property
    def path(self) -> str:
        """It has `/` as its separator on every system."""
        return self.prefix + self.tail

    @property
    def link(self) -> str | None:
        """The target, if it is a symbolic link."""
        return self.blob.facts.link

    @property
    def holds_symbols(self) -> bool:
        """Whether it is separate debug symbols, by its name or, as for a program's `tool.debug`, by its content."""
        return is_symbols(self.path) or any(binary.role == "debug" for binary in self.blob.binaries)

    def at(self, path: str) -> Self:
        return self if path == self.path else type(self)(path, self.blob, self.executable)

    def with_blob(self, blob: Blob) -> Self:
        return self if blob is self.blob else msgspec.structs.replace(self, blob=blob)

    def with_content(self, content: bytes) -> Self:
        """The entry with other content. If that is what it has, it keeps its compressed data."""
        blob = Blob.of(content, self.blob.origin)
        return self if blob.sha256 == self.blob.sha256 else self.with_blob(blob)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Entry) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[str, Blob, bool]:
        return self.path, self.blob, self.executable


def platforms_of(entries: Iterable[Entry]) -> tuple[Platform, ...]:
    native = (entry for entry in entries if entry.blob.binaries and not is_symbols(entry.path))
    return tuple(sorted({platform for entry in native for platform in entry.blob.platforms}))


def below(folder: str, entries: Iterable[Entry]) -> list[Entry]:
    """Move the entries into `folder`. An empty `folder` leaves them at the top."""
    if not folder:
        return list(entries)
    return [Entry(each.tail, each.blob, each.executable, sys.intern(f"{folder}/{each.prefix}")) for each in entries]


def distinct(entries: Iterable[Entry]) -> tuple[Entry, ...]:
    """Drop repeats of the same path and content, preferring an executable copy.

    Different files at one path are all kept, so that the `conflict` rule can report them.
    """
    given = list(entries)
    repeated = likely_repeats((entry.path for entry in given), len(given))
    kept: list[Entry] = []
    positions: dict[tuple[str, bytes], int] = {}
    for entry in given:
        position = len(kept)
        if entry.path in repeated:
            position = positions.setdefault((entry.path, entry.blob.identity), position)
        if position == len(kept):
            kept.append(entry)
        elif entry.executable and not kept[position].executable:
            kept[position] = entry
    return tuple(kept)


def parents(path: str) -> list[str]:
    """`a` and `a/b` for `a/b/c`."""
    found = []
    while path := posixpath.dirname(path):
        found.append(path)
    return found[::-1]
