"""The names that dyld finds in a Mach-O file. `strip` may take them from the table of symbols, but not from here."""

from collections.abc import Iterator

from packager.binaries.facts import DamagedBinaryError
from packager.binaries.region import Region

_MOST_GROWTH = 256


def exported_names(region: Region) -> Iterator[str]:
    """Each node may end a name, and has edges that each add a piece to it."""
    trie = region.read(0, region.size, region.name)
    ahead = [(0, b"")] if trie else []
    # A true trie is read once through, and its names share only so much. A garbled one may loop.
    unread, allowance = len(trie), _MOST_GROWTH * len(trie)
    while ahead:
        start, name = ahead.pop()
        details, offset = _number(trie, start)
        if details:
            yield name.decode(errors="backslashreplace")
        edges = trie[offset + details]
        offset += details + 1
        for _ in range(edges):
            end = trie.index(0, offset)
            longer = name + trie[offset:end]
            child, offset = _number(trie, end + 1)
            ahead.append((child, longer))
            if (allowance := allowance - len(longer)) < 0:
                raise DamagedBinaryError("its exported names have no end")
        if (unread := unread - (offset - start)) < 0:
            raise DamagedBinaryError("its exported names form a loop")


def _number(trie: bytes, start: int) -> tuple[int, int]:
    """A ULEB128 number and the offset after it."""
    value = 0
    for index, byte in enumerate(trie[start : start + 10]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, start + index + 1
    raise DamagedBinaryError("its exported names are cut short or garbled")
