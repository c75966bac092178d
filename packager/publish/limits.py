"""The size and count limits of a destination."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Limits:
    """None means that there is no limit."""

    file_size: int | None = None
    """The largest file, in bytes."""
    files: int | None = None
    """The number of files in one release."""
    notes: int | None = None
    """The length of the release notes, in characters."""
    parallel_uploads: int = 4
