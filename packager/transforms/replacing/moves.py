"""How the paths of a fix become those of an input, which seldom has the same top folder."""

from collections.abc import Iterable
from itertools import takewhile

import msgspec


class Move(msgspec.Struct, frozen=True):
    """The folder of a matched file in the fix, and the folder of the file that it replaces."""

    source: str
    target: str

    def apply(self, path: str) -> str | None:
        """Where another file of the fix goes. None if it is outside the part of the fix that moves."""
        shared = common_end(self.source, self.target)
        source, target = (_without_end(folder, shared) for folder in (self.source, self.target))
        return target + path.removeprefix(source) if path.startswith(source) else None


def common_start(one: str, other: str) -> int:
    """How many names two paths share at their starts."""
    return _count_same(zip(one.split("/"), other.split("/"), strict=False))


def common_end(one: str, other: str) -> int:
    """How many names two paths share at their ends."""
    return _count_same(zip(reversed(one.split("/")), reversed(other.split("/")), strict=False))


def _count_same(pairs: Iterable[tuple[str, str]]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1] != "", pairs)))


def _without_end(folder: str, names: int) -> str:
    """The start of a folder's path, with a `/` at its end unless it is empty."""
    return "".join(f"{name}/" for name in folder.split("/")[: -names or None] if name)
