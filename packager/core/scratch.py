"""Temporary folders that a later command cleans up if their owner was killed.

Each has a lock file beside it. The OS releases a lock when its holder dies, so an unlocked folder is abandoned.
"""

import functools
import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from packager.core.locking import acquire, release

_LOCKS = "pkg-*.lock"
_RANDOM_BYTES = 4


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A new, empty folder that only this user can read. It is removed when the block ends."""
    parent = parent or Path(tempfile.gettempdir())
    _remove_abandoned(parent)
    lock = None
    while lock is None:  # Retry if another command's clean-up locked the new file before this process could.
        path = parent / _LOCKS.replace("*", os.urandom(_RANDOM_BYTES).hex())
        lock = acquire(path)
    try:
        with _new_folder(path) as folder:
            yield Path(folder)
    finally:
        _unlock(path, lock)


@functools.cache
def _remove_abandoned(parent: Path) -> None:
    """Remove the folders of killed commands, once per process. Other users' folders cannot be moved and are skipped."""
    for path in parent.glob(_LOCKS.replace("*", "[0-9a-f]" * 2 * _RANDOM_BYTES)):
        with suppress(OSError):
            if stat.S_ISREG(path.lstat().st_mode) and (lock := acquire(path)):
                try:
                    _remove_folders_of(path)
                finally:
                    _unlock(path, lock)


def _unlock(path: Path, lock: BinaryIO) -> None:
    """Release the lock. If a folder could not be removed, keep the lock file so that a later command tries again."""
    if _folders_of(path):
        lock.close()
    else:
        release(path, lock)


def _remove_folders_of(lock: Path) -> None:
    """Remove a lock's folders by moving them into a `TemporaryDirectory`, whose clean-up handles read-only files."""
    abandoned = _folders_of(lock)
    with _new_folder(lock) as trash:
        for folder in abandoned:
            folder.rename(Path(trash, folder.name))


def _folders_of(lock: Path) -> list[Path]:
    return list(lock.parent.glob(f"{lock.stem}-*"))


def _new_folder(lock: Path) -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix=f"{lock.stem}-", dir=lock.parent, ignore_cleanup_errors=True)
