"""File loose debug symbols under the folder of their library, where a debugger looks."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from packager.core.file_names import folder_of
from packager.core.platforms import Platform, named_in
from packager.ecosystems.shared.absent_platforms import Claimed
from packager.model.entry import Entry
from packager.model.file_platforms import origin_names

_OWN_PART = re.compile(r"[^/]+\.dSYM/.*|[^/]+$", re.IGNORECASE)
_SYSTEMS = {"pdb": "win", "dsym": "osx"}
_ANY_NAME = ""


def beside_libraries(symbols: Sequence[Claimed], libraries: Sequence[Claimed]) -> Iterator[Entry]:
    """Symbols belong to the library that lies nearest on the disk, whichever of those folders were the inputs."""
    below: dict[tuple[str, str], list[Claimed]] = defaultdict(list)
    for library in libraries if symbols else ():
        for circle in _circles(origin_names(library.entry.blob.origin)):
            below[circle].append(library)
    homes: dict[tuple[tuple[str, ...], tuple[Platform, ...]], str | None] = {}
    for entry, claimed in symbols:
        own = match[0] if (match := _OWN_PART.search(entry.path)) else entry.path
        bundle = tuple(origin_names(entry.blob.origin)[: -own.count("/") or None])
        if (bundle, claimed) not in homes:
            homes[bundle, claimed] = _home(bundle[-1], claimed, (below[circle] for circle in _circles(bundle)))
        yield entry.at(f"{home}/{own}") if (home := homes[bundle, claimed]) else entry


def _circles(names: Sequence[str]) -> list[tuple[str, str]]:
    """Ever wider groups around a file: in each folder above it, its namesakes and then all."""
    folders = ("/".join(names[:depth]) for depth in reversed(range(len(names))))
    return [(folder, stem) for folder in folders for stem in (names[-1].partition(".")[0], _ANY_NAME)]


def _home(name: str, claimed: Sequence[Platform], circles: Iterable[Sequence[Claimed]]) -> str | None:
    """None where libraries of several platforms are equally near."""
    system = _SYSTEMS.get(name.rpartition(".")[2])

    def suits(platform: Platform) -> bool:
        is_of_its_system = platform.os == system if system else platform.os not in _SYSTEMS.values()
        return is_of_its_system and (platform in claimed or not claimed)

    for libraries in circles:
        owners = [(platform, entry) for entry, platforms in libraries for platform in filter(suits, platforms)]
        if len({platform for platform, _ in owners}) > 1 and len({entry.blob.sha256 for _, entry in owners}) > 1:
            return None
        if owners:
            platform, folder = min((platform, folder_of(entry.path)) for platform, entry in owners)
            # Where all platforms share one folder, their symbols would clash in it.
            return folder if named_in(folder) else str(platform)
    return str(claimed[0]) if len(claimed) == 1 else None
