"""`dir:PATH`: a site in a local folder or on a network share."""

import hashlib
import os
import shutil
import threading
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from packager.core.file_names import is_litter, typed_path
from packager.core.locking import locked
from packager.core.progress import Advance
from packager.core.staging import PARTIAL_FILES, partial_path
from packager.core.text import human_size
from packager.destinations.access import Access
from packager.destinations.site.destination import Site
from packager.destinations.site.paths import ENTRIES, FRONT_PAGE
from packager.destinations.site.store import Change, FileInfo
from packager.model.manifest import file_sha256
from packager.publish.asset import Asset, pieces_of
from packager.publish.release_store import ReleaseStore
from packager.publish.retrying import TransientError

_ABANDONED_AFTER = 3600
"""A partial file that has not been written to for this many seconds is assumed to belong to a dead process."""


def connect(place: str, access: Access) -> ReleaseStore:
    return Site(FolderStore(typed_path(place).expanduser()), access.site_url)


class FolderStore:
    is_online = False

    def __init__(self, path: Path) -> None:
        self.label = f"dir:{path}"
        self._path = path.resolve()
        self.root_url = self._path.as_uri().removesuffix("/") + "/"
        self._digests: dict[tuple[Path, int, int, int], str] = {}
        self._thread_lock = threading.Lock()
        self._swept = False

    def needs_index_aliases(self) -> bool:
        return False

    def prepare(self) -> None:
        """Folders are created as files are written."""

    def find_problems(self, folder: str, assets: Sequence[Asset]) -> Iterator[str]:
        target, needed = self._path / folder, sum(asset.size for asset in assets)
        nearest = next((each for each in (target, *target.parents) if each.exists()), None)
        if nearest is None or not nearest.is_dir():
            yield f"{nearest or target.anchor} is not a folder"
        elif assets and not os.access(nearest, os.W_OK):
            yield f"this user may not write to {nearest}"
        elif needed > (free := shutil.disk_usage(nearest).free + self._partial_size()):
            yield f"the files need {human_size(needed)}, and the disk has {human_size(free)} free"
        yield from (f"{target / asset.name} is a folder" for asset in assets if (target / asset.name).is_dir())

    def _partial_size(self) -> int:
        """The size of all partial files. It counts as free, or a killed run could block the rerun that cleans up."""
        size = 0
        for partial in (self._path / ENTRIES).glob(PARTIAL_FILES):
            with suppress(OSError):
                size += partial.stat().st_size
        return size

    def list_names(self, folder: str) -> list[str]:
        with suppress(FileNotFoundError, NotADirectoryError):
            found = (self._path / folder).iterdir()
            return sorted(each.name for each in found if each.is_file() and not is_litter(each.name))
        return []

    def list_files(self, folder: str, hashed: Collection[str]) -> Iterator[FileInfo]:
        for name in self.list_names(folder):
            file = self._path / folder / name
            with suppress(FileNotFoundError):
                if (state := _file_identity(file)) not in self._digests and name in hashed:
                    self._digests[state] = file_sha256(file)
                yield FileInfo(name, state[1], self._digests.get(state))

    def list_tree(self, folder: str) -> Iterator[FileInfo]:
        for parent, _, names in os.walk(self._path / folder):
            above = Path(parent).relative_to(self._path).as_posix()
            for name in names:
                with suppress(FileNotFoundError):
                    yield FileInfo(f"{above}/{name}", Path(parent, name).stat().st_size, None)

    def list_pages(self, folder: str) -> list[str]:
        return [page.relative_to(self._path).as_posix() for page in (self._path / folder).rglob(FRONT_PAGE)]

    def download(self, path: str, start: int = 0) -> Iterator[bytes]:
        with (self._path / path).open("rb") as file:
            file.seek(start)
            yield from pieces_of(file)

    def upload(self, path: str, asset: Asset, *, replace: bool, advance: Advance) -> None:
        final = self._path / path
        with self._partial_file() as partial:
            _copy(asset, partial, advance)
            with self._lock():
                if not replace and final.exists():
                    raise TransientError(f"another job has put {asset.name} in {self.label}")
                _rename(partial, final)
                self._digests[_file_identity(final)] = asset.sha256

    def copy(self, source: str, path: str, size: int, sha256: str) -> bool:
        """Make a hard link, where the disk has those. Files are replaced and never rewritten, so it keeps its bytes."""
        original, final = self._path / source, self._path / path
        with suppress(OSError), self._lock():
            if self._digests.get(_file_identity(original)) == sha256:
                final.parent.mkdir(parents=True, exist_ok=True)
                final.hardlink_to(original.resolve())
                return True
        return False

    def discard_unfinished(self, folder: str, keep: Collection[str] = ()) -> None:
        """A partial file does not say where it belongs, so those are removed by age."""

    def read(self, path: str) -> bytes | None:
        with suppress(FileNotFoundError, NotADirectoryError):
            return (self._path / path).read_bytes()
        return None

    def read_many(self, paths: Sequence[str]) -> Iterable[bytes | None]:
        return map(self.read, paths)

    def update(self, path: str, change: Change) -> None:
        with self._lock():
            old = self.read(path)
            if (new := change(old)) == old:
                return
            if new is None:
                self.delete(path)
            else:
                with self._partial_file() as partial:
                    partial.write_bytes(new)
                    _rename(partial, self._path / path)

    def delete(self, path: str) -> None:
        (self._path / path).unlink(missing_ok=True)
        with suppress(OSError):  # Stops at the first folder that is not empty.
            for folder in Path(path).parents[:-1]:
                (self._path / folder).rmdir()

    @contextmanager
    def _lock(self) -> Iterator[None]:
        with self._thread_lock, locked(self._path / ENTRIES):
            yield

    @contextmanager
    def _partial_file(self) -> Iterator[Path]:
        """A temporary file outside the release's folder, so that a killed process leaves nothing to be served there."""
        folder = self._path / ENTRIES
        folder.mkdir(parents=True, exist_ok=True)
        partial = partial_path(folder)
        try:
            if not self._swept:
                self._swept = True
                _remove_abandoned(partial)
            yield partial
        finally:
            partial.unlink(missing_ok=True)


def _remove_abandoned(partial: Path) -> None:
    """Remove abandoned partial files. Ages are measured against a new file, because a share has its own clock."""
    partial.write_bytes(b"")
    now = partial.stat().st_mtime
    for other in partial.parent.glob(PARTIAL_FILES):
        with suppress(OSError):
            if other.stat().st_mtime < now - _ABANDONED_AFTER:
                other.unlink()


def _file_identity(file: Path) -> tuple[Path, int, int, int]:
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
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        partial.replace(final)
    except FileNotFoundError as error:
        raise TransientError(f"another job has just removed the empty folder {final.parent}") from error
    except PermissionError as error:
        if os.name != "nt":
            raise
        raise TransientError(f"{final} is open in another program") from error
