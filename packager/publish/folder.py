"""`dir:PATH`: releases in a folder, for a share, a web server or a trial."""

import hashlib
import os
import shutil
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from packager.core.file_names import is_litter
from packager.core.locking import locked
from packager.core.progress import Advance
from packager.core.staging import PARTIAL_FILES, partial_path
from packager.core.text import human_size
from packager.model.manifest import file_sha256
from packager.publish.asset import Asset, pieces_of
from packager.publish.destination import Release, Stored
from packager.publish.retrying import TransientError
from packager.publish.site import ENTRIES, Change, Site
from packager.publish.site_pages import FRONT_PAGE

_ABANDONED_AFTER = 3600
"""Seconds without a write, after which a partial file is taken to be that of a dead process."""


class Folder(Site):
    def __init__(self, path: Path) -> None:
        self.label = f"dir:{path}"
        self._path = path.resolve()
        self.root = self._path.as_uri().removesuffix("/") + "/"
        self._digests: dict[tuple[Path, int, int, int], str] = {}
        self._turn = threading.Lock()
        self._swept = False

    def _address(self, release: Release) -> str:
        return self._url(release.tag)

    def _obstacles(self, release: Release, missing: Sequence[Asset]) -> Iterator[str]:
        folder, needed = self._path / release.tag, sum(asset.size for asset in missing)
        nearest = next((each for each in (folder, *folder.parents) if each.exists()), None)
        if nearest is None or not nearest.is_dir():
            yield f"{nearest or folder.anchor} is not a folder"
        elif missing and not os.access(nearest, os.W_OK):
            yield f"this user may not write to {nearest}"
        elif needed > (free := shutil.disk_usage(nearest).free + self._partial_size()):
            yield f"the files need {human_size(needed)}, and the disk has {human_size(free)} free"
        yield from (f"{folder / asset.name} is a folder" for asset in missing if (folder / asset.name).is_dir())

    def _partial_size(self) -> int:
        """The space that partial files take. It counts as free, or a killed run could keep its rerun from sweeping."""
        size = 0
        for partial in (self._path / ENTRIES).glob(PARTIAL_FILES):
            with suppress(OSError):
                size += partial.stat().st_size
        return size

    def _names(self, folder: str) -> list[str]:
        with suppress(FileNotFoundError, NotADirectoryError):
            found = (self._path / folder).iterdir()
            return sorted(each.name for each in found if each.is_file() and not is_litter(each.name))
        return []

    def _files(self, folder: str, hashed: Collection[str]) -> Iterator[Stored]:
        for name in self._names(folder):
            file = self._path / folder / name
            with suppress(FileNotFoundError):
                if (state := _state(file)) not in self._digests and name in hashed:
                    self._digests[state] = file_sha256(file)
                yield Stored(
                    name=name, url=self._url(f"{folder}/{name}"), size=state[1], sha256=self._digests.get(state)
                )

    def _paths_below(self, folder: str) -> list[str]:
        return [page.relative_to(self._path).as_posix() for page in (self._path / folder).rglob(FRONT_PAGE)]

    def _download(self, path: str) -> Iterator[bytes]:
        with (self._path / path).open("rb") as file:
            yield from pieces_of(file)

    def _upload(self, path: str, asset: Asset, *, replace: bool, advance: Advance) -> None:
        final = self._path / path
        with self._partial() as partial:
            _copy(asset, partial, advance)
            with self._alone():
                if not replace and final.exists():
                    raise TransientError(f"another job has put {asset.name} in {self.label}")
                _rename(partial, final)
                self._digests[_state(final)] = asset.sha256

    def _get(self, path: str) -> bytes | None:
        with suppress(FileNotFoundError, NotADirectoryError):
            return (self._path / path).read_bytes()
        return None

    def _update(self, path: str, change: Change) -> None:
        with self._alone():
            old = self._get(path)
            if (new := change(old)) == old:
                return
            if new is None:
                self._discard(path)
            else:
                with self._partial() as partial:
                    partial.write_bytes(new)
                    _rename(partial, self._path / path)

    def _discard(self, path: str) -> None:
        (self._path / path).unlink(missing_ok=True)
        with suppress(OSError):  # Only an empty folder goes.
            for folder in Path(path).parents[:-1]:
                (self._path / folder).rmdir()

    @contextmanager
    def _alone(self) -> Iterator[None]:
        with self._turn, locked(self._path / ENTRIES):
            yield

    @contextmanager
    def _partial(self) -> Iterator[Path]:
        """A file to write, away from the release's folder: a killed process must leave nothing among what is served."""
        folder = self._path / ENTRIES
        folder.mkdir(parents=True, exist_ok=True)
        partial = partial_path(folder)
        try:
            if not self._swept:
                self._swept = True
                _sweep_beside(partial)
            yield partial
        finally:
            partial.unlink(missing_ok=True)


def _sweep_beside(partial: Path) -> None:
    """Remove abandoned partial files. Their age is measured against a new file, since a share has its own clock."""
    partial.write_bytes(b"")
    now = partial.stat().st_mtime
    for other in partial.parent.glob(PARTIAL_FILES):
        with suppress(OSError):
            if other.stat().st_mtime < now - _ABANDONED_AFTER:
                other.unlink()


def _state(file: Path) -> tuple[Path, int, int, int]:
    status = file.stat()
    return file, status.st_size, status.st_mtime_ns, status.st_ino


def _copy(asset: Asset, target: Path, advance: Advance) -> None:
    digest = hashlib.sha256()
    with target.open("wb") as file:
        for piece in asset.pieces(advance):
            digest.update(piece)
            file.write(piece)
    asset.require_unchanged(digest.hexdigest())


def _rename(partial: Path, final: Path) -> None:
    final.parent.mkdir(parents=True, exist_ok=True)
    try:
        partial.replace(final)
    except PermissionError as error:
        if os.name != "nt":
            raise
        raise TransientError(f"{final} is open in another program") from error
