"""A tree's entries by path."""

import heapq
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from operator import attrgetter

from packager.model.entry import Entry

_PATH = attrgetter("path")


class Files(Mapping[str, Entry]):
    """The entries in their given order. Of two with one path the first counts, for the rules and for the writer.

    It searches a sorted list, since a `dict` would keep a string for each path, and a set of all folders would need
    memory quadratic in a path's depth.
    """

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.by_path: list[Entry] = []
        """One entry for each path, sorted."""
        self.shadowed: list[tuple[Entry, Entry]] = []
        """Pairs of entries with one path: the entry that counts, and a later one that does not."""
        previous = None
        for entry in sorted_by_path(entries):
            if (path := entry.path) == previous:
                self.shadowed.append((self.by_path[-1], entry))
            else:
                self.by_path.append(entry)
            previous = path
        self._entries = _first_of_each(entries, {first.path for first, _ in self.shadowed})

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[str]:
        return map(_PATH, self._entries)

    def __getitem__(self, path: str) -> Entry:
        if (entry := self._first_from(path)) is None or entry.path != path:
            raise KeyError(path)
        return entry

    # The inherited forms of these two would search for each entry.
    def values(self) -> Sequence[Entry]:  # type: ignore[override]
        return self._entries

    def items(self) -> Iterator[tuple[str, Entry]]:  # type: ignore[override]
        return zip(self, self._entries, strict=True)

    def has_folder(self, folder: str) -> bool:
        """Whether any file is below this folder."""
        entry = self._first_from(f"{folder}/")
        return entry is not None and entry.path.startswith(f"{folder}/")

    def _first_from(self, path: str) -> Entry | None:
        index = bisect_left(self.by_path, path, key=_PATH)
        return self.by_path[index] if index < len(self.by_path) else None


def sorted_by_path(entries: Iterable[Entry]) -> Iterable[Entry]:
    """A stable sort. Entries with one prefix are sorted by their tails, so that not all paths are in memory at once."""
    runs = [sorted(run, key=attrgetter("tail")) for _, run in groupby(entries, attrgetter("prefix"))]
    return runs[0] if len(runs) == 1 else heapq.merge(*runs, key=_PATH)


def _first_of_each(entries: Sequence[Entry], repeated: set[str]) -> Sequence[Entry]:
    if not repeated:
        return entries
    kept, seen = [], set()
    for entry in entries:
        if (path := entry.path) not in seen:
            kept.append(entry)
        if path in repeated:
            seen.add(path)
    return kept


class Folders:
    """Tests whether a folder contains any of the given paths, by searching them as `Files` does."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = sorted(paths)

    def __contains__(self, folder: str) -> bool:
        index = bisect_left(self._paths, f"{folder}/")
        return index < len(self._paths) and self._paths[index].startswith(f"{folder}/")
