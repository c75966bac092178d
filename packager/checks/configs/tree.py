"""The install tree or build tree that a CMake or pkg-config file belongs to. A package may have several."""

import posixpath
import re
from collections.abc import Iterable

from packager.checks.configs.contents import Contents
from packager.core.file_names import file_name, folder_of
from packager.model.entry import parents

_LIB = r"lib(?:32|64|x32)?(?:/\w+-\w+-[\w-]+)?"
_INSTALL_FOLDER = re.compile(rf"(?:^|/)(?:{_LIB}|libdata|share)(?:/cmake/[^/]+|/[^/]+/cmake|/[^/]+|)$", re.IGNORECASE)
_PLAIN_FOLDER = re.compile(r"(?:^|/)(?:cmake(?:/[^/]+)?|pkgconfig)$", re.IGNORECASE)
_BELOW_PREFIX = re.compile(rf"(?P<prefix>.+)/(?:(?:{_LIB}|bin)(?:/[^/]+)?|include(?:/[^/]+){{0,2}})")
_INSTALL_SCRIPT = "cmake_install.cmake"
_INSTALL_SCRIPT_HEADER = re.compile(
    r'# Install script for directory: (?P<source>.*)\n(?:.*\n){3} *set\(CMAKE_INSTALL_PREFIX "(?P<prefix>.*?)/?"'
)
_LINKED_NAMES = ("lib{}.so", "lib{}.a", "lib{}.dylib", "lib{}.tbd", "lib{}.dll.a", "{}.lib", "lib{}.lib")
_UNWRITABLE = re.compile(r'[$;"\\<>\x00-\x1f]')


class ConfigTree:
    """Its methods give only paths that the config file can name, and leave out those of other platforms' trees."""

    def __init__(self, contents: Contents, folder: str) -> None:
        """`folder` is that of the config file."""
        self._contents = contents
        self._install_root = contents.install_root(f"{folder}/")
        self.top, self.may_be_build_tree = _find_top(folder, contents)
        script = _INSTALL_SCRIPT_HEADER.match(contents.text_of(join(self.top, _INSTALL_SCRIPT)))
        self.source_folder, self.install_prefix = script.groups() if script else ("", "")
        """As a build tree's install script states them. Otherwise they are empty."""

    def has(self, path: str) -> bool:
        return self._can_name(path) and self._contents.has(path)

    def find(self, tail: str) -> str | None:
        """The path that is `tail` from the top. What `--add` brings in for several trees lies above them."""
        tops = [self.top, *parents(self.top)[::-1], "."] if tail else [self.top]
        return next(filter(self.has, (join(top, tail) for top in tops)), None)

    def tail_of(self, path: str) -> str:
        """A relative path as it would be from the top, also if it climbs too far for where its file now lies."""
        shared = posixpath.commonprefix([path.split("/"), self.top.split("/")])
        return "/".join(name for name in path.split("/")[len(shared) :] if name not in (".", ".."))

    def find_file(self, path: str, *, in_any_version: bool) -> str | None:
        """The one file of this name. Of several, the one whose path from the top is how `path` ends."""
        name = file_name(path)
        found = self._own(self._contents.files_named(name))
        if in_any_version and not found:
            found = self._own(self._contents.versions_of(name))
        found = [each for each in found if "." in name or self._contents.is_binary(each)]
        if len(found) > 1:
            found = [each for each in found if path.endswith(f"/{self.tail_of(each)}")]
        return max(found, key=len, default=None)

    def find_flattened(self, tail: str) -> str | None:
        """`include` for `include/x`, if it has headers named `x*`, or headers and no folders with others."""
        if file_name(above := folder_of(tail)) != "include" or not (folder := self.find(above)):
            return None
        names = [path[len(folder) + 1 :].lower() for path in self._contents.headers if path.startswith(f"{folder}/")]
        is_named_so = any(name.startswith(file_name(tail).lower()) and "/" not in name for name in names)
        return folder if is_named_so or (names and not any("/" in name for name in names)) else None

    def folders_with(self, library: str) -> list[str]:
        """The folders in which the linker would find a `-l` name."""
        names = [library[1:]] if library.startswith(":") else [form.format(library) for form in _LINKED_NAMES]
        return self._folders_of(path for name in names for path in self._contents.files_named(name))

    def library_folders(self) -> list[str]:
        """Those such as `lib`. Without one, all that have shared libraries."""
        folders = self._folders_of(self._contents.shared_libraries)
        return [folder for folder in folders if re.fullmatch(_LIB, self.tail_of(folder))] or folders

    def _folders_of(self, paths: Iterable[str]) -> list[str]:
        return sorted({folder_of(path) or "." for path in self._own(paths)})

    def _own(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if (self.top == "." or is_below(self.top, path)) and self._can_name(path)]

    def _can_name(self, path: str) -> bool:
        is_writable = not _UNWRITABLE.search(self.tail_of(path))
        return is_writable and self._contents.install_root(f"{path}/") == self._install_root


def prefix_of(path: str) -> str:
    """`/opt/x` for `/opt/x/lib/libx.so` or `/opt/x/include`. A path without such a folder is returned as it is."""
    return match["prefix"] if (match := _BELOW_PREFIX.fullmatch(path)) else path


def is_below(folder: str, path: str) -> bool:
    """True for the folder itself too, and false if `folder` is empty."""
    return bool(folder) and f"{path}/".startswith(f"{folder}/")


def join(folder: str, tail: str) -> str:
    return posixpath.normpath(posixpath.join(folder, tail))


def _find_top(folder: str, contents: Contents) -> tuple[str, bool]:
    """The top, and whether it may be that of a build tree. An install tree may lie inside a build tree."""
    installed = _INSTALL_FOLDER.search(folder)
    for top in [folder[: installed.start()]] if installed else ["", *parents(folder), folder]:
        if any(contents.has(join(top, name)) for name in ("CMakeCache.txt", _INSTALL_SCRIPT)):
            return top or ".", True
    usual = installed or _PLAIN_FOLDER.search(folder)
    return (folder[: usual.start()] if usual else folder) or ".", not usual
