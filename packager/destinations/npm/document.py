"""The request body that publishes a package: JSON with the manifest, and with the tarball in base64."""

import base64
import hashlib
import json
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from packager.core.progress import Advance
from packager.destinations.npm.package import Package
from packager.publish.asset import PIECE, Asset

_PIECE = PIECE // 3 * 3  # Pieces of a multiple of three bytes encode without padding, so they can be joined.


class Digests(NamedTuple):
    integrity: str
    shasum: str


def compute_digests(asset: Asset) -> Digests:
    sha1, sha256, sha512 = hashlib.sha1(usedforsecurity=False), hashlib.sha256(), hashlib.sha512()
    for piece in asset.pieces():
        for digest in (sha1, sha256, sha512):
            digest.update(piece)
    asset.require_unchanged(sha256.hexdigest())
    return Digests(f"sha512-{base64.b64encode(sha512.digest()).decode()}", sha1.hexdigest())


class Document:
    """Made in pieces while it is sent, so that the tarball is never in memory."""

    def __init__(
        self, package: Package, digests: Digests, *, url: str, tag: str, access: str | None, advance: Advance
    ) -> None:
        self._asset, self._advance = package.asset, advance
        manifest = package.manifest.members | {"_id": str(package), "version": package.version}
        manifest["dist"] = digests._asdict() | {"tarball": url}
        if package.readme:
            manifest["readme"] = package.readme
        if isinstance(program := manifest.get("bin"), str):
            manifest["bin"] = {package.base_name: program}
        attachment = {"content_type": "application/octet-stream", "length": package.asset.size, "data": ""}
        document = {
            "_id": package.name,
            "name": package.name,
            "description": manifest.get("description", ""),
            "access": access,
            "dist-tags": {tag: package.version},
            "versions": {package.version: manifest},
            "_attachments": {f"{package.name}-{package.version}.tgz": attachment},
        }
        # `data` is the last string, so the tarball goes before the last quotation mark.
        self._head, quote, rest = json.dumps(document).encode().rpartition(b'"')
        self._tail = quote + rest

    def __len__(self) -> int:
        return len(self._head) + (self._asset.size + 2) // 3 * 4 + len(self._tail)

    def __iter__(self) -> Iterator[bytes]:
        yield self._head
        digest = hashlib.sha256()
        with self._asset.open(self._advance) as body:
            for piece in iter(partial(body.read, _PIECE), b""):
                digest.update(piece)
                yield base64.b64encode(piece)
        # Raising here aborts the request, so the registry discards a file that has changed.
        self._asset.require_unchanged(digest.hexdigest())
        yield self._tail
