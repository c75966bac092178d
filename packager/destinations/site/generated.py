"""Keep all that a site makes from its entries up to date: the Maven repository and the pages."""

import logging
from collections.abc import Collection, Sequence
from functools import partial

from packager.destinations.site.entries import Entries
from packager.destinations.site.entry import SiteEntry
from packager.destinations.site.maven.repository import SiteRepository
from packager.destinations.site.maven.versions import choose_versions, explain_omissions
from packager.destinations.site.page_files import write_pages
from packager.destinations.site.paths import ADDRESS, MAVEN
from packager.destinations.site.store import FileStore
from packager.publish.asset import Asset
from packager.publish.retrying import TransientError

log = logging.getLogger(__name__)


class GeneratedFiles:
    """A site has no lock. Each job checks after writing that the entries are unchanged, and retries if they are not,
    so the final files match the final entries.
    """

    def __init__(self, store: FileStore) -> None:
        self._store = store
        self._entries = Entries(store)
        self._repository = SiteRepository(store)

    def remember_address(self, url: str) -> None:
        self._store.update(ADDRESS, lambda old: f"{url}\n".encode())

    def refresh(self, tag: str | None = None, assets: Sequence[Asset] = ()) -> None:
        """`tag` and `assets` are those of the release that this job has just finished, if any."""
        entries, address = self._entries.read_all(), self.read_address()
        versions = choose_versions(entries)
        self._repository.update(versions.values(), assets, partial(self._require_unchanged, entries, address))
        self._store.discard_unfinished(MAVEN)
        self._write_pages(entries, address)
        for entry in (each for each in entries if each.tag == tag and each.is_listed):
            for reason in explain_omissions(entry, assets, versions):
                log.warning("%s/ in %s lacks files of %s: %s", MAVEN, self._store.label, tag, reason)

    def refresh_pages(self) -> None:
        """Leaves the repository, whose files are copies, to serve the old build until the new one is finished."""
        self._write_pages(self._entries.read_all(), self.read_address())

    def make_room(self, tags: Collection[str]) -> None:
        """Delete the repository's copies of these releases' files, and write nothing."""
        others = (entry for entry in self._entries.read_all() if entry.tag not in tags)
        self._repository.make_room(choose_versions(others).values())

    def _write_pages(self, entries: Sequence[SiteEntry], address: str) -> None:
        write_pages(self._store, entries, address)
        self._require_unchanged(entries, address)

    def read_address(self) -> str:
        """Where users find the site. Empty if that is unknown."""
        remembered = (self._store.read(ADDRESS) or b"").decode("utf-8-sig", errors="replace").strip()
        if remembered:
            return remembered.rstrip("/") + "/"
        return self._store.root_url if self._store.is_online else ""

    def _require_unchanged(self, entries: Sequence[SiteEntry], address: str) -> None:
        if (self._entries.read_all(), self.read_address()) != (entries, address):
            raise TransientError(f"another job is changing {self._store.label}")
