"""Write files atomically: under a temporary name first, then renamed to the final one."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from packager.core.errors import PkgError

PARTIAL_FILES = ".pkg-*.partial"
_FILE_IS_OPEN = (5, 32)  # Windows' ERROR_ACCESS_DENIED and ERROR_SHARING_VIOLATION.
_ATTEMPTS = 8
_SECONDS_BETWEEN_ATTEMPTS = 0.25


def partial_path(folder: Path) -> Path:
    """A new temporary name in `folder`, which cannot be mistaken for a finished file."""
    return folder / PARTIAL_FILES.replace("*", os.urandom(8).hex())


@contextmanager
def staged(final: Path) -> Iterator[Path]:
    """Yield a temporary path to write to. It is renamed to `final` on success, and removed if the block raises."""
    partial = partial_path(final.parent)
    try:
        yield partial
        replace_file(partial, final)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(final: Path, content: bytes) -> None:
    with staged(final) as partial:
        partial.write_bytes(content)


def replace_file(partial: Path, final: Path) -> None:
    _retry_while_open(final, lambda: partial.replace(final))


def remove_file(path: Path) -> None:
    _retry_while_open(path, lambda: path.unlink(missing_ok=True))


def _retry_while_open(path: Path, change: Callable[[], object]) -> None:
    """Run `change`, retrying while another program has the file open.

    Windows cannot replace or delete an open file, and virus scanners and indexers briefly open new files.
    """
    for _ in range(_ATTEMPTS):
        try:
            change()
        except OSError as error:
            if getattr(error, "winerror", None) not in _FILE_IS_OPEN:
                raise
            time.sleep(_SECONDS_BETWEEN_ATTEMPTS)
        else:
            return
    hint = "close that program, and run the same command again"
    raise PkgError(f"{path} is open in another program, or is read-only", hint=hint)
