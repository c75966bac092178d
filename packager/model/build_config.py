"""The files through which a consumer's build finds a library: CMake package files and pkg-config files.

`cmake_package.py` and `pkg_config.py` read the paths that they name. This module has what the two share.
"""

import posixpath
import re
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import NamedTuple, Self

import msgspec

from packager.core.file_names import file_name, folder_of
from packager.core.regex import Regex

BUILD_CONFIG = Regex(r"\.(?:cmake|pc)$", re.IGNORECASE)
"""Matches their paths. The scanner keeps their content in memory."""

PACKAGE_ROOT = "\ud800"
"""Stands for the folder that the package is unpacked in, in the value of a variable. No decoded text contains it."""

UNKNOWN = "\ud801"
"""Stands for text that is known only on the consumer's machine, in the value of a variable."""

_VARIABLE = Regex(r"\$(ENV|CACHE)?\{([^${}]*+)\}")
_ABSOLUTE = Regex(r"/|[A-Za-z]:[/\\]")
_LONGEST_VALUE = 2**16


class NamedPath(msgspec.Struct, frozen=True, kw_only=True):
    """A file or folder that a consumer's build is told to use."""

    path: str
    """With variables expanded. Unless it is absolute, it is relative to the package's top, and may start with `..`."""
    is_absolute: bool
    source: str
    """The property, command or flag that names it, such as `IMPORTED_LOCATION_RELEASE` or `-I`."""
    span: tuple[int, int]
    """The start and end of the text that it was expanded from. A variable there may hold several paths."""
    is_certain: bool = True
    """False if the build may never use it, as with a variable that is only offered to the consumer."""
    libraries: tuple[str, ...] = ()
    """For a folder in which the linker or the loader searches, the `-l` names that it is searched for."""

    @property
    def is_inside(self) -> bool:
        """Whether it leads into the package, whether or not anything is there."""
        return not self.is_absolute and self.path.partition("/")[0] != ".."

    @classmethod
    def parse(cls, value: str, source: str, span: tuple[int, int]) -> Self | None:
        """None unless the expanded `value` is an absolute path, or one that starts at `PACKAGE_ROOT`."""
        path = value.removeprefix(PACKAGE_ROOT)
        if UNKNOWN in path or PACKAGE_ROOT in path or "$" in path or not _ABSOLUTE.match(path or "/") or not value:
            return None
        is_absolute = path == value
        path = posixpath.normpath(path.replace("\\", "/") if is_absolute else f"./{path}")
        printable = path.encode(errors="surrogateescape").decode(errors="replace")
        return cls(path=printable, is_absolute=is_absolute, source=source, span=span)


class PathEdit(NamedTuple):
    """New text for the span of one path."""

    named: NamedPath
    text: str
    places: Sequence[str]
    """The paths in the package that `text` stands for."""


def apply_edits(text: str, edits: Iterable[PathEdit]) -> str:
    pieces, position = [], 0
    for (start, end), new in sorted((edit.named.span, edit.text) for edit in edits):
        pieces += [text[position:start], new]
        position = end
    return "".join([*pieces, text[position:]])


def path_from(variable: str, folder: str, path: str) -> str:
    """`${variable}/../x`, where the variable holds `folder`. The escapes are those that both kinds of file read."""
    relative = posixpath.relpath(f"/{path}", f"/{folder}")
    return f"${{{variable}}}" + ("" if relative == "." else re.sub(r"[ #()']", r"\\\g<0>", f"/{relative}"))


def is_in_source_tree(path: str, files: Container[str]) -> bool:
    """Whether a file is in a source tree's top folder or its `cmake/`, from where it is yet to be installed."""
    folder = folder_of(path)
    tops = [folder, folder_of(folder)] if file_name(folder).lower() == "cmake" else [folder]
    return any(f"{top}/CMakeLists.txt".lstrip("/") in files for top in tops)


def is_absolute(value: str) -> bool:
    return _ABSOLUTE.match(value) is not None


def expand(text: str, variables: Mapping[str, str]) -> str:
    """Replace each `${name}`. A value that grows past any real one's length is unknown, which bounds the memory."""
    room = _LONGEST_VALUE

    def value(match: re.Match[str]) -> str:
        nonlocal room
        found = UNKNOWN if match[1] else variables.get(match[2], UNKNOWN)
        room -= len(found)
        return found if room >= 0 else UNKNOWN

    return _VARIABLE.sub(value, text)
