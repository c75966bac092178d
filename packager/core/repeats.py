"""Narrow a search for duplicates down to a few candidates, without a set of all the keys."""

from collections.abc import Hashable, Iterable
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)

_BITS_PER_KEY = 64


def likely_repeats(keys: Iterable[Key], count: int) -> set[Key]:
    """Every key that occurs more than once, and about one in a hundred of the others. `count` is the number of keys.

    This is a Bloom filter with one hash. It takes 8 bytes for each key, where a set of paths takes about 150. Which
    other keys it returns differs between runs, so the caller must still compare the candidates.
    """
    seen = bytearray(count * _BITS_PER_KEY // 8 + 1)
    bits = 8 * len(seen)
    candidates = set()
    for key in keys:
        slot = hash(key) % bits
        index, bit = slot >> 3, 1 << (slot & 7)
        if seen[index] & bit:
            candidates.add(key)
        seen[index] |= bit
    return candidates
