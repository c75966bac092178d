"""File locks that let one command at a time use a folder. The OS releases a lock if its holder dies."""

import logging
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

LOCK = ".pkg-lock"
log = logging.getLogger(__name__)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Lock `folder`, creating it if necessary. Folders created here are removed afterwards if they are empty."""
    made = [each for each in (folder, *folder.parents) if not each.exists()]
    path = folder / LOCK
    file = acquire(path)
    if file is None:
        log.info("waiting for another command in %s", folder)
    while file is None:
        time.sleep(0.05)
        file = acquire(path)
    try:
        yield
    finally:
        release(path, file)
        with suppress(OSError):
            for each in made:
                each.rmdir()


def release(path: Path, file: BinaryIO) -> None:
    """Give up a lock, and remove its file."""
    if sys.platform == "win32":
        file.close()
    # On Windows this fails if a waiting process has the file open. That process removes it when it is done.
    with suppress(OSError):
        path.unlink()
    file.close()


def acquire(path: Path) -> BinaryIO | None:
    """Lock a file without waiting, creating it if necessary. Returns None if the lock was not obtained."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        file = path.open("ab")
    except FileNotFoundError:  # The last holder has just removed the empty folder.
        return None
    with suppress(BlockingIOError, PermissionError, FileNotFoundError):
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # The last holder may have removed the file between our opening and locking it.
        if os.path.samestat(os.fstat(file.fileno()), path.stat()):
            return file
    file.close()
    return None
