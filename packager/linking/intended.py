"""Which of a package's libraries a binary was meant to load, when the loader finds none of them."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from packager.linking.loader import PlacedBinary


class _Match(NamedTuple):
    """A folder of the build machine and a library's folder that end alike: `/ci/build/core` and `drop/core`."""

    unmatched: int
    """How many names of the library's folder come before the shared ending: one, for `drop`."""
    position: int
    """The place of the build machine's folder in the search order."""
    top: tuple[str, ...]
    """The build machine's folder without the shared ending: `/ci/build`."""
    library: PlacedBinary


def intended_libraries(
    importer: PlacedBinary, old_folders: Sequence[str], candidates: Sequence[PlacedBinary]
) -> list[PlacedBinary]:
    """The likeliest candidates: those in one of the folders that the importer searched, or else the nearest.

    There are several if nothing tells them apart, as with a `Debug` and a `Release` folder that no search path names.
    """
    if len(candidates) < 2:
        return list(candidates)
    return libraries_in(importer, old_folders, candidates) or _nearest(importer, candidates)


def libraries_in(
    importer: PlacedBinary, old_folders: Sequence[str], libraries: Sequence[PlacedBinary]
) -> list[PlacedBinary]:
    """The libraries that lay in the first of these folders of the build machine that had any.

    A folder is known only by its ending, so `/opt/x/lib` may fit as well as `/build/lib`. Then the libraries of both
    are returned.
    """
    matches = [match for library in libraries for match in _matches(library, old_folders)]
    fewest = min((match.unmatched for match in matches), default=0)
    by_folder: dict[int, list[_Match]] = defaultdict(list)
    for match in matches:
        if match.unmatched == fewest:
            by_folder[match.position].append(match)
    by_top: dict[tuple[str, ...], list[PlacedBinary]] = {}
    for _, own in sorted(by_folder.items()):
        top = min((match.top for match in own), key=len)  # That of the longest matching ending.
        by_top.setdefault(top, _nearest(importer, [match.library for match in own if match.top == top]))
    return [library for nearest in by_top.values() for library in nearest]


def _matches(library: PlacedBinary, old_folders: Sequence[str]) -> Iterator[_Match]:
    own = _names(library.entry.blob.origin)[:-1]
    for position, old in enumerate(map(_names, old_folders)):
        if shared := _shared(own[::-1], old[::-1]):
            yield _Match(len(own) - shared, position, tuple(old[:-shared]), library)


def _nearest(importer: PlacedBinary, libraries: Sequence[PlacedBinary]) -> list[PlacedBinary]:
    """Those that are the fewest folders up from the importer, and then the fewest down."""
    own = _names(importer.path)[:-1]
    folders = {library: _names(library.path)[:-1] for library in libraries}
    distances = {library: (-_shared(own, folder), len(folder)) for library, folder in folders.items()}
    nearest = min(distances.values())
    return [library for library, distance in distances.items() if distance == nearest]


def _names(path: str) -> list[str]:
    return [name for name in path.replace("\\", "/").split("/") if name not in ("", ".")]


def _shared(first: list[str], second: list[str]) -> int:
    return len(posixpath.commonprefix([first, second]))
