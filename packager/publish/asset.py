"""A file to publish, and a stream over its bytes."""

import hashlib
import io
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Self

from packager.core.errors import PkgError
from packager.core.progress import Advance
from packager.core.sidecars import OPENPGP_SUFFIX
from packager.model.manifest import Coordinates

PIECE = 2**20
"""The number of bytes of a file that are held in memory at a time."""

_CONTENT_TYPES = {
    OPENPGP_SUFFIX: "application/pgp-signature",
    ".aar": "application/zip",
    ".gz": "application/gzip",
    ".jar": "application/java-archive",
    ".json": "application/json",
    ".md": "text/markdown; charset=utf-8",
    ".nupkg": "application/zip",
    ".pom": "application/xml",
    ".tgz": "application/gzip",
    ".txt": "text/plain; charset=utf-8",
    ".whl": "application/zip",
    ".zip": "application/zip",
    ".zst": "application/zstd",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Asset:
    """A file on disk, a byte range of one, or bytes in memory. A package is always a whole file on disk."""

    name: str
    kind: str
    """An artifact's kind in `release.json`, or `signature`, `part`, `checksums` or `notes`."""
    size: int
    sha256: str
    source: Path | bytes = field(repr=False)
    offset: int = 0
    platforms: tuple[str, ...] = ()
    coordinates: Coordinates | None = None
    subject: str | None = None
    """The name of the asset that this one signs, or is a part of."""

    @classmethod
    def of_bytes(cls, name: str, kind: str, content: bytes, subject: str | None = None) -> Self:
        sha256 = hashlib.sha256(content).hexdigest()
        return cls(name=name, kind=kind, size=len(content), sha256=sha256, source=content, subject=subject)

    @property
    def content_type(self) -> str:
        # Not `mimetypes`, whose answers differ from machine to machine.
        suffix = ".txt" if self.kind == "checksums" else Path(self.name).suffix.lower()
        return _CONTENT_TYPES.get(suffix, "application/octet-stream")

    def open(self, advance: Advance = lambda done: None) -> "Body":
        return Body(self, advance)

    def pieces(self, advance: Advance = lambda done: None) -> Iterator[bytes]:
        with self.open(advance) as body:
            yield from pieces_of(body)

    def require_unchanged(self, sha256_read: str) -> None:
        """Raise if the bytes that were just read are not those that were hashed, so no wrong digest is published."""
        if sha256_read != self.sha256:
            raise _changed(self)


def pieces_of(stream: IO[bytes] | io.BufferedIOBase) -> Iterator[bytes]:
    return iter(lambda: stream.read(PIECE), b"")


def sha256_of(pieces: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(piece)
    return digest.hexdigest()


class Body(io.BufferedIOBase):
    """An asset's bytes as a seekable stream of known length. It reports progress, counting each byte once."""

    def __init__(self, asset: Asset, advance: Advance) -> None:
        self._asset = asset
        self._advance = advance
        self._position = self._furthest = 0
        self._file: io.BufferedIOBase = io.BytesIO(asset.source if isinstance(asset.source, bytes) else b"")
        if isinstance(asset.source, Path):
            self._file = asset.source.open("rb")

    def __len__(self) -> int:
        return self._asset.size

    def read(self, size: int | None = -1, /) -> bytes:
        left = max(0, len(self) - self._position)
        wanted = left if size is None or size < 0 else min(size, left)
        self._file.seek(self._asset.offset + self._position)
        data = self._file.read(wanted)
        if len(data) < wanted:
            raise _changed(self._asset)
        self._position += wanted
        if self._position > self._furthest:
            self._advance(self._position - self._furthest)
            self._furthest = self._position
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        self._position = offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: len(self)}[whence]
        return self._position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def close(self) -> None:
        self._file.close()
        super().close()


def _changed(asset: Asset) -> PkgError:
    return PkgError(f"{asset.name} changed while it was read", hint="let the build finish first")
