"""Releases kept as plain files, with the pages that list them: what a folder and an Azure container share.

<tag>/<file>       the release, and nothing else
.pkg/<tag>.json    its entry; no git tag begins with a dot
simple/  index.html  latest.json
"""

import logging
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace as replaced
from functools import partial
from urllib.parse import quote, unquote

import msgspec

from packager.core.errors import PkgError
from packager.core.manifest import require_file_name
from packager.core.progress import Advance
from packager.publish.asset import Asset
from packager.publish.destination import Contents, Limits, Record, Release, Stored, require_no_obstacles
from packager.publish.retrying import TransientError
from packager.publish.site_entry import SiteEntry
from packager.publish.site_pages import FRONT_PAGE, LATEST, SIMPLE, is_own_page, pages

ENTRIES = ".pkg"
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
        entry = self._entry(tag)
        platforms = {file.name: file.platforms for file in entry.files} if entry else {}
        return {file.name: replaced(file, platforms=platforms.get(file.name, ())) for file in self._files(tag)}

    def read(self, file: Stored) -> Iterator[bytes]:
        return self._download(unquote(file.url.removeprefix(self.root)))

    def check(self, release: Release, assets: Sequence[Asset]) -> None:
        require_no_obstacles(self, [*self._unfit_names(release.tag, assets), *self._obstacles(release, assets)])
        self._entries()  # A damaged one would stop us only after the uploads.

    def begin(self, release: Release) -> None:
        if not self._entry(release.tag):
            entry = SiteEntry.begun(release, foreign=self._names(release.tag))
            self._change_entry(release.tag, lambda old: old or entry)

    def upload(self, release: Release, asset: Asset, *, replace: bool, advance: Advance) -> Stored:
        path = f"{release.tag}/{asset.name}"
        self._upload(path, asset, replace=replace, advance=advance)
        url = self._url(path)
        return Stored(name=asset.name, url=url, size=asset.size, sha256=asset.sha256, platforms=asset.platforms)

    def finish(self, release: Release, contents: Contents) -> str:
        def finished(old: SiteEntry | None) -> SiteEntry:
            return (old or SiteEntry.begun(release)).finished(release, contents, self._names(release.tag))

        self._change_entry(release.tag, finished)
        self._refresh_pages()
        return self._address(release)

    def record(self, tag: str) -> Record | None:
        entry = self._entry(tag)
        return entry.record if entry else None

    def records(self) -> Iterable[Record]:
        return [entry.record for entry in sorted(self._entries(), key=lambda entry: entry.built, reverse=True)]

    def large_files(self) -> Sequence[Stored]:
        """A site has no notes."""
        return ()

    def remove(self, tag: str, file: Stored) -> None:
        self._change_entry(tag, lambda old: old and old.without(file.name))
        self._refresh_pages()
        self._discard(f"{tag}/{file.name}")

    def delete(self, record: Record) -> None:
        if not (entry := self._entry(record.tag)):
            return
        # The links go before the files, so that no page ever leads nowhere.
        self._change_entry(entry.tag, lambda old: old and msgspec.structs.replace(old, withdrawn=True))
        self._refresh_pages()
        # Whatever a finished release does not list, somebody else has put there.
        listed = {file.name for file in entry.files}
        for name in self._names(entry.tag):
            if name not in entry.foreign and (name in listed or not entry.published):
                self._discard(f"{entry.tag}/{name}")
        self._change_entry(entry.tag, lambda old: None)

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
        wanted = self._pages(entries)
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
    def _files(self, folder: str) -> Iterable[Stored]:
        """The same files, with their sizes and digests."""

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


def _entry_path(tag: str) -> str:
    return f"{ENTRIES}/{tag}.json"


def _is_entry_name(name: str) -> bool:
    """macOS leaves a `._name` beside each file on a share."""
    return name.endswith(".json") and not name.startswith(".")
