"""Run uploads on several threads."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress

from packager.publish.retrying import TransientError


def run_parallel(tasks: Sequence[Callable[[], None]], workers: int) -> None:
    """Start `tasks` in order. After a failure, start no more, wait for the running ones and raise the worst error."""
    waiting = deque(tasks)
    failures: list[Exception] = []

    def work() -> None:
        with suppress(IndexError):
            while not failures:
                task = waiting.popleft()
                try:
                    task()
                except Exception as error:
                    failures.append(error)

    # Daemon threads, because a pool's would keep an interrupted process alive until a stalled server answered.
    threads = [threading.Thread(target=work, daemon=True) for _ in range(min(workers, len(tasks)))]
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            while thread.is_alive():
                thread.join(0.2)  # On Windows, Ctrl-C cannot interrupt a wait that has no timeout.
    finally:
        waiting.clear()
    if failures:
        raise max(failures, key=_severity)


def _severity(error: Exception) -> float:
    """A permanent error outranks any transient one. Among those, the longest requested wait wins."""
    return error.retry_after or 0 if isinstance(error, TransientError) else float("inf")
