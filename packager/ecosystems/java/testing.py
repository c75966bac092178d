"""Choose the test libraries that go into `testing.jar`."""

from collections.abc import Iterable, Sequence

from packager.core.finding import Finding
from packager.core.platforms import Platform
from packager.ecosystems.shared.absent_platforms import Claimed
from packager.model.tree import Entry


def chosen_test_libraries(libraries: Iterable[Claimed], preferred: Sequence[str]) -> tuple[list[Entry], list[Finding]]:
    """`testing.jar` is flat, so of several libraries with one name it gets that of the earliest preferred platform."""
    order = [Platform.parse(platform) for platform in preferred]

    def rank(library: Claimed) -> tuple[int, tuple[Platform, ...], str]:
        places = [order.index(platform) for platform in library.platforms if platform in order]
        return min(places, default=len(order)), library.platforms, library.entry.blob.sha256

    winners: dict[str, tuple[Platform, ...]] = {}
    chosen, notes = [], []
    for entry, platforms in sorted(libraries, key=rank):
        if winners.setdefault(entry.path, platforms) == platforms:
            chosen.append(entry)  # Two builds for one platform are for the `conflict` rule.
        else:
            taken, left = (" and ".join(map(str, each)) for each in (winners[entry.path], platforms))
            notes.append(Finding.note("conflict", entry.path, f"it is the one for {taken}, not that for {left}"))
    return chosen, notes
