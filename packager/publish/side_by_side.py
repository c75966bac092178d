"""Run a few uploads at once."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress

from packager.publish.retrying import TransientError


def side_by_side(tasks: Sequence[Callable[[], None]], most: int) -> None:
    """Start `tasks` in order. After a failure none is started, and the gravest is raised once all have ended."""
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

    # Not a pool, whose threads would keep an interrupted process alive until a stalled server answered.
    threads = [threading.Thread(target=work, daemon=True) for _ in range(min(most, len(tasks)))]
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            while thread.is_alive():
                thread.join(0.2)  # Windows cannot interrupt an endless wait.
    finally:
        waiting.clear()
    if failures:
        raise max(failures, key=_gravity)


def _gravity(error: Exception) -> float:
    return error.retry_after or 0 if isinstance(error, TransientError) else float("inf")
