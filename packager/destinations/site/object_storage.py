"""What Azure's containers and S3's buckets have in common."""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from packager.core.text import unquoted
from packager.destinations.maven_metadata import METADATA
from packager.destinations.site.paths import FRONT_PAGE
from packager.publish.asset import Asset

PARALLEL_READS = 8
_PAGE_TYPES = {"json": "application/json", "sha256": "text/plain", "txt": "text/plain"}


class Headers(NamedTuple):
    """What an object is served with."""

    content_type: str
    cache_control: str | None = None


class Version(NamedTuple):
    etag: str
    content: bytes


class SmallFiles:
    """Reads small files. A year of nightlies is hundreds of entries, so those that have not changed are kept."""

    def __init__(self, download: Callable[[str], Version | None]) -> None:
        self.listed: dict[str, str] = {}
        """The ETag of each path when it was last listed. The store keeps this up to date."""
        self._download = download
        self._fetched: dict[str, Version | None] = {}

    def fetch(self, path: str) -> Version | None:
        version = self._fetched[path] = self._download(path)
        return version

    def read(self, path: str) -> bytes | None:
        version = self.fetch(path)
        return version.content if version else None

    def read_many(self, paths: Sequence[str]) -> list[bytes | None]:
        def get(path: str) -> bytes | None:
            known = self._fetched.get(path)
            unchanged = known and unquoted(known.etag) == unquoted(self.listed[path])
            return known.content if known and unchanged else self.read(path)

        with ThreadPoolExecutor(PARALLEL_READS) as pool:
            return list(pool.map(get, paths))


def split_place(place: str) -> tuple[str, list[str]]:
    """The name and the folders in `NAME[/PREFIX]`. Spare slashes, as in `s3://NAME/`, make no difference."""
    name, *folders = [part for part in re.split(r"[/\\]", place) if part] or [""]
    return name, folders


def asset_headers(asset: Asset) -> Headers:
    return Headers(asset.content_type, "no-cache" if asset.name.startswith(METADATA) else None)


def page_headers(path: str) -> Headers:
    """For the pages and records, which change with every release."""
    return Headers(_PAGE_TYPES.get(path.rpartition(".")[2], "text/html; charset=utf-8"), "no-cache")


def is_page(path: str) -> bool:
    """Whether it is an `index.html`, or the alias of one."""
    return path.endswith(("/", f"/{FRONT_PAGE}"))
