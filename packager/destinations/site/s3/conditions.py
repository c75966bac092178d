"""Write an object only if no other job has written it meanwhile, even in a store that ignores conditions."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto
from typing import Any

from botocore.exceptions import ClientError

from packager.destinations.site.paths import PROBE
from packager.destinations.site.s3.bucket import Arguments, Bucket
from packager.destinations.site.s3.errors import ignoring
from packager.destinations.site.s3.locks import Locks
from packager.publish.retrying import TransientError

_IF_MISSING = {"IfNoneMatch": "*"}
_IF_OTHER_BYTES = {"IfMatch": f'"{"0" * 32}"'}


class _Support(Enum):
    ENFORCED = auto()
    IGNORED = auto()
    REFUSED = auto()


class Conditions:
    """Before its first write, it tries out whether the store enforces `If-Match` and `If-None-Match`."""

    def __init__(self, bucket: Bucket) -> None:
        self._bucket = bucket
        self._locks = Locks(bucket)
        self._support: _Support | None = None
        self._probing = threading.Lock()
        bucket.client.meta.events.register("before-send.s3.PutObject", _close_after_probe)

    @contextmanager
    def if_unchanged(self, path: str, etag: str | None) -> Iterator[Arguments]:
        """Yield the arguments for one write to an object that has this ETag or, with None, does not exist.

        Otherwise there is a `TransientError`, from here or from the write.
        """
        with self._probing:
            self._support = self._support or self._probe()
        condition = {"IfMatch": etag} if etag else _IF_MISSING
        if self._support is _Support.ENFORCED:
            yield condition
            return
        with self._locks.hold(path):
            found = self._bucket.head(path)
            if (found and found.etag) != etag:
                raise TransientError(f"another job has written {path} in {self._bucket.label}")
            # The probe also says IGNORED if another job deletes its object, and that job relies on conditions alone.
            yield condition if self._support is _Support.IGNORED else {}

    def _probe(self) -> _Support:
        with self._bucket.requesting(f"writing to {self._bucket.name}"):
            self._bucket.put_bytes(PROBE, b"probe")
            found = {self._try(condition) for condition in (_IF_OTHER_BYTES, _IF_MISSING)}
            with ignoring("AccessDenied", "NoSuchKey"):  # A key that may not delete can still publish.
                self._bucket.client.delete_object(**self._bucket.at(PROBE))
        return max(found, key=lambda support: support.value)

    def _try(self, false_condition: Arguments) -> _Support:
        try:
            self._bucket.put_bytes(PROBE, b"probe", **false_condition)
        except ClientError as error:
            status = error.response["ResponseMetadata"]["HTTPStatusCode"]
            if status in (404, 409, 412):
                return _Support.ENFORCED
            if status == 501 or error.response["Error"]["Code"] == "NotImplemented":
                return _Support.REFUSED
            raise
        return _Support.IGNORED


def _close_after_probe(request: Any, **_: Any) -> None:
    """After a false condition MinIO closes the connection without saying so, and the next request on it would fail."""
    if request.url.endswith(f"/{PROBE}"):
        request.headers["Connection"] = "close"
