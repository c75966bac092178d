"""File loose debug symbols under the folder of their library, where a debugger looks."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from packager.archives.tree import Entry
from packager.core.file_names import file_name, folder_of
from packager.core.platforms import Platform, named_in
from packager.formats.naming import Claimed

_OWN_PART = re.compile(r"[^/]+\.dSYM/.*|[^/]+$", re.IGNORECASE)


def beside_libraries(symbols: Sequence[Claimed], libraries: Sequence[Claimed]) -> Iterator[Entry]:
    """Symbols belong to the libraries that lie nearest on the disk, whichever of those folders were the inputs."""
    below: dict[str, list[Claimed]] = defaultdict(list)
    for library in libraries if symbols else ():
        for folder in _folders_around(library.entry):
            below[folder].append(library)
    homes: dict[tuple[str, str, tuple[Platform, ...]], str | None] = {}
    for entry, claimed in symbols:
        own = match[0] if (match := _OWN_PART.search(entry.path)) else entry.path
        name = own.partition("/")[0]
        if (key := (entry.blob.origin.removesuffix(own), name, claimed)) not in homes:
            homes[key] = _home(name, claimed, [below[folder] for folder in _folders_around(entry)])
        yield entry.at(f"{homes[key]}/{own}") if homes[key] else entry


def _folders_around(entry: Entry) -> list[str]:
    """From the nearest to the widest, which is all."""
    names = re.split(r"!?[/\\]", entry.blob.origin)
    return ["/".join(names[:depth]) for depth in reversed(range(len(names)))]


def _home(name: str, claimed: Sequence[Platform], circles: Sequence[Sequence[Claimed]]) -> str | None:
    def suits(platform: Platform) -> bool:
        system = "win" if name.lower().endswith(".pdb") else "osx" if name.lower().endswith(".dsym") else None
        return platform.os == system if system else platform.os not in ("win", "osx")

    for libraries in circles:
        owners = [
            (platform, entry)
            for entry, platforms in libraries
            for platform in platforms
            if suits(platform) and (platform in claimed or not claimed)
        ]
        namesakes = [(platform, entry) for platform, entry in owners if _stem(entry.blob.origin) == _stem(name)]
        if owners := namesakes or owners:
            platform, library = min(owners, key=lambda owner: (owner[0], owner[1].path))
            if len({entry.blob.sha256 for _, entry in owners}) > 1 and len({each for each, _ in owners}) > 1:
                return None
            # Where all platforms share one folder, their symbols would clash in it.
            return folder_of(library.path) if named_in(folder_of(library.path)) else str(platform)
    return str(claimed[0]) if len(claimed) == 1 else None


def _stem(path: str) -> str:
    return file_name(path.replace("\\", "/")).partition(".")[0].lower()
