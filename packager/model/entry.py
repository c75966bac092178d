"""A file or link at a path in a tree, and operations on lists of them."""

import posixpath
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from packager.core.file_names import is_symbols
from packager.core.platforms import Platform
from packager.model.blob import Blob


@dataclass(frozen=True, slots=True)
class Entry:
    """A file or a symbolic link in a tree. `path` has `/` as its separator on every system."""

    path: str
    blob: Blob
    """For a link, the text of its target."""
    executable: bool = False
    link: str | None = None

    @classmethod
    def made(cls, path: str, content: bytes | str) -> Self:
        return cls(path, Blob.of(content.encode() if isinstance(content, str) else content))

    @classmethod
    def linking(cls, path: str, target: str, origin: str = "pkg") -> Self:
        return cls(path, Blob.of(target.encode(), origin), link=target)

    @property
    def holds_symbols(self) -> bool:
        """Whether it is separate debug symbols, by its name or, as for a program's `tool.debug`, by its content."""
        return is_symbols(self.path) or any(binary.role == "debug" for binary in self.blob.binaries)

    def at(self, path: str) -> Self:
        return type(self)(path, self.blob, self.executable, self.link)

    def with_content(self, content: bytes) -> Self:
        """The entry with other content. If that is what it has, it keeps its compressed data."""
        blob = Blob.of(content, self.blob.origin)
        return self if blob.sha256 == self.blob.sha256 else replace(self, blob=blob)


class Folders:
    """Tests whether a folder contains any of the given paths.

    It searches the sorted paths, because a set of all their parents would need memory quadratic in a path's depth.
    """

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = sorted(paths)

    def __contains__(self, folder: str) -> bool:
        index = bisect_left(self._paths, f"{folder}/")
        return index < len(self._paths) and self._paths[index].startswith(f"{folder}/")


def platforms_of(entries: Iterable[Entry]) -> tuple[Platform, ...]:
    native = (entry for entry in entries if entry.blob.binaries and not is_symbols(entry.path))
    return tuple(sorted({platform for entry in native for platform in entry.blob.platforms}))


def below(folder: str, entries: Iterable[Entry]) -> list[Entry]:
    """Move the entries into `folder`. An empty `folder` leaves them at the top."""
    return [entry.at(f"{folder}/{entry.path}") for entry in entries] if folder else list(entries)


def distinct(entries: Iterable[Entry]) -> tuple[Entry, ...]:
    """Drop repeats of the same path and content, preferring an executable copy.

    Different files at one path are all kept, so that the `conflict` rule can report them.
    """
    first: dict[tuple[str, str], Entry] = {}
    for entry in entries:
        earlier = first.setdefault((entry.path, entry.blob.sha256), entry)
        if entry.executable and not earlier.executable:
            first[entry.path, entry.blob.sha256] = entry
    return tuple(first.values())


def parents(path: str) -> list[str]:
    """`a` and `a/b` for `a/b/c`."""
    found = []
    while path := posixpath.dirname(path):
        found.append(path)
    return found[::-1]
