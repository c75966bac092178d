"""What the scanner, the writer and the general rules need to know about a package format.

They ask the `Format` of a tree, and never test its name. How a format is packaged, tested and published is described
one layer up, by its `Ecosystem`.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from packager.binaries.facts import Binary, Version
from packager.core.finding import Severity
from packager.core.platforms import Platform, platforms_named
from packager.model.entry import Entry


@dataclass(frozen=True, slots=True)
class Place:
    """A folder or a part of a path that says which platform a file is for."""

    name: str
    """The platform as the path spells it."""
    platforms: tuple[Platform, ...]
    is_certain: bool
    """A loader is known to choose files by it. Otherwise it is only a name that looks like a platform's."""

    def suits(self, binary: Binary) -> bool:
        return any(map(binary.runs_on, self.platforms))


@dataclass(frozen=True, slots=True)
class Promise:
    """The platforms and the oldest system versions for which a platform tag lets installers choose a package."""

    tag: str = field(compare=False)
    platforms: tuple[Platform, ...]
    """Empty for a tag that stands for every platform, and for one that `pkg` does not know."""
    glibc: Version | None = None
    macos: Version | None = None
    musl: Version | None = None


class Format:
    """The answers here are those for plain files, folders, zips and tarballs. A format overrides what differs."""

    # Reading and writing

    name = "archive"
    """The `kind` of its packages in `release.json`."""
    suffix = ""
    container: Literal["zip", "tar"] = "zip"
    marker: str | None = None
    """A path that every such package holds. It is needed where plain archives or other formats have the same suffix."""
    metadata_files: re.Pattern[str] | None = None
    """Is searched for in each path. The scanner keeps these files in memory, so that planners and rules open none."""
    has_folder_entries = True
    duplicate_names: Severity = "warning"
    """How grave it is if the archive holds one name twice."""

    @property
    def is_package(self) -> bool:
        """Whether a package manager takes it as a whole, with its metadata. Such a format cannot hold links."""
        return bool(self.suffix)

    def entry_rank(self, name: str) -> int:
        """Entries are written by rank, and then by name."""
        return 0

    # Where files end up

    is_unpacked = True
    """Whether its files are written to the user's disk, where their names must be valid."""

    def unpacked_path(self, path: str) -> str:
        """Where a file lies once the package is installed."""
        return path

    def loaded_path(self, path: str) -> str:
        """Where a library lies when it is loaded, which decides what it finds beside itself."""
        return self.unpacked_path(path)

    def install_folder_length(self, stem: str) -> int:
        """The usual length of the path that a package of this name is unpacked to on Windows."""
        return 50

    # Platforms

    has_platform_tags = False
    """Whether installers choose a package by the platform tags in its name."""
    platform_source = "the package's name"
    """What findings call the source of `declared_platforms`."""

    def promises(self, name: str) -> Sequence[Promise]:
        """What each platform tag in a package's file name promises."""
        return ()

    def declared_platforms(self, name: str, stem: str, systems: Collection[str]) -> tuple[Platform, ...]:
        """The platforms that a package's name says it is for. `systems` are those of its binaries."""
        return platforms_named(stem)

    def is_installed_everywhere(self, name: str) -> bool:
        """Whether a package of this name that declares no platform is installed on every system."""
        return False

    def platform_folder(self, path: str) -> Place | None:
        """The folder by which the format's own loader chooses this file. It has no platforms if it names none."""
        return None

    # Loading

    follows_layout = False
    """Whether the package's own code loads its libraries, from the paths in the `[jar]` table of a layout."""
    loads_by_path = False
    """Whether the loader chooses libraries by their paths alone, and so tries whatever lies there."""
    loads_extension_modules = False
    """Whether Python's `import` loads the extension modules in it."""
    copies_imported_libraries = False
    """Whether a library that is imported under another name than users load it by has to be there twice."""

    def stands_in_for_a_library(self, path: str) -> bool:
        """Whether a platform's folder that holds only this file is complete. Asked only if `loads_by_path`."""
        return False

    def dependencies(self, metadata: Iterable[Entry]) -> list[str]:
        """The packages that an installer brings along, according to these files of a package."""
        return []

    # Comparing builds

    def name_without_version(self, stem: str, paths: Iterable[str]) -> str | None:
        """A package's name with `*` for its version, where only its content tells where the version starts."""
        return None

    def name_without_platform(self, name_without_version: str) -> str:
        """The part of a name that a product's packages for all platforms share."""
        return name_without_version.partition("*")[0]

    def __repr__(self) -> str:
        return f"<Format {self.name}>"


PLAIN = Format()
