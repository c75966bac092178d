"""Download one stored file and verify its digest, continuing from whatever an earlier attempt or run has fetched."""

import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path

from packager.core.errors import PkgError
from packager.core.progress import Advance
from packager.publish.asset import pieces_of
from packager.publish.destination import StoredFile
from packager.publish.retrying import RetryPolicy, TransientError

Read = Callable[[StoredFile, int], Iterator[bytes]]
"""Streams a file from an offset on."""

UNFINISHED_DOWNLOADS = ".pkg-*.download"
DAMAGED_HINT = "if a new build is being published under this tag, try again; otherwise tell whoever published it"


def read_whole(read: Read, file: StoredFile) -> bytes:
    """One attempt to download a small file into memory."""
    content = b"".join(read(file, 0))
    if file.sha256 not in (None, hashlib.sha256(content).hexdigest()):
        raise TransientError(f"{file.name} arrived damaged")
    return content


def damaged_error(name: str, found: str, expected: str | None) -> PkgError:
    details = [f"its SHA-256 is {found}", f"it was published with {expected}"]
    return PkgError(f"{name} is not the file that was published", details=details, hint=DAMAGED_HINT)


class Transfer:
    """The download of one file to a temporary name in `folder`, which a later run finds again."""

    def __init__(self, read: Read, file: StoredFile, folder: Path, advance: Advance) -> None:
        self._read = read
        self._file = file
        self._advance = advance
        identity = hashlib.sha256(f"{file.name} {file.sha256}".encode()).hexdigest()[:16]
        self.path = folder / UNFINISHED_DOWNLOADS.replace("*", identity)
        self._digest = hashlib.sha256()
        self._size = 0
        self._furthest = 0
        self._productive_attempts = 0
        self._wrong_digests: set[str] = set()

    def run(self, retry_policy: RetryPolicy) -> str:
        """Complete the file at `path`, and return its digest. Attempts that get further do not count as retries."""
        # Without a digest, nothing would show that an earlier run's bytes are those of another file.
        with self.path.open("a+b" if self._file.sha256 else "w+b") as earlier:
            earlier.seek(0)
            for piece in pieces_of(earlier):
                self._count(piece)
        try:
            return retry_policy.retry(self._attempt, lambda: self._productive_attempts)
        finally:
            if self._file.size and not self._size:
                self.path.unlink(missing_ok=True)

    def _attempt(self) -> str:
        furthest = self._furthest
        try:
            if self._size < self._file.size:
                self._fetch_the_rest()
        finally:
            self._productive_attempts += furthest < self._furthest < self._file.size
        if self._size < self._file.size:
            raise TransientError(f"the download of {self._file.name} ended early")
        sha256 = self._digest.hexdigest()
        if self._size == self._file.size and self._file.sha256 in (None, sha256):
            return sha256
        self._start_again()
        # Damage on the way would differ each time, so the same wrong bytes twice are what the server has.
        if sha256 in self._wrong_digests:
            raise damaged_error(self._file.name, sha256, self._file.sha256)
        self._wrong_digests.add(sha256)
        raise TransientError(f"{self._file.name} arrived damaged")

    def _fetch_the_rest(self) -> None:
        with self.path.open("ab") as output:
            for piece in self._read(self._file, self._size):
                output.write(piece)
                self._count(piece)
                if self._size > self._file.size:
                    return

    def _count(self, piece: bytes) -> None:
        self._digest.update(piece)
        self._size += len(piece)
        if self._size > self._furthest:
            self._advance(self._size - self._furthest)
            self._furthest = self._size

    def _start_again(self) -> None:
        self.path.write_bytes(b"")
        self._digest, self._size = hashlib.sha256(), 0
