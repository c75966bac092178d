"""Read a NuGet version, and normalise it as feeds do."""

import re
from typing import NamedTuple

_VERSION = re.compile(r"(\d{1,10}(?:\.\d{1,10}){0,3})(?:-([0-9a-z-]+(?:\.[0-9a-z-]+)*))?(?:\+[0-9a-z.-]+)?", re.ASCII)
_LEADING_ZERO = re.compile(r"(?:^|\.)0\d+(?:\.|$)")
_LARGEST_NUMBER = 2**31 - 1


class NugetVersion(NamedTuple):
    """Two spellings of one version, such as `1.2` and `1.2.0+build`, are equal."""

    numbers: tuple[int, ...]
    """Always four."""
    label: str
    """What follows the `-` of a prerelease, in lower case. Empty for a final version."""

    def __str__(self) -> str:
        """The normalised form, which a feed uses in its URLs."""
        release = ".".join(map(str, self.numbers if self.numbers[3] else self.numbers[:3]))
        return f"{release}-{self.label}" if self.label else release

    @property
    def rank(self) -> tuple[tuple[int, ...], bool, list[tuple[bool, int, str]]]:
        """A sort key: a prerelease comes before its release, and a number in a label before a word."""
        parts = [(False, int(part), "") if part.isdigit() else (True, 0, part) for part in self.label.split(".")]
        return self.numbers, not self.label, parts


def parse_version(text: str) -> NugetVersion | None:
    """None if NuGet cannot read it."""
    if not (match := _VERSION.fullmatch(text.lower())):
        return None
    numbers, label = (*map(int, match[1].split(".")), 0, 0, 0)[:4], match[2] or ""
    return None if max(numbers) > _LARGEST_NUMBER or _LEADING_ZERO.search(label) else NugetVersion(numbers, label)
