"""Tell a binary's format and hand it to that format's reader."""

from typing import BinaryIO

from packager.binaries.facts import Binary


def is_binary(head: bytes) -> bool:
    """Whether a file that starts with these bytes (512, or all of it) is one for `read_binaries`."""
    raise NotImplementedError


def read_binaries(file: BinaryIO, size: int, *, exports: bool = False) -> tuple[Binary, ...]:
    """One value per slice, or `DamagedBinaryError`. Exported symbols are slow to read, so they come on request."""
    raise NotImplementedError
