"""Deflate files while they are scanned and checked, and not only afterwards.

This only fills the writer's cache. A zip has the same bytes without it, and if the rules refuse, the work is lost.
"""

import logging
import marshal
import shutil
import subprocess
import sys
import tempfile
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple, Self

from zlib_ng import zlib_ng

from packager.containers.content import CorruptError, open_extent, raw_pieces
from packager.containers.deflate import Deflated, Source, deflate_files, deflate_level
from packager.containers.deflate_cache import DeflateCache, Parts
from packager.containers.members import Member
from packager.containers.spool import Spool
from packager.core.progress import Advance
from packager.model.blob import HEAD_SIZE, Blob
from packager.model.storage import Extent

log = logging.getLogger(__name__)

_MOST_BYTES = 512 * 2**20
_SHARE_OF_FREE_SPACE = 0.25
_FILES_WORTH_A_PROCESS = 1000
_WORKER = Path(__file__).with_name("deflate_worker.py")

_Range = tuple[str, int, int]
"""The file, the offset and the length of an uncompressed extent."""


class _Worker(NamedTuple):
    process: "subprocess.Popen[bytes]"
    ranges: Sequence[_Range]
    output: str


class Precompressor:
    """Use it in a `with` block that ends before `scratch` is removed.

    It takes files up to a limit on their total size, which bounds the scratch space and the delay of a refusal.
    """

    def __init__(self, scratch: Path, level: int | None, jobs: int) -> None:
        self._scratch = scratch
        self._level = level
        self._jobs = jobs
        self._room = _MOST_BYTES if level != 0 else 0
        self._cleanup = ExitStack()
        self._workers: list[_Worker] = []
        self._done: dict[_Range, tuple[int, Parts]] = {}
        """The CRC of what was read, and its deflated form."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    def choose_large(self, members: Iterable[Member]) -> list[Member]:
        """The files for `deflate_large`. Of those that are probably copies of one library, only one is chosen."""
        self._fit_room_to_disk()
        distinct = {(member.size, _start_of(member)): member for member in members if not member.extent.deflated}
        return list(filter(self._take_room, distinct.values()))

    def deflate_large(self, member: Member, advance: Advance) -> None:
        """Read and deflate a file, while another thread may scan it."""
        crc = 0

        def content() -> Iterator[bytes]:
            nonlocal crc
            for piece in raw_pieces(member.extent):
                crc = zlib_ng.crc32(piece, crc)
                advance(len(piece))
                yield piece

        results = deflate_files([Source(member.size, member.extent, content())], self._level, self._jobs)
        # If the scratch folder is full, the writer deflates the file. If the file cannot be read, the scan reports it.
        with suppress(CorruptError, OSError), ExitStack() as on_failure:
            folder = Path(tempfile.mkdtemp(dir=self._scratch))
            on_failure.callback(shutil.rmtree, folder, ignore_errors=True)
            with Spool(folder) as spool:
                parts = tuple(_spool_chunks(results, member.extent, spool))
            on_failure.pop_all()
            self._done[_range_of(member.extent)] = crc, parts

    def start_small(self, members: Iterable[Member], count: int) -> None:
        """Start processes that deflate these files. Threads would spend longer passing the GIL than deflating."""
        if self._jobs == 1 or not _can_start_python() or not _FILES_WORTH_A_PROCESS <= count <= DeflateCache.MOST_FILES:
            return
        self._fit_room_to_disk()
        ranges = sorted(_range_of(each.extent) for each in members if self._take_room(each))
        workers = min(self._jobs, len(ranges) // _FILES_WORTH_A_PROCESS)
        for number in range(workers):
            try:
                self._start_worker(ranges[number * len(ranges) // workers : (number + 1) * len(ranges) // workers])
            except OSError as error:
                log.debug("cannot start a process to deflate small files: %s", error)

    def finish(self, blobs: Iterable[Blob]) -> DeflateCache:
        """Wait for the processes. The result has each of `blobs` whose CRC is that of the data that was deflated."""
        while self._workers:
            self._collect(self._workers.pop())
        cache = DeflateCache()
        for blob in blobs if self._done else ():
            done = (extent := blob.extent) and self._done.pop(_range_of(extent), None)
            if done and done[0] == blob.crc and cache.claim(blob):
                cache.add(blob, done[1])
        return cache

    def _fit_room_to_disk(self) -> None:
        """Call it just before taking room, since the inputs that were unpacked until then have used up space."""
        self._room = min(self._room, int(shutil.disk_usage(self._scratch).free * _SHARE_OF_FREE_SPACE))

    def _take_room(self, member: Member) -> bool:
        # The length differs from the size in a corrupt zip, which the scan reports.
        if member.extent.deflated or member.extent.length != member.size or not 0 < member.size <= self._room:
            return False
        self._room -= member.size
        return True

    def _start_worker(self, ranges: list[_Range]) -> None:
        output = str(Path(tempfile.mkdtemp(dir=self._scratch), "deflated"))
        # Without `-P`, the modules beside the worker would hide libraries that have their names.
        command = [sys.executable, "-P", str(_WORKER), str(deflate_level(self._level)), output]
        with tempfile.TemporaryFile(dir=self._scratch) as files:
            files.write(marshal.dumps(ranges))
            files.seek(0)
            process = subprocess.Popen(command, stdin=files, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self._cleanup.enter_context(process)
        self._cleanup.callback(process.kill)
        self._workers.append(_Worker(process, ranges, output))

    def _collect(self, worker: _Worker) -> None:
        results, _ = worker.process.communicate()
        if worker.process.returncode or len(results) != 3 * array("Q").itemsize * len(worker.ranges):
            log.debug("a process that deflates small files failed, so they are deflated as they are written")
            return
        numbers, offset = array("Q", results), 0
        for each, read_crc, length, crc in zip(worker.ranges, numbers[::3], numbers[1::3], numbers[2::3], strict=True):
            self._done[each] = read_crc, (Extent(worker.output, offset, length, True, crc),)
            offset += length


def _can_start_python() -> bool:
    """In a program that embeds Python, `sys.executable` is that program, or nothing."""
    return Path(sys.executable or "").name.lower().startswith("python")


def _start_of(member: Member) -> bytes:
    with open_extent(member.extent) as file:
        return file.read(HEAD_SIZE)


def _spool_chunks(results: Iterable[Deflated], source: Extent, spool: Spool) -> Iterator[Extent]:
    """Yield where each chunk is. Deflated chunks are written to `spool`, and stored ones stay in the input."""
    offset = source.offset
    for result in results:
        if result.is_stored:
            yield Extent(source.file, offset, result.taken, crc=zlib_ng.crc32(result.data))
        else:
            yield spool.add_deflated(result.data)
        offset += result.taken


def _range_of(extent: Extent) -> _Range:
    return extent.file, extent.offset, extent.length
