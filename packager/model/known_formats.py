"""Recognise archives and packages by their names, and then by their content."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Literal

from packager.model.build_config import BUILD_CONFIG
from packager.model.format import PLAIN, Format
from packager.model.xcframework import INFO_PLIST

_CONTAINERS: dict[str, Literal["zip", "tar"]] = {
    **dict.fromkeys((".zip", ".aar"), "zip"),
    **dict.fromkeys((".tar", ".tar.gz", ".tgz", ".tar.zst", ".tzst", ".tar.xz", ".txz", ".tar.bz2", ".tbz2"), "tar"),
}
_SEVEN_ZIP = ".7z"


def _any_suffix(suffixes: Iterable[str]) -> re.Pattern[str]:
    return re.compile(f"(?:{'|'.join(map(re.escape, suffixes))})$", re.IGNORECASE)


PLAIN_SUFFIX = _any_suffix([*_CONTAINERS, _SEVEN_ZIP])


def plain_container(name: str) -> Literal["zip", "tar"] | None:
    """The container that a plain archive's name stands for. None for other names, and for 7z, which is only read."""
    suffix = PLAIN_SUFFIX.search(name)
    return _CONTAINERS.get(suffix[0].lower()) if suffix else None


class KnownFormats:
    """The formats of all ecosystems, for the layers that may not import the table of ecosystems.

    `other_metadata` names further files that the scanner should keep in memory.
    """

    def __init__(self, formats: Iterable[Format], other_metadata: Collection[str] = ()) -> None:
        # Formats with a marker are tried first: they are more specific than others with the same suffix.
        self.packages = sorted((each for each in formats if each.is_package), key=lambda each: each.marker is None)
        self._suffix = _any_suffix([*_CONTAINERS, _SEVEN_ZIP, *(each.suffix for each in self.packages)])
        patterns = [each.metadata_files.pattern for each in self.packages if each.metadata_files]
        patterns += [BUILD_CONFIG.pattern, INFO_PLIST.pattern]
        patterns += [f"(?:^|/){re.escape(name)}$" for name in other_metadata]
        # The pattern is slow, and the largest inputs hold little but classes and headers.
        self._ordinary_suffixes = tuple(
            suffix for suffix in (".class", ".h") if not any(name.lower().endswith(suffix) for name in other_metadata)
        )
        # Trying the patterns only before and after each `/` and `.` is several times faster than a search.
        self._metadata = re.compile(f"(?:[^/.]++|[/.])*?(?:{'|'.join(patterns)})", re.IGNORECASE)

    def candidates(self, name: str) -> Sequence[Format]:
        """The formats that a file of this name may have, with `PLAIN` last. Empty if it is not named as an archive."""
        if not self._suffix.search(name):
            return ()
        packages = [each for each in self.packages if name.lower().endswith(each.suffix)]
        return [*packages, PLAIN] if PLAIN_SUFFIX.search(name) else packages

    def recognise(self, name: str, paths: Collection[str] = ()) -> Format:
        """The format of an archive with this name that holds these paths."""
        return next((each for each in self.candidates(name) if each.marker is None or each.marker in paths), PLAIN)

    def is_output_name(self, name: str) -> bool:
        """Whether this is the name of a package or an archive, and not of a folder or a file that `pkg` only reads."""
        return bool(self.candidates(name)) and not name.lower().endswith(_SEVEN_ZIP)

    def stem(self, name: str) -> str:
        return self._suffix.sub("", name)

    def is_metadata(self, path: str) -> bool:
        is_ordinary = path.endswith(self._ordinary_suffixes) and "META-INF/" not in path
        return not is_ordinary and self._metadata.match(path) is not None
