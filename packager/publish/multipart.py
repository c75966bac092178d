"""The request body of an upload that is sent as a form."""

import hashlib
import os
from collections.abc import Iterator

from packager.core.progress import Advance
from packager.publish.asset import Asset


class MultipartBody:
    """`multipart/form-data` with an asset as its one part. `requests` would read the whole file to make it."""

    def __init__(self, asset: Asset, advance: Advance = lambda done: None, *, field: str, file_name: str) -> None:
        self._asset, self._advance = asset, advance
        boundary = os.urandom(16).hex()
        self.content_type = f"multipart/form-data; boundary={boundary}"
        self._head = (
            f'--{boundary}\r\nContent-Disposition: form-data; name="{field}"; filename="{file_name}"\r\n'
            "Content-Type: application/octet-stream\r\n\r\n"
        ).encode()
        self._tail = f"\r\n--{boundary}--\r\n".encode()

    def __len__(self) -> int:
        return len(self._head) + self._asset.size + len(self._tail)

    def __iter__(self) -> Iterator[bytes]:
        yield self._head
        digest = hashlib.sha256()
        for piece in self._asset.pieces(self._advance):
            digest.update(piece)
            yield piece
        # Raising here aborts the request, so the server discards a file that has changed.
        self._asset.require_unchanged(digest.hexdigest())
        yield self._tail
