"""Thread pool helpers. Threads give real parallelism here: inflating, deflating and hashing all release the GIL."""

import math
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import islice, repeat
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_MAX_THREADS = 16  # Each thread uses a few megabytes, and with more than this the disk is the bottleneck.
_CGROUP_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def usable_cpus() -> int:
    """The number of CPUs that this process can use. A container often sees more than its cgroup quota allows."""
    cpus = os.cpu_count() or 1
    if sys.platform == "linux":
        cpus = len(os.sched_getaffinity(0))
        with suppress(OSError, ValueError):
            quota, period = _CGROUP_QUOTA.read_text(encoding="ascii").split()
            cpus = min(cpus, math.ceil(int(quota) / int(period)))
    return min(cpus, _MAX_THREADS)


def ordered_map(
    function: Callable[[T], R], items: Iterable[T], jobs: int, ahead: int, weight: Callable[[T], int] = lambda item: 1
) -> Iterator[R]:
    """`map` on `jobs` threads, with results in order.

    No further item is taken while those that are submitted but not yet yielded have a total weight of `ahead` or more.
    """
    pool = ThreadPoolExecutor(jobs)
    pending: deque[tuple[Future[R], int]] = deque()
    try:
        for item in items:
            pending.append((pool.submit(function, item), weight(item)))
            del item  # It may be large, and must be freed as soon as its thread is done with it.
            while sum(size for _, size in pending) >= ahead:
                yield pending.popleft()[0].result()
        while pending:
            yield pending.popleft()[0].result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def read_ahead(items: Iterator[T], ahead: int) -> Iterator[T]:
    """Prefetch up to `ahead` items on a background thread while the caller works on earlier ones."""
    for taken in ordered_map(lambda _: list(islice(items, 1)), repeat(None), 1, ahead):
        if not taken:
            return
        yield taken[0]


def batched(items: Iterable[T], weight: Callable[[T], int], enough: int) -> Iterator[list[T]]:
    """Group items until their weight reaches `enough`, so that a batch is worth the cost of handing it to a thread."""
    batch: list[T] = []
    total = 0
    for item in items:
        batch.append(item)
        total += weight(item)
        if total >= enough:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
