"""A binary at its place in a package, and an import with what became of it."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal

import msgspec

from packager.binaries.facts import Binary, Need
from packager.core.file_names import file_name, folder_of
from packager.core.platforms import Platform
from packager.core.regex import Regex
from packager.model.entry import Entry

_OWN_FOLDER = Regex(r"(?:\$ORIGIN|\$\{ORIGIN\}|@loader_path|(?P<program>@executable_path))(?=/|$)")

Identity = tuple[str, Platform, str]


class PlacedBinary(msgspec.Struct, frozen=True, eq=False):
    """A binary, or one slice of it, at its place in a package."""

    entry: Entry
    binary: Binary
    installed: str
    """Its path once the package is installed."""

    @property
    def path(self) -> str:
        return self.entry.path

    @property
    def folder(self) -> str:
        return folder_of(self.installed)

    @property
    def identity(self) -> Identity:
        """The same for the copies and links of one library in a folder, since the loader treats them all alike."""
        return self.entry.blob.sha256, self.binary.platform, self.folder

    def fits(self, other: Binary) -> bool:
        """Whether the two can be loaded into one process."""
        return self.binary.runs_on(other.platform) or other.runs_on(self.binary.platform)

    def relative(self, path: str, program: "PlacedBinary | None" = None) -> str | None:
        """Expand `$ORIGIN` or its macOS equivalents to a path in the package. None for any other path.

        `program` is the first binary in the process, if that is another than this one.
        """
        if not (start := _OWN_FOLDER.match(path)):
            return None
        base = (program or self) if start["program"] else self
        if start["program"] and base.binary.role != "executable":
            return None
        return joined(base.folder, path[start.end() :].lstrip("/"))

    @property
    def search_folders(self) -> list[str]:
        return [folder for path in self.binary.search_paths if (folder := self.relative(path)) is not None]


class Import(msgspec.Struct, frozen=True):
    """One imported library of one binary, and where it was found.

    `found`: the loader finds it in the package. `system`: the OS provides it. `unreachable`: it is in the package, but
    not where the loader looks. `other-version`: the package has it only under a name with another version. `outside`:
    it is in neither the package nor the OS.
    """

    importer: PlacedBinary
    need: Need
    outcome: Literal["found", "system", "unreachable", "other-version", "outside"]
    provider: PlacedBinary | None = None
    forwarder: PlacedBinary | None = None
    """The DLL that forwards an imported symbol to this library, if that is why the importer needs it."""
    is_ambiguous: bool = False
    """Whether another unreachable library, with other content, is as likely to be meant as `provider`."""

    @property
    def is_lacking(self) -> bool:
        return self.outcome in ("other-version", "outside")


def lookup_name(name: str, binary: Binary) -> str:
    """A file name in the form that the binary's system compares: lower case on Windows."""
    return file_name(name).lower() if binary.format == "pe" else file_name(name)


def imported_name(name: str, importer: Binary) -> str:
    """The `lookup_name` of the file that an import asks for. Windows adds `.dll` to a name that has no dot."""
    wanted = lookup_name(name, importer)
    return f"{wanted}.dll" if importer.format == "pe" and "." not in wanted else wanted


def joined(folder: str, path: str) -> str:
    whole = posixpath.normpath(posixpath.join(folder, path))
    return "" if whole == "." else whole


class BinaryIndex:
    """Binaries by the names that an import can have: their file name, and their SONAME or install name."""

    def __init__(self, binaries: Iterable[PlacedBinary]) -> None:
        self._by_name: dict[str, list[PlacedBinary]] = defaultdict(list)
        self.add(binaries)

    def add(self, binaries: Iterable[PlacedBinary]) -> None:
        for placed in binaries:
            for name in {lookup_name(name, placed.binary) for name in (placed.installed, placed.binary.soname or "")}:
                self._by_name[name].append(placed)

    def candidates(self, importer: PlacedBinary, need: Need) -> Iterator[PlacedBinary]:
        """The binaries that could satisfy an import, whether or not the loader would find them."""
        named = self._by_name.get(imported_name(need.name, importer.binary), ())
        return (placed for placed in named if placed.fits(importer.binary))
