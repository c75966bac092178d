"""Bring `maven/` in line with the entries. A run that is interrupted at any point is finished by the next."""

import logging
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace

from packager.core.file_names import file_name, folder_of
from packager.core.scratch import scratch_folder
from packager.destinations.site.listed_file import ListedFile
from packager.destinations.site.maven.changes import PlannedChanges, is_metadata
from packager.destinations.site.maven.layout import WantedFile
from packager.destinations.site.maven.record import change_record, read_record
from packager.destinations.site.maven.versions import Version
from packager.destinations.site.store import FileInfo, FileStore, hash_file
from packager.publish.asset import Asset
from packager.publish.retrying import TransientError

log = logging.getLogger(__name__)


class SiteRepository:
    def __init__(self, store: FileStore) -> None:
        self._store = store
        self._written: set[tuple[str, str]] = set()
        """What this job has written since its last complete update. Another job may have taken it off the record."""

    def update(
        self, versions: Collection[Version], assets: Iterable[Asset], require_current: Callable[[], None]
    ) -> None:
        """Serve `versions` and no others. `assets` are at hand, and so need not be downloaded to be copied.

        `require_current` raises if another job has changed the entries from which `versions` were chosen.
        """
        recorded = read_record(self._store)
        if not (versions or recorded or self._written):
            return
        changes = PlannedChanges(self._store, versions, recorded | self._written)
        # A file that another job has just recorded and written looks like a stranger's.
        if changes.problems and read_record(self._store) != recorded:
            raise TransientError(f"another job is changing {self._store.label}")
        if changes.missing or changes.kept != recorded or self._written:
            require_current()
            self._apply(changes, {asset.sha256: asset for asset in assets})
            change_record(self._store, add=changes.kept, remove=recorded | self._written)
            require_current()
            self._written.clear()
        for problem in changes.problems:
            log.warning("in %s, %s", self._store.label, problem)

    def make_room(self, versions: Collection[Version]) -> None:
        """Delete what does not belong to `versions`, and write nothing. This is for a disk that is full."""
        changes = PlannedChanges(self._store, versions, read_record(self._store))
        for path in (*changes.outdated, *changes.unwanted):
            self._store.delete(path)

    def _apply(self, changes: PlannedChanges, assets: Mapping[str, Asset]) -> None:
        if changes.missing:
            change_record(self._store, add=changes.kept)
        for path in changes.outdated:
            self._store.delete(path)
        for path, file in changes.missing.items():
            self._written.add((path, file.sha256))
            try:
                if isinstance(file, Asset):
                    self._upload(path, file)
                elif not self._store.copy(changes.sources[path], path, file.size, file.sha256):
                    self._upload_copy(changes.sources[path], path, file, assets.get(file.sha256))
            except TransientError:
                # Jobs that finish together write the same files.
                if not self._is_there(path, file):
                    raise
        for path in changes.unwanted:
            self._store.delete(path)

    def _upload(self, path: str, asset: Asset) -> None:
        self._store.upload(path, asset, replace=is_metadata(path), advance=lambda done: None)

    def _upload_copy(self, source: str, path: str, file: ListedFile, asset: Asset | None) -> None:
        if asset:
            self._upload(path, replace(asset, name=file.name))
            return
        with scratch_folder() as folder:
            copy = folder / "copy"
            if hash_file(self._store, source, saving_to=copy) != file.sha256:
                raise TransientError(f"another job is changing {source} on {self._store.label}")
            self._upload(path, Asset(name=file.name, kind="file", size=file.size, sha256=file.sha256, source=copy))

    def _is_there(self, path: str, file: WantedFile) -> bool:
        wanted = FileInfo(file_name(path), file.size, file.sha256)
        return wanted in list(self._store.list_files(folder_of(path), {wanted.name}))
