"""Place loose debug symbols in the folder of their library, where a debugger looks for them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from packager.core.file_names import folder_of, symbols_name
from packager.core.platforms import Platform, named_in
from packager.ecosystems.shared.absent_platforms import PlatformFile
from packager.model.entry import Entry
from packager.model.file_platforms import origin_names

_SYSTEMS = {"pdb": "win", "dsym": "osx"}
_ANY_NAME = ""


def place_symbols(symbols: Sequence[PlatformFile], libraries: Sequence[PlatformFile]) -> Iterator[Entry]:
    """Move each symbol file or `.dSYM` bundle to the folder of the library that was nearest to it on disk.

    Distance is measured on the original paths, so the result does not depend on which folders were given as inputs.
    """
    libraries_in: dict[tuple[str, str], list[PlatformFile]] = defaultdict(list)
    for library in libraries if symbols else ():
        for scope in _search_scopes(origin_names(library.entry.blob.origin)):
            libraries_in[scope].append(library)
    folders: dict[tuple[tuple[str, ...], tuple[Platform, ...]], str | None] = {}
    for entry, declared in symbols:
        relative_path = symbols_name(entry.path)
        bundle = tuple(origin_names(entry.blob.origin)[: -relative_path.count("/") or None])
        if (bundle, declared) not in folders:
            candidates = (libraries_in[scope] for scope in _search_scopes(bundle))
            folders[bundle, declared] = _find_folder(bundle[-1], declared, candidates)
        yield entry.at(f"{folder}/{relative_path}") if (folder := folders[bundle, declared]) else entry


def _search_scopes(names: Sequence[str]) -> list[tuple[str, str]]:
    """The (folder, stem) pairs to search for a file's library, nearest first.

    For each folder above the file, libraries with the same stem come first, and then those of any name.
    """
    ancestors = ("/".join(names[:depth]) for depth in reversed(range(len(names))))
    return [(folder, stem) for folder in ancestors for stem in (names[-1].partition(".")[0], _ANY_NAME)]


def _find_folder(name: str, declared: Sequence[Platform], candidates: Iterable[Sequence[PlatformFile]]) -> str | None:
    """The folder for a symbol file, given groups of libraries, nearest first.

    None if different libraries of several platforms are equally near, or if nothing tells the platform.
    """
    system = _SYSTEMS.get(name.rpartition(".")[2])

    def suits(platform: Platform) -> bool:
        is_of_its_system = platform.os == system if system else platform.os not in _SYSTEMS.values()
        return is_of_its_system and (platform in declared or not declared)

    for libraries in candidates:
        owners = [(platform, entry) for entry, platforms in libraries for platform in filter(suits, platforms)]
        if len({platform for platform, _ in owners}) > 1 and len({entry.blob.sha256 for _, entry in owners}) > 1:
            return None
        if owners:
            platform, folder = min((platform, folder_of(entry.path)) for platform, entry in owners)
            # Where all platforms share one folder, their symbols would clash in it.
            return folder if named_in(folder) else str(platform)
    return str(declared[0]) if len(declared) == 1 else None
