"""Find each import in a package as that system's loader would."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from packager.binaries.facts import Binary, Need
from packager.core.file_names import file_name, folder_of, library_name
from packager.linking.known_libraries import has_rules, is_system
from packager.model.entry import Entry

_OWN_FOLDER = re.compile(r"(?:\$ORIGIN|\$\{ORIGIN\}|@loader_path|(?P<program>@executable_path))(?=/|$)")


@dataclass(frozen=True, slots=True, eq=False)
class PlacedBinary:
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

    def fits(self, other: Binary) -> bool:
        """Whether the two can be loaded into one process."""
        return self.binary.runs_on(other.platform) or other.runs_on(self.binary.platform)

    def relative(self, path: str) -> str | None:
        """Expand `$ORIGIN` or its macOS equivalents to a path in the package. None for any other path."""
        start = _OWN_FOLDER.match(path)
        if not start or (start["program"] and self.binary.role != "executable"):
            return None
        return joined(self.folder, path[start.end() :].lstrip("/"))

    @property
    def search_folders(self) -> list[str]:
        return [folder for path in self.binary.search_paths if (folder := self.relative(path)) is not None]


@dataclass(frozen=True, slots=True)
class Import:
    """One imported library of one binary, and where it was found.

    `found`: the loader finds it in the package. `system`: the OS provides it. `unreachable`: it is in the package, but
    not where the loader looks. `other-version`: the package has it only under a name with another version. `outside`:
    it is in neither the package nor the OS.
    """

    importer: PlacedBinary
    need: Need
    outcome: Literal["found", "system", "unreachable", "other-version", "outside"]
    provider: PlacedBinary | None = None

    @property
    def is_lacking(self) -> bool:
        return self.outcome in ("other-version", "outside")


def resolve(binaries: Iterable[PlacedBinary], preloaded: Callable[[PlacedBinary], bool]) -> list[Import]:
    """Resolve the imports of every binary whose platform has rules.

    `preloaded` says whether the package's own loader loads a library before those that import it.
    """
    loader = _Loader([placed for placed in binaries if has_rules(placed.binary.platform)], preloaded)
    return [loader.look_up(placed, need) for placed in loader.binaries for need in placed.binary.needs]


def places_for(importer: PlacedBinary, need: Need, folders: Iterable[str]) -> list[str]:
    """The paths inside the package that the system's loader tries, given the folders that it searches."""
    if importer.binary.format == "pe":
        return [joined(importer.folder, need.name)]
    if (own := importer.relative(need.name)) is not None:
        return [own]
    searched = need.name.startswith("@rpath/") if importer.binary.format == "macho" else "/" not in need.name
    return [joined(folder, need.name.removeprefix("@rpath/")) for folder in folders] if searched else []


def lookup_name(name: str, binary: Binary) -> str:
    """A file name in the form that the binary's system compares: lower case on Windows."""
    return file_name(name).lower() if binary.format == "pe" else file_name(name)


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
            for name in {lookup_name(name, placed.binary) for name in (placed.installed, _loaded_name(placed))}:
                self._by_name[name].append(placed)

    def candidates(self, importer: PlacedBinary, need: Need) -> Iterator[PlacedBinary]:
        """The binaries that could satisfy an import, whether or not the loader would find them."""
        named = self._by_name.get(lookup_name(need.name, importer.binary), ())
        return (placed for placed in named if placed.fits(importer.binary))

    def lacks(self, importer: PlacedBinary, need: Need) -> bool:
        """Whether neither these binaries nor the system have an import. False on a platform without rules."""
        is_met = any(self.candidates(importer, need)) or _is_system(importer, need)
        return has_rules(importer.binary.platform) and not is_met


class _Loader:
    def __init__(self, binaries: list[PlacedBinary], preloaded: Callable[[PlacedBinary], bool]) -> None:
        self.binaries = binaries
        self._preloaded = preloaded
        self._candidates = BinaryIndex(binaries).candidates
        self._by_unversioned_name: dict[str, list[PlacedBinary]] = defaultdict(list)
        for placed in binaries:
            self._by_unversioned_name[_unversioned_name(placed.installed)].append(placed)
        self._inherited: dict[PlacedBinary, set[str]] = defaultdict(set)
        self._providers: dict[PlacedBinary, set[PlacedBinary]] = defaultdict(set)
        self._importers: dict[PlacedBinary, set[PlacedBinary]] = defaultdict(set)
        self._propagate()

    def look_up(self, importer: PlacedBinary, need: Need) -> Import:
        if provider := self._find_provider(importer, need):
            return Import(importer, need, "found", provider)
        if _is_system(importer, need):
            return Import(importer, need, "system")
        if provider := _nearest(importer, self._candidates(importer, need)):
            return Import(importer, need, "unreachable", provider)
        other_versions = (
            placed
            for placed in self._by_unversioned_name.get(_unversioned_name(need.name), ())
            if placed is not importer
        )
        if provider := _nearest(importer, (placed for placed in other_versions if placed.fits(importer.binary))):
            return Import(importer, need, "other-version", provider)
        return Import(importer, need, "outside")

    def _propagate(self) -> None:
        """Pass search folders and loaded libraries down from each binary to its imports, until nothing changes.

        A library also finds what its importer has already loaded, and what is on its importer's RPATH.
        """
        pending = dict.fromkeys(self.binaries)
        while pending:
            importer, _ = pending.popitem()
            found = {provider for need in importer.binary.needs if (provider := self._find_provider(importer, need))}
            own = importer.search_folders if importer.binary.search_paths_inherited else []
            folders = self._inherited[importer].union(own)
            loads_more = not found <= self._providers[importer]
            self._providers[importer] |= found
            for provider in found:
                self._importers[provider].add(importer)
                if loads_more or not folders <= self._inherited[provider]:
                    self._inherited[provider] |= folders
                    pending[provider] = None

    def _is_loaded_with(self, placed: PlacedBinary, other: PlacedBinary) -> bool:
        """Whether a binary that loads `other` loads this one too."""
        return not self._importers[placed].isdisjoint(self._importers[other])

    def _find_provider(self, importer: PlacedBinary, need: Need) -> PlacedBinary | None:
        if not (candidates := list(self._candidates(importer, need))):
            return None
        has_runpath = importer.binary.search_paths and not importer.binary.search_paths_inherited
        inherited = [] if has_runpath else sorted(self._inherited[importer])
        if importer.binary.format == "pe":
            on_path = (placed for placed in candidates if _is_on_dll_path(placed, importer))
        else:
            places = places_for(importer, need, [*importer.search_folders, *inherited])
            on_path = (placed for place in places for placed in candidates if placed.installed == place)
        wanted = need.name.lower() if importer.binary.format == "pe" else need.name
        in_memory = (
            placed
            for placed in candidates
            if _loaded_name(placed) == wanted
            and (
                self._is_loaded_with(placed, importer) or (placed.folder == importer.folder and self._preloaded(placed))
            )
        )
        return _nearest(importer, on_path) or next(in_memory, None)


def _loaded_name(placed: PlacedBinary) -> str:
    """The name that an import must have to be satisfied by this library once it is loaded."""
    return file_name(placed.installed).lower() if placed.binary.format == "pe" else placed.binary.soname or ""


def _unversioned_name(path: str) -> str:
    named = library_name(path)
    return named.unversioned if named else path


def _is_on_dll_path(placed: PlacedBinary, importer: PlacedBinary) -> bool:
    """Whether a DLL is beside its importer, in an install tree's `bin`, or in a repaired wheel's `.libs` folder."""
    beside = (importer.folder, joined(importer.folder, "../bin"))
    return placed.folder in beside or placed.folder.endswith(".libs")


def _is_system(importer: PlacedBinary, need: Need) -> bool:
    tail = need.name.removeprefix("@rpath/")
    searched = [f"{path.rstrip('/')}/{tail}" for path in importer.binary.search_paths if tail != need.name]
    # Having /usr/lib on the search path does not make every import a system library, so only Apple's names count.
    apple_paths = [path for path in searched if re.match(r"lib(?:c\+\+|z\.|objc|System)|\w+\.framework/", tail)]
    return any(is_system(name, importer.binary.platform) for name in [need.name, *apple_paths])


def _nearest(importer: PlacedBinary, binaries: Iterable[PlacedBinary]) -> PlacedBinary | None:
    return max(binaries, key=lambda placed: len(posixpath.commonprefix([placed.path, importer.path])), default=None)
