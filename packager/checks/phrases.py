"""Pieces of sentences that several rules write."""

from collections.abc import Iterable

_MOST_NAMED = 4


def listed(things: Iterable[object]) -> str:
    """`a`, `a and b`, `a, b and c`, or `a, b, c, d and 7 more`."""
    names = list(dict.fromkeys(map(str, things)))
    if len(names) > _MOST_NAMED + 1:
        names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def dotted(version: Iterable[int | str]) -> str:
    return ".".join(map(str, version))
