"""A tree of files: an input as it was scanned, or a package as it will be written."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self

from packager.core.file_names import is_symbols
from packager.core.finding import Finding
from packager.core.platforms import Platform, named_in
from packager.model.blob import Blob

TreeKind = Literal["folder", "file", "zip", "tar", "jar", "wheel", "nupkg"]
"""A 7z archive is read as a `zip`, since planners and rules treat the two alike."""

_KINDS: dict[str, TreeKind] = {
    **dict.fromkeys((".zip", ".aar"), "zip"),
    **dict.fromkeys((".tar", ".tar.gz", ".tgz", ".tar.zst", ".tzst", ".tar.xz", ".txz", ".tar.bz2", ".tbz2"), "tar"),
    ".jar": "jar",
    ".whl": "wheel",
    ".nupkg": "nupkg",
}
_INPUT_KINDS: dict[str, TreeKind] = {**_KINDS, ".7z": "zip"}
_ARCHIVE_SUFFIX = re.compile(f"(?:{'|'.join(map(re.escape, _INPUT_KINDS))})$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Entry:
    """A file or a symbolic link, by its path with `/` between names."""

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

    def at(self, path: str) -> Self:
        return type(self)(path, self.blob, self.executable, self.link)


@dataclass(frozen=True, slots=True, kw_only=True)
class Tree:
    name: str
    """The file's or the folder's own name."""
    kind: TreeKind
    entries: tuple[Entry, ...]
    """A path may stand twice: that is for the rules to judge, and a writer takes the first."""
    origin: str = ""
    folders: tuple[str, ...] = ()
    """Folders with nothing in them."""
    stated: tuple[Platform, ...] = ()
    """What the user said it is for, with `PLATFORM=INPUT`."""
    archive_size: int | None = None
    """Of the archive that it was read from, if it was."""
    file: Blob | None = None
    """That archive itself, where the scanner was asked to hash it."""
    flaws: tuple[Finding, ...] = ()
    """What was wrong with that archive, and has been read past."""
    warnings: tuple[Finding, ...] = ()
    """What may have been read wrongly. Unlike a flaw, it carries over into a package that is made from this tree."""

    @property
    def stem(self) -> str:
        return without_archive_suffix(self.name)

    @property
    def binary_platforms(self) -> tuple[Platform, ...]:
        return platforms_of(self.entries)

    @property
    def platforms(self) -> tuple[Platform, ...]:
        """As stated, else as the binaries tell, else as the name does."""
        return self.stated or self.binary_platforms or named_in(self.stem)

    def find(self, path: str) -> Entry | None:
        return next((entry for entry in self.entries if entry.path == path), None)


class Folders:
    """The folders above some paths. A set of them would take memory in the square of each path's depth."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = sorted(paths)

    def __contains__(self, folder: str) -> bool:
        index = bisect_left(self._paths, f"{folder}/")
        return index < len(self._paths) and self._paths[index].startswith(f"{folder}/")


def platforms_of(entries: Iterable[Entry]) -> tuple[Platform, ...]:
    native = (entry for entry in entries if entry.blob.binaries and not is_symbols(entry.path))
    return tuple(sorted({platform for entry in native for platform in entry.blob.platforms}))


def below(folder: str, entries: Iterable[Entry]) -> list[Entry]:
    """The entries inside `folder`, which may be empty for the top."""
    return [entry.at(f"{folder}/{entry.path}") for entry in entries] if folder else list(entries)


def distinct(entries: Iterable[Entry]) -> tuple[Entry, ...]:
    """Identical files collapse. Different ones under one path all stay, for the rules to name."""
    first: dict[tuple[str, str], Entry] = {}
    for entry in entries:
        earlier = first.setdefault((entry.path, entry.blob.sha256), entry)
        if entry.executable and not earlier.executable:
            first[entry.path, entry.blob.sha256] = entry
    return tuple(first.values())


def kind_of(name: str) -> TreeKind:
    """The kind of tree that a zip or a tarball of this name holds."""
    suffix = _ARCHIVE_SUFFIX.search(name)
    return _KINDS.get(suffix[0].lower(), "file") if suffix else "file"


def input_kind_of(name: str) -> TreeKind:
    """As `kind_of`, and for the 7z archives that `pkg` reads but never writes."""
    suffix = _ARCHIVE_SUFFIX.search(name)
    return _INPUT_KINDS[suffix[0].lower()] if suffix else "file"


def without_archive_suffix(name: str) -> str:
    return _ARCHIVE_SUFFIX.sub("", name)


def parents(path: str) -> list[str]:
    """`a` and `a/b` for `a/b/c`."""
    found = []
    while path := posixpath.dirname(path):
        found.append(path)
    return found[::-1]
