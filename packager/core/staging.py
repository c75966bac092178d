"""Files appear under their final names by rename, whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL_FILES = ".pkg-*.partial"


def partial_path(folder: Path) -> Path:
    """A new name in `folder` that nobody will take for a finished file."""
    return folder / PARTIAL_FILES.replace("*", os.urandom(8).hex())


@contextmanager
def staged(final: Path) -> Iterator[Path]:
    """A path to write to. It becomes `final` if the block ends well, and is removed otherwise."""
    partial = partial_path(final.parent)
    try:
        yield partial
        partial.replace(final)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(final: Path, content: bytes) -> None:
    with staged(final) as partial:
        partial.write_bytes(content)
