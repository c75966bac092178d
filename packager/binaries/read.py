"""Detect a binary's format and pass the file to that format's reader."""

import importlib
import re
from typing import BinaryIO

from packager.binaries.facts import Binary, DamagedBinaryError
from packager.binaries.region import Region
from packager.core.regex import Regex

_MAGIC_BY_FORMAT = {
    "elf": rb"\x7fELF",
    # A Java class file has the same magic number as a universal binary. Its version, 45 or more, is where the universal
    # binary has its number of slices.
    "macho": rb"[\xce\xcf]\xfa\xed\xfe|\xfe\xed\xfa[\xce\xcf]|\xca\xfe\xba[\xbe\xbf]\0\0\0[\x01-\x1f]",
    # Text can start with `MZ` too. So the offset of the PE header must be below 64 KiB or, if the file is cut short
    # before the end of that field, it must contain a zero byte.
    "pe": rb"MZ(?:.{60}\0\0|(?=.*\0).{1,61}\Z)",
    # A two-byte magic number is weak evidence, so the section count and the auxiliary header's size must be plausible
    # too.
    "xcoff": rb"\x01[\xdf\xf7]\0[\x01-\x40].{12}\0[\x48\x6e\x78]",
}
_MAGIC = Regex(b"|".join(b"(?P<%b>%b)" % (name.encode(), start) for name, start in _MAGIC_BY_FORMAT.items()), re.DOTALL)


def is_binary(head: bytes) -> bool:
    """Whether `read_binaries` recognises a file. `head` is its first 512 bytes, or all of a shorter file."""
    return _MAGIC.match(head) is not None


def read_binaries(
    file: BinaryIO, size: int, *, exports: bool = False, all_signatures: bool = True
) -> tuple[Binary, ...]:
    """Read a file's facts: one `Binary`, or one per slice of a universal binary. Raises `DamagedBinaryError`.

    The names of the exported symbols are kept only if `exports` is set. Without `all_signatures`, a large file is
    compared with its signature only if the system demands a valid one, since that means hashing all of it again.
    """
    whole = Region(file, size)
    start = _MAGIC.match(whole.peek(0, 512))
    if start is None:
        return ()
    # Import only the reader that is needed: the parsing libraries are slow to import, and most packages hold one
    # format.
    reader = importlib.import_module(f"packager.binaries.{start.lastgroup}")
    try:
        return tuple(reader.read(whole, exports=exports, all_signatures=all_signatures))
    except (DamagedBinaryError, OSError):
        raise
    except Exception as error:
        # The parsing libraries raise all kinds of exceptions on corrupt input.
        raise DamagedBinaryError(f"its headers are garbled: {error}") from error
