"""Hash a file while it is being written."""

import hashlib
from concurrent.futures import Future, ThreadPoolExecutor
from typing import BinaryIO, Self

from packager.containers.content import raw_pieces
from packager.model.storage import Extent

_STEP = 4 * 1024 * 1024


class TrailingHash:
    """Computes a file's SHA-256 on a background thread, reading behind the writer.

    The writer may seek back to rewrite a header, so only the bytes that it has declared final are hashed.
    """

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._sha256 = hashlib.sha256()
        self._thread = ThreadPoolExecutor(1)
        self._steps: list[Future[None]] = []
        self._submitted = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._thread.shutdown(cancel_futures=True)

    def mark_final(self, offset: int, step: int = _STEP) -> None:
        """Declare that the bytes before `offset` will not change. They are hashed once `step` bytes are waiting."""
        if offset - self._submitted >= step:
            self._file.flush()
            self._steps.append(
                self._thread.submit(
                    self._hash_extent, Extent(self._file.name, self._submitted, offset - self._submitted)
                )
            )
            self._submitted = offset

    def finish(self) -> str:
        self.mark_final(self._file.tell(), step=0)
        for step in self._steps:
            step.result()
        return self._sha256.hexdigest()

    def _hash_extent(self, extent: Extent) -> None:
        for piece in raw_pieces(extent):
            self._sha256.update(piece)
