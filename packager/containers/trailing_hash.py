"""Hash a file while it is being written."""

import hashlib
from concurrent.futures import Future, ThreadPoolExecutor
from typing import BinaryIO, Self

from packager.containers.content import as_they_lie
from packager.model.blob import Extent

_STEP = 4 * 1024 * 1024


class TrailingHash:
    """A thread follows the writer, as far as that has promised not to go back."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._sha256 = hashlib.sha256()
        self._thread = ThreadPoolExecutor(1)
        self._steps: list[Future[None]] = []
        self._reached = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._thread.shutdown(cancel_futures=True)

    def settle(self, offset: int, step: int = _STEP) -> None:
        """The bytes before `offset` are final."""
        if offset - self._reached >= step:
            self._file.flush()
            self._steps.append(
                self._thread.submit(self._take, Extent(self._file.name, self._reached, offset - self._reached))
            )
            self._reached = offset

    def finish(self) -> str:
        self.settle(self._file.tell(), step=0)
        for step in self._steps:
            step.result()
        return self._sha256.hexdigest()

    def _take(self, extent: Extent) -> None:
        for piece in as_they_lie(extent):
            self._sha256.update(piece)
