"""A site's files in a bucket."""

import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext

from packager.core.file_names import file_name
from packager.core.progress import Advance
from packager.destinations.site.object_storage import PARALLEL_READS, Headers, SmallFiles, asset_headers, is_page
from packager.destinations.site.s3.bucket import Arguments, Bucket, ListedObject, ObjectInfo, served_with
from packager.destinations.site.s3.conditions import Conditions
from packager.destinations.site.s3.multipart import MultipartUpload, discard_uploads, record_path
from packager.destinations.site.s3.parts import PART_SIZE
from packager.destinations.site.store import Change, FileInfo
from packager.publish.asset import Asset

_LONGEST_KEY = 1024


class S3Store:
    is_online = True

    def __init__(self, bucket: Bucket) -> None:
        self.label = bucket.label
        self._bucket = bucket
        self._conditions = Conditions(bucket)
        self._small_files = SmallFiles(bucket.get)
        self._described: dict[str, ObjectInfo] = {}
        """A listing has no metadata, so that takes a request for each object. It is not repeated for the same ETag."""
        self._sent: dict[str, str] = {}
        """Where this job has put each large file, by SHA-256."""
        self._sending: dict[str, threading.Lock] = {}

    @property
    def root_url(self) -> str:
        return self._bucket.url

    def needs_index_aliases(self) -> bool:
        """A bucket serves index documents only at its website's address."""
        return True

    def prepare(self) -> None:
        """The bucket must exist: its region, owner and policy are not for `pkg` to choose."""

    def find_problems(self, folder: str, assets: Sequence[Asset]) -> Iterator[str]:
        for asset in assets:
            path = f"{folder}/{asset.name}"
            longest = record_path(path) if asset.size > PART_SIZE else path
            if len(f"{self._bucket.prefix}{longest}".encode()) > _LONGEST_KEY:
                yield f"with the prefix and the tag, {asset.name} needs a key of more than {_LONGEST_KEY} bytes"

    def list_names(self, folder: str) -> list[str]:
        return [file_name(each.path) for each in self._list(folder)]

    def list_files(self, folder: str, hashed: Collection[str]) -> Iterable[FileInfo]:
        files = self._describe(self._list(folder), lambda each: file_name(each.path) in hashed)
        return [file._replace(name=file_name(file.name)) for file in files]

    def list_tree(self, folder: str) -> list[FileInfo]:
        """A large file's digest is looked up, or it would be downloaded to be recognised before it is deleted."""
        return self._describe(self._list(folder, recursive=True), lambda each: each.size > PART_SIZE)

    def _describe(self, objects: list[ListedObject], needs_digest: Callable[[ListedObject], bool]) -> list[FileInfo]:
        """Named by their paths, and without any that was deleted meanwhile."""

        def describe(listed: ListedObject) -> FileInfo | None:
            if not needs_digest(listed):
                return FileInfo(listed.path, listed.size, None)
            known = self._described.get(listed.path)
            if not (found := known if known and known.etag == listed.etag else self._bucket.head(listed.path)):
                return None
            self._described[listed.path] = found
            return FileInfo(listed.path, found.size, found.sha256)

        with ThreadPoolExecutor(PARALLEL_READS) as pool:
            return list(filter(None, pool.map(describe, objects)))

    def list_pages(self, folder: str) -> list[str]:
        return [each.path for each in self._bucket.list(folder, recursive=True) if is_page(each.path)]

    def _list(self, folder: str, *, recursive: bool = False) -> list[ListedObject]:
        """Without the empty objects with which consoles mark a folder."""
        files = [each for each in self._bucket.list(folder, recursive=recursive) if not each.path.endswith("/")]
        self._small_files.listed |= {each.path: each.etag for each in files}
        return files

    def download(self, path: str, start: int = 0) -> Iterator[bytes]:
        return self._bucket.stream(path, start)

    def upload(self, path: str, asset: Asset, *, replace: bool, advance: Advance) -> None:
        arguments = served_with(asset_headers(asset), asset.sha256)
        if asset.size <= PART_SIZE:
            with self._writing(path, replace) as condition, self._bucket.requesting(f"sending {asset.name}"):
                self._bucket.put(path, asset, arguments | condition, advance)
            return
        # A rolling release has each file under two names. The second waits for the first, and is copied from it.
        with self._sending.setdefault(asset.sha256, threading.Lock()):
            upload = MultipartUpload(self._bucket, path, asset.sha256, arguments)
            source = self._sent.get(asset.sha256)
            found = self._bucket.head(source) if source else None
            if source and found and found.sha256 == asset.sha256 and upload.copy(source, found.etag, asset.size):
                advance(asset.size)
            else:
                upload.send(asset, advance)
            with self._writing(path, replace) as condition:
                upload.complete(condition)
            self._sent[asset.sha256] = path

    def copy(self, source: str, path: str, size: int, sha256: str) -> bool:
        """A small file is not copied: uploading it takes fewer requests."""
        found = self._bucket.head(source) if size > PART_SIZE else None
        if not found or found.sha256 != sha256:
            return False
        upload = MultipartUpload(self._bucket, path, sha256, served_with(Headers(found.content_type), sha256))
        if not upload.copy(source, found.etag, size):
            return False
        with self._writing(path, replace=False) as condition:
            upload.complete(condition)
        return True

    def _writing(self, path: str, replace: bool) -> AbstractContextManager[Arguments]:
        return nullcontext({}) if replace else self._conditions.if_unchanged(path, None)

    def discard_unfinished(self, folder: str, keep: Collection[str] = ()) -> None:
        discard_uploads(self._bucket, folder, keep)

    def read(self, path: str) -> bytes | None:
        return self._small_files.read(path)

    def read_many(self, paths: Sequence[str]) -> Iterable[bytes | None]:
        return self._small_files.read_many(paths)

    def update(self, path: str, change: Change) -> None:
        old = self._small_files.fetch(path)
        is_folder_mark = old and path.endswith("/") and not old.content
        before = old.content if old and not is_folder_mark else None
        if (after := change(before)) == before:
            return
        with self._conditions.if_unchanged(path, old.etag if old else None) as condition:
            if after is None:
                self._bucket.delete(path)  # Few stores take a condition here.
            else:
                with self._bucket.requesting(f"writing {path}"):
                    self._bucket.put_bytes(path, after, **condition)

    def delete(self, path: str) -> None:
        self._bucket.delete(path)
