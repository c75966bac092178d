"""Share the reading of many members among threads."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from packager.containers.content import CorruptError
from packager.containers.digest import Digester
from packager.containers.listing import unreadable
from packager.containers.members import Member, Members
from packager.containers.precompression import Precompressor
from packager.core import progress
from packager.core.finding import Finding
from packager.core.rule_ids import RuleId
from packager.model.blob import Blob
from packager.model.entry import Entry

_SMALL_FILE_SIZE = 128 * 1024
_WORTH_TWO_THREADS = 16 * 1024 * 1024
# The cost of a task is the number of bytes that could be read and hashed in its time.
_COST_OF_A_FILE = 16 * 1024
_COST_OF_DEFLATING_A_BYTE = 8


class _Task(NamedTuple):
    cost: int
    size: int
    """The number of bytes that it reads."""
    run: Callable[[progress.Advance], None]


class Reader:
    """Reads each list of members once, and each large file once even if several lists have it."""

    def __init__(self, digester: Digester, jobs: int) -> None:
        self._digester = digester
        self._jobs = jobs
        self._refusals: list[Finding] = []
        self.entries: dict[Members, list[Entry]] = {}
        """An entry for each member of the lists that were read, in their order."""
        self.by_origin: dict[str, Blob] = {}
        """The large files, and the archives."""

    def read(self, lists: Sequence[Members], archives: Sequence[Member], precompressor: Precompressor | None) -> None:
        """Raises `PkgError` if any member is corrupt."""
        small: dict[Members, list[Entry | None]] = {each: [] for each in lists if each not in self.entries}
        # An opened archive comes last, so that its scratch copy is read in place of its deflated form.
        by_origin = {member.origin: member for member in (*_members(list(small), are_small=False), *archives)}
        large = [member for origin, member in by_origin.items() if origin not in self.by_origin]
        tasks = self._reading_tasks(small, large)
        if precompressor:
            precompressor.start_small(_members(list(small), are_small=True), sum(map(len, small)))
            opened = {archive.origin for archive in archives}
            for each in precompressor.choose_large(member for member in large if member.origin not in opened):
                cost = each.size * _COST_OF_DEFLATING_A_BYTE
                tasks.append(_Task(cost, each.size, partial(precompressor.deflate_large, each)))
        self._refusals = []
        _run_tasks(tasks, self._jobs)
        if self._refusals:
            raise unreadable(sorted(self._refusals, key=lambda refusal: (refusal.package, refusal.path)))
        while small:
            members, entries = small.popitem()
            self.entries[members] = [entry or self._large_entry(members[index]) for index, entry in enumerate(entries)]

    def _reading_tasks(self, small: dict[Members, list[Entry | None]], large: Sequence[Member]) -> list[_Task]:
        """The small files are one task: their time is spent in Python code, so threads would contend for the GIL."""
        small_size = sum(size for members in small for size in members.sizes() if size <= _SMALL_FILE_SIZE)
        cost = small_size + _COST_OF_A_FILE * sum(map(len, small))
        total = small_size + sum(member.size for member in large)
        # Without a second thread, a file that is a large part of the work would finish long after the others.
        two_thread_size = max(total // (2 * self._jobs), _WORTH_TWO_THREADS) if self._jobs > 1 else total
        return [
            _Task(cost, small_size, partial(self._read_small, small)),
            *(_Task(each.size, each.size, partial(self._read_large, each, two_thread_size)) for each in large),
        ]

    def _read_small(self, small: dict[Members, list[Entry | None]], advance: progress.Advance) -> None:
        """Fill the lists, with None for each large file."""
        for members, entries in small.items():
            for member in members:
                blob = self._digest(member, advance, threads=1) if member.size <= _SMALL_FILE_SIZE else None
                entries.append(Entry(member.path, blob, member.executable) if blob else None)

    def _read_large(self, member: Member, two_thread_size: int, advance: progress.Advance) -> None:
        if blob := self._digest(member, advance, threads=2 if member.size > two_thread_size else 1):
            self.by_origin[member.origin] = blob

    def _large_entry(self, member: Member) -> Entry:
        return Entry(member.path, self.by_origin[member.origin], member.executable)

    def _digest(self, member: Member, advance: progress.Advance, threads: int) -> Blob | None:
        try:
            return self._digester.digest(member, advance, threads)
        except CorruptError as error:
            archive = member.origin.removesuffix(f"!/{member.path}")
            self._refusals.append(Finding(RuleId.BAD_ARCHIVE, "error", member.path, f"it is corrupt: {error}", archive))
            return None


def _members(lists: Sequence[Members], *, are_small: bool) -> Iterator[Member]:
    for members in lists:
        sizes = enumerate(members.sizes())
        yield from (members[index] for index, size in sizes if (size <= _SMALL_FILE_SIZE) == are_small)


def _run_tasks(tasks: Sequence[_Task], jobs: int) -> None:
    """Start the costliest tasks first, so that no thread is still busy with one after the others finish."""
    stopped = threading.Event()
    with progress.task("reading", sum(task.size for task in tasks)) as report, ThreadPoolExecutor(jobs) as pool:

        def advance(done: int) -> None:
            if stopped.is_set():
                raise CancelledError
            report(done)

        try:
            list(pool.map(lambda task: task.run(advance), sorted(tasks, key=lambda task: -task.cost)))
        finally:
            stopped.set()
