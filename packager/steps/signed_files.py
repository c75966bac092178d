"""Which of a release's files must have their own signature. The signed `SHA256SUMS` covers the others."""

import shutil
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from packager.publish.notes import FULL_NOTES
from packager.publish.parts import split_files


def find_signed_files(
    folder: Path, listed: Collection[str], intact: Collection[str], signed: Collection[str], scratch: Path
) -> Iterator[Path]:
    """The intact files in the form in which they were signed. One that was split after signing is joined again."""
    made_at_release = {FULL_NOTES}
    for whole, parts in split_files(listed).items():
        if whole in signed:
            made_at_release.update(parts)
            if all(part in intact for part in parts):
                yield _join([folder / part for part in parts], scratch / whole)
    yield from (folder / name for name in intact if name not in made_at_release)


def _join(parts: Iterable[Path], whole: Path) -> Path:
    with whole.open("wb") as output:
        for part in parts:
            with part.open("rb") as piece:
                shutil.copyfileobj(piece, output)
    return whole
