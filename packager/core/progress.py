"""Progress reporting for long tasks. The front end decides how to show it, by setting `display`."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Advance = Callable[[int], None]
"""Called with the number of bytes done since the last call. Any thread may call it."""
Display = Callable[[str, int], AbstractContextManager[Advance]]


@contextmanager
def _silent(label: str, total: int) -> Iterator[Advance]:
    yield lambda done: None


display: ContextVar[Display] = ContextVar("display", default=_silent)


def task(label: str, total: int) -> AbstractContextManager[Advance]:
    """Announce `total` bytes of work. Call it on the main thread, one task at a time."""
    return display.get()(label, total)
