"""A lock on one object, for stores without conditional writes. It needs only that a listing shows every finished write.

A job writes a claim, and then lists the claims. It holds the lock if no other job has one: of two jobs that claim at
once, at least one sees the other's.
"""

import hashlib
import logging
import random
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from packager.destinations.site.paths import LOCKS
from packager.destinations.site.s3.bucket import Bucket
from packager.publish.retrying import TransientError

LEASE = timedelta(minutes=1)
"""A lock is held for one write. A claim that is older than this, by the store's clock, is that of a dead job."""
_LONGEST_PAUSE = 2

log = logging.getLogger(__name__)


class Locks:
    def __init__(self, bucket: Bucket) -> None:
        self._bucket = bucket
        self._job = uuid.uuid4().hex

    @contextmanager
    def hold(self, path: str) -> Iterator[None]:
        lock = f"{LOCKS}/{hashlib.sha256(path.encode()).hexdigest()[:16]}"
        claim = f"{lock}-{self._job}"
        pause, deadline = 0.05, time.monotonic() + 2 * LEASE.total_seconds() + _LONGEST_PAUSE
        while time.monotonic() < deadline:
            try:
                if self._acquire(lock, claim):
                    yield
                    return
            finally:
                self._bucket.delete(claim)
            log.debug("waiting for another job's lock on %s", path)
            time.sleep(random.uniform(0, pause))
            pause = min(2 * pause, _LONGEST_PAUSE)
        raise TransientError(f"other jobs keep {path} in {self._bucket.label} locked")

    def _acquire(self, lock: str, claim: str) -> bool:
        with self._bucket.requesting(f"writing {claim}"):
            self._bucket.put_bytes(claim, b"lock")
        claims = {each.path: each.modified for each in self._bucket.list(LOCKS)}
        if claim not in claims:
            return False
        expired = {path for path, written in claims.items() if claims[claim] - written > LEASE}
        for path in expired:
            self._bucket.delete(path)
        return {path for path in claims.keys() - expired if path.startswith(lock)} == {claim}
