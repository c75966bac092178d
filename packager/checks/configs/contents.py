"""A package as a consumer's build sees it once it is unpacked: its CMake and pkg-config files, and its paths."""

import posixpath
import re
from collections import defaultdict
from functools import cached_property
from typing import Literal

from packager.core.errors import PkgError
from packager.core.file_names import file_name, is_litter, is_symbols, library_name
from packager.core.regex import Regex
from packager.linking.package_view import PackageView
from packager.model.blob import Blob
from packager.model.build_config import BUILD_CONFIG, NamedPath, is_in_source_tree
from packager.model.entry import Entry
from packager.model.files import Folders
from packager.model.links import follow, link_targets

Fault = Literal["absent", "outside", "build machine", "installed software", "system"]
"""Why a path may fail. Every machine has a `system` path, so that is wrong only if the package's own is meant."""

_ON_EVERY_MACHINE = Regex(r"/usr/(?:include|lib|lib64)$|/System/|/usr/lib/lib\w+\.(?:tbd|dylib)$")
_INSTALLED_SOFTWARE = Regex(
    r"(?:/(?:usr|opt|lib\w*|Library|Applications)|[A-Z]:/(?:Program ?Files[^/]*|Windows))(?:/|$)", re.IGNORECASE
)
_HEADER = Regex(r"\.(?:h|hh|hpp|hxx|h\+\+|cuh|inl|mod)$", re.IGNORECASE)


def config_files(view: PackageView) -> dict[str, Entry]:
    """By their unpacked paths. A package that is never unpacked, such as a JAR, has none that a build can read."""
    return {
        view.format.unpacked_path(entry.path): entry
        for entry in (view.metadata if view.format.is_unpacked else ())
        if BUILD_CONFIG.search(entry.path)
        and not is_litter(entry.path)
        and not is_in_source_tree(entry.path, view.files)
    }


def config_text(blob: Blob) -> str:
    """Text that encodes back to the same bytes, unless it is UTF-16 or UTF-32, which neither program reads."""
    return blob.lenient_text if b"\0" in blob.content else blob.content.decode(errors="surrogateescape")


class Contents:
    """The files and folders of an unpacked package."""

    def __init__(self, view: PackageView) -> None:
        self.install_root = view.format.install_root
        self._ignores_case = bool(view.binaries) and all(each.binary.format != "elf" for each in view.binaries)
        unpacked = [entry.at(view.format.unpacked_path(entry.path)) for entry in view.files.values()]
        self._files = {entry.path: entry for entry in unpacked}
        self._links = link_targets(unpacked)
        self._paths = {self._key(path) for path in [*self._files, *view.tree.folders]}
        self._folders = Folders(self._paths)

    def fault_of(self, named: NamedPath) -> Fault | None:
        if not named.is_absolute:
            return "outside" if not named.is_inside else None if self.has(named.path) else "absent"
        is_installed = _INSTALLED_SOFTWARE.match(named.path)
        # A package that holds the whole path, as in `opt/engine/lib`, is meant to be unpacked at `/`.
        if is_installed and self.has(named.path.lstrip("/")):
            return None
        if _ON_EVERY_MACHINE.match(named.path):
            return "system"
        return "installed software" if is_installed else "build machine"

    def has(self, path: str) -> bool:
        if (real := self._follow(path)) is None:  # `bad-archive` reports such a link.
            return True
        return (key := self._key(real)) in ("", ".") or key in self._paths or key in self._folders

    def text_of(self, path: str) -> str:
        """Empty unless the package has this CMake or pkg-config file."""
        entry = self._files.get(path)
        return entry.blob.lenient_text if entry and entry.blob.is_in_memory else ""

    def is_binary(self, path: str) -> bool:
        entry = self._files.get(self._follow(path) or "")
        return bool(entry and entry.blob.binaries)

    def folders_merged_into(self, folder: str) -> int:
        """From how many folders on disk its headers came. `--add` merges a folder with one that is there already."""
        inside = [path for path in self.headers if path.startswith(f"{folder}/") and path not in self._links]
        origins = {
            self._files[path].blob.origin.replace("\\", "/").removesuffix(path[len(folder) :]) for path in inside
        }
        return len(origins)

    def files_named(self, name: str) -> list[str]:
        return self._by_name.get(self._key(name), [])

    def versions_of(self, library: str) -> list[str]:
        """The files, without links, that have a version added to this name: `libz.so.1` for `libz.so`."""
        return [path for path, name in self.shared_libraries.items() if name == library and path not in self._links]

    @cached_property
    def shared_libraries(self) -> dict[str, str]:
        """The name without a version, by path."""
        return {path: name.unversioned for path in self._products if (name := library_name(path))}

    @cached_property
    def headers(self) -> list[str]:
        return [path for path in self._products if _HEADER.search(path)]

    @cached_property
    def header_folders(self) -> Folders:
        return Folders(self.headers)

    @cached_property
    def _products(self) -> list[str]:
        """The files that a config file may mean. A `.dSYM` and `CMakeFiles` have other files of the same names."""
        paths = (path for path in self._files if not is_symbols(path) and "/CMakeFiles/" not in f"/{path}")
        return [path for path in paths if self._follow(path) in self._files]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self._products:
            paths[self._key(file_name(path))].append(path)
        return paths

    def _follow(self, path: str) -> str | None:
        try:
            return follow(path, self._links) if self._links else posixpath.normpath(path)
        except PkgError:
            return None

    def _key(self, path: str) -> str:
        return path.lower() if self._ignores_case else path
