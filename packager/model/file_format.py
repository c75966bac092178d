"""What a file is that is neither text nor a native binary, and why its content may not have been examined."""

from dataclasses import dataclass
from typing import Literal

Reader = Literal["zip", "tar", "7z", "stream"]
Holds = Literal["files", "code", "data"]
"""`files` may be a whole build, `code` is a static library or the like, and `data` is of no known format."""


@dataclass(frozen=True, slots=True)
class FileFormat:
    name: str
    """With its article, for messages."""
    reader: Reader | None = None
    """None if `pkg` cannot open it. A `stream` is one compressed file, which may be a tarball."""
    holds: Holds = "files"


@dataclass(frozen=True, slots=True)
class Unread:
    """Why a file that may hold native code was not examined."""

    format: FileFormat
    reason: str = "which pkg does not read"
    cure: str = "unpack it and give pkg its content"
    has_binary: bool = False
    """`pkg` looked inside it and found a binary."""

    def __str__(self) -> str:
        return f"{self.format.name}, {self.reason}"
