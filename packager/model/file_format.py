"""The format of a file that is neither text nor a native binary, and why its content may not have been examined."""

from typing import Literal

import msgspec

Reader = Literal["zip", "tar", "7z", "stream"]
Holds = Literal["files", "code", "data"]
"""What a format contains.

`files` is an archive, which may hold a whole build. `code` is a static library or the like. `data` is anything else.
"""


class FileFormat(msgspec.Struct, frozen=True):
    name: str
    """For messages, so it includes the article: `a zip archive`."""
    reader: Reader | None = None
    """None if `pkg` cannot open it. A `stream` is one compressed file, which may be a tarball."""
    holds: Holds = "files"


class Unread(msgspec.Struct, frozen=True):
    """Why a file that may hold native code was not examined."""

    format: FileFormat
    reason: str = "which pkg does not read"
    cure: str = "unpack it and give pkg its content"
    """What the user can do about it, for messages."""
    has_binary: bool = False
    """`pkg` looked inside it and found a binary."""

    def __str__(self) -> str:
        return f"{self.format.name}, {self.reason}"
