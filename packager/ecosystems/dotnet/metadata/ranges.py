"""Read the range of versions that a dependency accepts, such as `1.2`, `[1.2]` or `[1.2,2.0)`."""

import re
from typing import NamedTuple

from packager.ecosystems.dotnet.metadata.version import NugetVersion, parse_version

RANGE_HINT = "write 1.2 for that version or a later one, [1.2] for exactly that one, or an interval such as [1.2,2.0)"
_INTERVAL = re.compile(r"([\[(])([^,]*)(?:,([^,]*))?([\])])")


class VersionRange(NamedTuple):
    lowest: NugetVersion | None
    highest: NugetVersion | None = None
    has_lowest: bool = True
    has_highest: bool = True

    def accepts(self, version: NugetVersion) -> bool:
        is_above = not self.lowest or self.lowest.rank < version.rank or (self.has_lowest and self.lowest == version)
        is_below = (
            not self.highest or version.rank < self.highest.rank or (self.has_highest and self.highest == version)
        )
        return is_above and is_below

    @property
    def is_empty(self) -> bool:
        if not (self.lowest and self.highest):
            return False
        return not self.accepts(self.lowest) if self.lowest == self.highest else self.highest.rank < self.lowest.rank


def parse_range(text: str) -> VersionRange | None:
    """None unless it has the syntax of a range. Floating versions such as `1.*` are for projects, not packages."""
    if not (interval := _INTERVAL.fullmatch(text.strip())):
        return VersionRange(lowest) if (lowest := parse_version(text.strip())) else None
    opening, low, high, closing = interval.groups()
    if high is None and opening + closing != "[]":
        return None
    bounds = [low.strip(), (low if high is None else high).strip()]
    versions = [parse_version(bound) for bound in bounds]
    if not any(bounds) or any(bound and not version for bound, version in zip(bounds, versions, strict=True)):
        return None
    return VersionRange(versions[0], versions[1], opening == "[", closing == "]")


def is_unsatisfiable(text: str) -> bool:
    """Whether a nuspec's range accepts no version. NuGet also reads an empty one there, and a floating one."""
    return bool(text) and "*" not in text and ((versions := parse_range(text)) is None or versions.is_empty)
