"""Read and change the entries in a site's `.pkg/`."""

from collections.abc import Callable

from packager.destinations.site.entry import SiteEntry
from packager.destinations.site.paths import ENTRIES, entry_path, is_entry_name, require_storable_tag
from packager.destinations.site.store import FileStore


class Entries:
    def __init__(self, store: FileStore) -> None:
        self._store = store

    def read(self, tag: str) -> SiteEntry | None:
        require_storable_tag(tag, "the tag has")
        path = entry_path(tag)
        return self._decode(path, self._store.read(path))

    def read_all(self) -> list[SiteEntry]:
        paths = sorted(f"{ENTRIES}/{name}" for name in self._store.list_names(ENTRIES) if is_entry_name(name))
        return list(filter(None, map(self._decode, paths, self._store.read_many(paths))))

    def change(self, tag: str, change: Callable[[SiteEntry | None], SiteEntry | None]) -> None:
        """Apply `change` with no other write in between. None stands for no entry."""

        def changed(content: bytes | None) -> bytes | None:
            entry = change(self._decode(entry_path(tag), content))
            return entry.encode() if entry else None

        self._store.update(entry_path(tag), changed)

    def _decode(self, path: str, content: bytes | None) -> SiteEntry | None:
        return None if content is None else SiteEntry.decode(content, f"{path} in {self._store.label}")
