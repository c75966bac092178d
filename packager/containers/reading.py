"""Share the reading of many members among threads."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from packager.containers.content import CorruptError
from packager.containers.digest import Digested, Digester
from packager.containers.listing import unreadable
from packager.containers.members import Member, Members
from packager.containers.precompression import Precompressor
from packager.containers.spool import Spool
from packager.core import progress
from packager.core.finding import Finding
from packager.core.rule_ids import RuleId
from packager.model.blob import Blob
from packager.model.entry import Entry

_SMALL_FILE_SIZE = 128 * 1024
_FILES_IN_A_BATCH = 256
_WORTH_TWO_THREADS = 16 * 1024 * 1024
_DEFLATED_IN_THE_TIME_OF_A_FILE = 4 * 1024
# The cost of a task is the number of bytes that could be read and hashed in its time.
_COST_OF_A_FILE = 16 * 1024
_COST_OF_DEFLATING_A_BYTE = 8


class _Task(NamedTuple):
    cost: int
    run: Callable[[progress.Advance], None]


class Reader:
    """Reads each list of members once, and each large file once even if several lists have it."""

    def __init__(self, digester: Digester, jobs: int) -> None:
        self._digester = digester
        self._jobs = jobs
        self.entries: dict[Members, list[Entry]] = {}
        """An entry for each member of the lists that were read, in their order."""
        self.by_origin: dict[str, Blob] = {}
        """The large files, and the archives."""

    def read(self, lists: Sequence[Members], archives: Sequence[Member], precompressor: Precompressor | None) -> None:
        """Raises `PkgError` if any member is corrupt."""
        unread = [members for members in dict.fromkeys(lists) if members not in self.entries]
        # An opened archive comes last, so that its scratch copy is read in place of its deflated form.
        large = {member.origin: member for member in (*_large_members(unread), *archives)}
        reading = _Reading(self._digester, self._jobs, precompressor, unread)
        reading.run([member for member in large.values() if member.origin not in self.by_origin], archives)
        self.by_origin |= reading.large
        for members, small in reading.small.items():
            self.entries[members] = [entry or self._large_entry(members[index]) for index, entry in enumerate(small)]

    def _large_entry(self, member: Member) -> Entry:
        return Entry(member.path, self.by_origin[member.origin], member.executable)


class _Reading:
    """One run of the thread pool. Each large file is a task, and a few more tasks share the small files."""

    def __init__(
        self, digester: Digester, jobs: int, precompressor: Precompressor | None, lists: Sequence[Members]
    ) -> None:
        self._digester = digester
        self._jobs = jobs
        self._precompressor = precompressor
        # The writer shares a single batch among more threads than the scan could.
        files = sum(map(len, lists))
        is_worthwhile = precompressor and files > _FILES_IN_A_BATCH and precompressor.takes_small_files(files)
        self._small_file_precompressor = precompressor if is_worthwhile else None
        self._refusals: list[Finding] = []
        self.large: dict[str, Blob] = {}
        self.small: dict[Members, list[Entry | None]] = {members: [None] * len(members) for members in lists}

    def run(self, large: Sequence[Member], archives: Sequence[Member]) -> None:
        small_size = sum(size for members in self.small for size in members.sizes() if size <= _SMALL_FILE_SIZE)
        total = small_size + sum(member.size for member in large)
        # Without a second thread, a file that is a large part of the work would finish long after the others.
        two_thread_size = max(total // (2 * self._jobs), _WORTH_TWO_THREADS) if self._jobs > 1 else total
        tasks = [_Task(each.size, partial(self._read_large, each, each.size > two_thread_size)) for each in large]
        tasks += self._small_file_tasks(small_size)
        if precompressor := self._precompressor:
            opened = {archive.origin for archive in archives}
            for member in precompressor.choose(each for each in large if each.origin not in opened):
                tasks.append(_Task(member.size * _COST_OF_DEFLATING_A_BYTE, partial(precompressor.add_large, member)))
                total += member.size
        _run_tasks(tasks, self._jobs, total)
        if self._refusals:
            raise unreadable(sorted(self._refusals, key=lambda refusal: (refusal.package, refusal.path)))
        if precompressor:
            precompressor.confirm(self.large.values())

    def _small_file_tasks(self, size: int) -> list[_Task]:
        batches = [(members, start) for members in self.small for start in range(0, len(members), _FILES_IN_A_BATCH)]
        files = sum(map(len, self.small))
        # A small file's time is spent in Python code, so threads would only contend for the GIL. Deflating releases it,
        # so use as many threads as that keeps busy.
        busy = 2 + size // (files * _DEFLATED_IN_THE_TIME_OF_A_FILE) if self._small_file_precompressor else 1
        threads, cost = min(self._jobs, busy, len(batches)), size + _COST_OF_A_FILE * files
        return [_Task(cost, partial(self._read_small, iter(batches)))] * threads

    def _read_large(self, member: Member, with_two_threads: bool, advance: progress.Advance) -> None:
        if found := self._digest(member, advance, with_two_threads):
            self.large[member.origin] = found.blob

    def _read_small(self, batches: Iterator[tuple[Members, int]], advance: progress.Advance) -> None:
        precompressor = self._small_file_precompressor
        with Spool(self._digester.scratch) as spool:
            for members, start in batches:
                entries = self.small[members]
                for index in range(start, min(start + _FILES_IN_A_BATCH, len(members))):
                    member = members[index]
                    if member.size <= _SMALL_FILE_SIZE and (found := self._digest(member, advance, False)):
                        entries[index] = Entry(member.path, found.blob, member.executable)
                        if precompressor and len(found.start) == member.size:
                            precompressor.add_small(member, found.blob, found.start, spool)

    def _digest(self, member: Member, advance: progress.Advance, with_two_threads: bool) -> Digested | None:
        try:
            return self._digester.digest(member, advance, with_two_threads=with_two_threads)
        except CorruptError as error:
            archive = member.origin.removesuffix(f"!/{member.path}")
            self._refusals.append(Finding(RuleId.BAD_ARCHIVE, "error", member.path, f"it is corrupt: {error}", archive))
            return None


def _large_members(lists: Sequence[Members]) -> Iterator[Member]:
    for members in lists:
        yield from (members[index] for index, size in enumerate(members.sizes()) if size > _SMALL_FILE_SIZE)


def _run_tasks(tasks: Sequence[_Task], jobs: int, total: int) -> None:
    """Start the costliest tasks first, so that no thread is still busy with one after the others finish."""
    stopped = threading.Event()
    with progress.task("reading", total) as report, ThreadPoolExecutor(jobs) as pool:

        def advance(done: int) -> None:
            if stopped.is_set():
                raise CancelledError
            report(done)

        try:
            list(pool.map(lambda task: task.run(advance), sorted(tasks, key=lambda task: -task.cost)))
        finally:
            stopped.set()
