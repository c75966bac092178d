"""The file operations that a site needs. To keep a site somewhere new, implement `FileStore` and add a table row."""

import hashlib
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from packager.core.progress import Advance
from packager.publish.asset import Asset
from packager.publish.retrying import TransientError

Change = Callable[[bytes | None], bytes | None]
"""Maps a small file's present content to its new content. None stands for no file."""


class FileInfo(NamedTuple):
    name: str
    size: int
    sha256: str | None
    """None if the store does not know it."""


class FileStore(Protocol):
    """Files under one root, such as a folder or a container. It knows nothing of releases.

    Paths are relative to the root and use `/`. Each method makes one attempt, and raises `TransientError` if a retry
    could succeed. Other jobs may be writing to the same store, and `upload` is called from several threads.
    """

    label: str
    """As `--to` spells it, such as `dir:site`."""
    is_online: bool
    """Whether users download from `root_url` itself. A folder may be moved, or be served under any address."""

    @property
    def root_url(self) -> str:
        """The address of the root, ending in a slash. It is published, so it must hold no credential.

        It is read only after the first request, from which a store may learn it.
        """

    def needs_index_aliases(self) -> bool:
        """Whether a request for `folder/` is answered only by a file of that exact name, not by `index.html`."""

    def find_problems(self, folder: str, assets: Sequence[Asset]) -> Iterable[str]:
        """The reasons why uploading `assets` into `folder` is certain to fail. Writes nothing."""

    def prepare(self) -> None:
        """Create whatever must exist before the first write."""

    def list_names(self, folder: str) -> list[str]:
        """The names of the files directly in a folder. Empty if there is no such folder."""

    def list_files(self, folder: str, hashed: Collection[str]) -> Iterable[FileInfo]:
        """The same files with their sizes. A digest that is costly to compute is needed only for those in `hashed`."""

    def list_tree(self, folder: str) -> Iterable[FileInfo]:
        """Every file below a folder, at any depth, named by its path. Computes no digest."""

    def list_pages(self, folder: str) -> Iterable[str]:
        """The path of every `index.html` and index alias below a folder, at any depth."""

    def download(self, path: str, start: int = 0) -> Iterator[bytes]:
        """Stream a file in pieces, from the byte at offset `start` on."""

    def upload(self, path: str, asset: Asset, *, replace: bool, advance: Advance) -> None:
        """Write a file atomically, and only if the bytes that were read match `asset.sha256`.

        Without `replace`, an existing file is a `TransientError`.
        """

    def copy(self, source: str, path: str, size: int, sha256: str) -> bool:
        """Give a stored file a second path without sending it again, if it has this size and digest.

        Returns False if that did not happen, and the caller then uploads it. An existing file is not replaced.
        """

    def discard_unfinished(self, folder: str, keep: Collection[str] = ()) -> None:
        """Remove what interrupted uploads to a folder have left, except for the file names in `keep`."""

    def read(self, path: str) -> bytes | None:
        """The content of a small file. None if it does not exist."""

    def read_many(self, paths: Sequence[str]) -> Iterable[bytes | None]:
        """`read` for each path. The caller has just listed them, so a store may use a cache or read in parallel."""

    def update(self, path: str, change: Change) -> None:
        """Read, change and write a small file with no other write in between. Unchanged content is not written."""

    def delete(self, path: str) -> None:
        """Delete a file, if it exists."""


def hash_file(store: FileStore, path: str, saving_to: Path = Path(os.devnull)) -> str:
    """Download a file that was just listed, and return its SHA-256."""
    digest = hashlib.sha256()
    with saving_to.open("wb") as copy:
        try:
            for piece in store.download(path):
                digest.update(piece)
                copy.write(piece)
        except FileNotFoundError as error:
            raise TransientError(f"another job has deleted {path} from {store.label}") from error
    return digest.hexdigest()
