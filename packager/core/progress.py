"""Long work reports how far it is; whoever owns the screen decides how that looks."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Advance = Callable[[int], None]
"""Takes the bytes done since the last call. Any thread may call it."""
Display = Callable[[str, int], AbstractContextManager[Advance]]


@contextmanager
def _silent(label: str, total: int) -> Iterator[Advance]:
    yield lambda done: None


display: ContextVar[Display] = ContextVar("display", default=_silent)


def task(label: str, total: int) -> AbstractContextManager[Advance]:
    """Announce `total` bytes of work. Call it on the main thread, one task at a time."""
    return display.get()(label, total)
