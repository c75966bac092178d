"""Releases kept as plain files, with the pages that list them: what a folder and an Azure container share.

<tag>/<file>       the release, and nothing else
.pkg/<tag>.json    its entry; no git tag begins with a dot
simple/  index.html  latest.json
"""

import errno
import logging
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace as replaced
from functools import partial
from urllib.parse import quote, unquote

import msgspec

from packager.core.errors import PkgError
from packager.core.progress import Advance
from packager.model.manifest import CHECKSUMS, require_file_name
from packager.publish.asset import Asset
from packager.publish.destination import (
    Contents,
    Inventory,
    Limits,
    Record,
    Release,
    Stored,
    foreign_files,
    require_no_obstacles,
)
from packager.publish.retrying import TransientError
from packager.publish.site_entry import SiteEntry
from packager.publish.site_pages import FRONT_PAGE, LATEST, SIMPLE, is_own_page, pages

ENTRIES = ".pkg"
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT)
Change = Callable[[bytes | None], bytes | None]
"""From a small file's content to what it should be. None is no file."""

log = logging.getLogger(__name__)


class Site(ABC):
    limits = Limits()
    label: str
    root: str
    """The address of the top folder, with its last slash."""

    def select(self, assets: Sequence[Asset]) -> Sequence[Asset]:
        return assets

    def stored(self, tag: str, assets: Sequence[Asset]) -> Mapping[str, Stored]:
        return self.inventory(tag, assets).files

    def inventory(self, tag: str, assets: Sequence[Asset]) -> Inventory:
        entry = self._entry(tag)
        while True:
            inventory = self._inventory(tag, entry, {asset.name for asset in assets})
            # Another job records a file before it uploads it, so an unchanged entry accounts for all that was seen.
            earlier, entry = entry, self._entry(tag)
            if entry == earlier:
                return inventory

    def read(self, file: Stored) -> Iterator[bytes]:
        return self._download(unquote(file.url.removeprefix(self.root)))

    def check(self, release: Release, assets: Sequence[Asset]) -> None:
        require_no_obstacles(self, [*self._unfit_names(release.tag, assets), *self._obstacles(release, assets)])
        self._entries()  # A damaged one would stop us only after the uploads.

    def begin(self, release: Release) -> None:
        self._change_entry(release.tag, lambda old: old.joined_by(release) if old else SiteEntry.begun(release))

    def record_uploads(self, release: Release, assets: Sequence[Asset]) -> None:
        self._change_entry(release.tag, lambda old: (old or SiteEntry.begun(release)).expecting(assets))

    def upload(self, release: Release, asset: Asset, *, replace: bool, advance: Advance) -> Stored:
        path = f"{release.tag}/{asset.name}"
        self._upload(path, asset, replace=replace, advance=advance)
        url = self._url(path)
        return Stored(name=asset.name, url=url, size=asset.size, sha256=asset.sha256, platforms=asset.platforms)

    def finish(self, release: Release, contents: Contents) -> str:
        def finished(old: SiteEntry | None) -> SiteEntry:
            present = {
                file.name: file.sha256 for file in self._files(release.tag, {each.name for each in contents.files})
            }
            # Listing an outdated digest would erase the record of the file that has replaced it.
            if any(present.get(file.name, "") not in (None, file.sha256) for file in contents.files):
                raise TransientError(f"another job is changing {release.tag} on {self.label}")
            return (old or SiteEntry.begun(release)).finished(release, contents, present)

        self._change_entry(release.tag, finished)
        self._refresh_pages()
        return self._address(release)

    def record(self, tag: str) -> Record | None:
        entry = self._entry(tag)
        return entry.record if entry else None

    def records(self) -> Iterable[Record]:
        entries = self._entries()
        for path in (_entry_path(entry.tag) for entry in entries if not entry.valid_stamp):
            log.warning("%s in %s has an invalid stamp, so its release is neither listed nor pruned", path, self.label)
        return [entry.record for entry in sorted(_readable(entries), key=lambda entry: entry.built, reverse=True)]

    def large_files(self) -> Sequence[Stored]:
        """A site has no notes."""
        return ()

    def remove(self, tag: str, files: Sequence[Stored]) -> None:
        self._change_entry(tag, lambda old: old and old.unlisting({file.name for file in files}))
        self._refresh_pages()
        for file in files:
            self._discard(f"{tag}/{file.name}")
        self._change_entry(tag, lambda old: old and old.without({(file.name, file.sha256) for file in files}))

    def blocking_files(self, record: Record) -> Sequence[str]:
        """None, since files are deleted one by one."""
        return ()

    def delete(self, records: Sequence[Record]) -> Iterator[Record]:
        try:
            # The links go before the files, so that no page leads nowhere.
            self._withdraw(records)
        except OSError as error:
            if error.errno not in _DISK_FULL:
                raise
            for record in records:
                self._discard_own_files(record.tag)
            self._withdraw(records)
        for record in records:
            if left := self._discard_own_files(record.tag):
                log.warning("%s in %s keeps what pkg did not publish: %s", record.tag, self.label, ", ".join(left))
            self._change_entry(record.tag, lambda old: None)
            yield record

    def _withdraw(self, records: Sequence[Record]) -> None:
        for record in records:
            self._change_entry(record.tag, lambda old: old and msgspec.structs.replace(old, withdrawn=True))
        self._refresh_pages()

    def _discard_own_files(self, tag: str) -> list[str]:
        """Gives the names of the files that stay."""
        inventory = self._inventory(tag, self._entry(tag), ())
        foreign = foreign_files(self, inventory)
        for name in sorted(inventory.files.keys() - foreign):
            self._discard(f"{tag}/{name}")
        return foreign

    def _inventory(self, tag: str, entry: SiteEntry | None, sending: Collection[str]) -> Inventory:
        listed = entry.own_files if entry else []
        if entry and not entry.valid_stamp:
            # Such an entry lets a new build replace its files of the same names, but nothing is deleted on its word.
            listed = [file for file in listed if file.name in sending or file.name.startswith(CHECKSUMS)]
        sizes: dict[str, dict[str, int]] = defaultdict(dict)
        for each in (*listed, *(entry.pending if entry else ())):
            sizes[each.name][each.sha256] = each.size
        platforms = {file.name: file.platforms for file in listed}
        files = {}
        for file in self._files(tag, {*sizes, *sending}):
            # A blob's digest is only metadata, which is wrong if the blob has another size than was recorded with it.
            credible = sizes.get(file.name, {}).get(file.sha256 or "", file.size) == file.size
            sha256 = file.sha256 if credible else None
            files[file.name] = replaced(file, sha256=sha256, platforms=platforms.get(file.name, ()))
        return Inventory(files=files, digests=dict(sizes), listed=() if entry and entry.withdrawn else platforms.keys())

    def _url(self, path: str) -> str:
        return self.root + quote(path)

    def _unfit_names(self, tag: str, assets: Sequence[Asset]) -> Iterator[str]:
        if tag.lower() in (ENTRIES, SIMPLE, FRONT_PAGE, LATEST):
            yield f"the tag `{tag}` is the name of one of the site's own files"
        for asset in assets:
            try:
                require_file_name(asset.name, "the release has")
            except PkgError as error:
                yield error.message
        names = {*self._names(tag), *(asset.name for asset in assets)}
        spellings = Counter(name.casefold() for name in names)
        for asset in assets:
            if spellings[asset.name.casefold()] > 1:
                yield f"`{asset.name}` differs from another file's name only in letter case"

    def _entry(self, tag: str) -> SiteEntry | None:
        require_file_name(tag, "the tag is")
        path = _entry_path(tag)
        return self._decoded(path, self._get(path))

    def _entries(self) -> list[SiteEntry]:
        paths = sorted(f"{ENTRIES}/{name}" for name in self._names(ENTRIES) if _is_entry_name(name))
        return list(filter(None, map(self._decoded, paths, self._get_all(paths))))

    def _decoded(self, path: str, content: bytes | None) -> SiteEntry | None:
        return None if content is None else SiteEntry.decode(content, f"{path} in {self.label}")

    def _change_entry(self, tag: str, change: Callable[[SiteEntry | None], SiteEntry | None]) -> None:
        def changed(content: bytes | None) -> bytes | None:
            entry = change(self._decoded(_entry_path(tag), content))
            return entry.encode() if entry else None

        self._update(_entry_path(tag), changed)

    def _refresh_pages(self) -> None:
        entries = self._entries()
        wanted = self._pages(_readable(entries))
        for path in sorted({*wanted, *self._paths_below(SIMPLE), LATEST}, key=lambda path: (path == LATEST, path)):
            self._update(path, partial(self._page_for, path, wanted.get(path)))
        # Nothing locks a site. Instead, whoever wrote last looks again, so the last pages are of the last entries.
        if self._entries() != entries:
            raise TransientError(f"another job is changing {self.label}")

    def _page_for(self, path: str, wanted: bytes | None, found: bytes | None) -> bytes | None:
        if found is None or is_own_page(found):
            return wanted
        if wanted:
            log.warning("%s in %s was not made by pkg, so it stays as it is and lists nothing new", path, self.label)
        return found

    def _pages(self, entries: Sequence[SiteEntry]) -> dict[str, bytes]:
        return pages(entries, root="")

    def _get_all(self, paths: Sequence[str]) -> Iterable[bytes | None]:
        return map(self._get, paths)

    @abstractmethod
    def _address(self, release: Release) -> str: ...

    @abstractmethod
    def _obstacles(self, release: Release, missing: Sequence[Asset]) -> Iterable[str]:
        """Why writing is sure to fail."""

    @abstractmethod
    def _names(self, folder: str) -> list[str]:
        """The files directly in a folder, which need not exist."""

    @abstractmethod
    def _files(self, folder: str, hashed: Collection[str]) -> Iterable[Stored]:
        """The same files with their sizes. A digest that takes time to find is given only for those in `hashed`."""

    @abstractmethod
    def _paths_below(self, folder: str) -> Iterable[str]:
        """What may be pages, at any depth."""

    @abstractmethod
    def _download(self, path: str) -> Iterator[bytes]: ...

    @abstractmethod
    def _upload(self, path: str, asset: Asset, *, replace: bool, advance: Advance) -> None: ...

    @abstractmethod
    def _get(self, path: str) -> bytes | None:
        """A small file, if it is there."""

    @abstractmethod
    def _update(self, path: str, change: Change) -> None:
        """Change a small file with no other writer coming between. What stays the same is not written."""

    @abstractmethod
    def _discard(self, path: str) -> None:
        """It is no error if the file is gone."""


def _readable(entries: Iterable[SiteEntry]) -> list[SiteEntry]:
    return [entry for entry in entries if entry.valid_stamp]


def _entry_path(tag: str) -> str:
    return f"{ENTRIES}/{tag}.json"


def _is_entry_name(name: str) -> bool:
    """macOS leaves a `._name` beside each file on a share."""
    return name.endswith(".json") and not name.startswith(".")
