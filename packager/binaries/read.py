"""Tell a binary's format and hand it to that format's reader."""

import importlib
import re
from typing import BinaryIO

from packager.binaries.facts import Binary, DamagedBinaryError
from packager.binaries.region import Region

_STARTS = {
    "elf": rb"\x7fELF",
    # A Java class starts like a universal binary, but has 45 or more in place of the count of slices.
    "macho": rb"[\xce\xcf]\xfa\xed\xfe|\xfe\xed\xfa[\xce\xcf]|\xca\xfe\xba[\xbe\xbf]\0\0\0[\x01-\x1f]",
    # Two letters prove little: the header's offset must be small, or cut off from something that is no text.
    "pe": rb"MZ(?:.{60}\0\0|(?=.*\0).{1,61}\Z)",
    # So do two bytes: the count of sections and the size of the loader's header must fit as well.
    "xcoff": rb"\x01[\xdf\xf7]\0[\x01-\x40].{12}\0[\x48\x6e\x78]",
}
_START = re.compile(b"|".join(b"(?P<%b>%b)" % (name.encode(), start) for name, start in _STARTS.items()), re.DOTALL)


def is_binary(head: bytes) -> bool:
    """Whether a file that starts with these bytes (512, or all of it) is one for `read_binaries`."""
    return _START.match(head) is not None


def read_binaries(file: BinaryIO, size: int, *, exports: bool = False) -> tuple[Binary, ...]:
    """One value per slice, or `DamagedBinaryError`. Exported symbols are slow to read, so they come on request."""
    whole = Region(file, size)
    start = _START.match(whole.peek(0, 512))
    if start is None:
        return ()
    # Each reader's library is slow to import, and most packages hold one format.
    reader = importlib.import_module(f"packager.binaries.{start.lastgroup}")
    try:
        return tuple(reader.read(whole, exports=exports))
    except (DamagedBinaryError, OSError):
        raise
    except Exception as error:
        # The libraries answer garbled input with errors of every kind.
        raise DamagedBinaryError(f"its headers are garbled: {error}") from error
