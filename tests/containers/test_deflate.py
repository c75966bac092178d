"""Deflating whole files and chunks on threads."""

import os
import random
import sys
import zlib
from itertools import pairwise
from pathlib import Path

import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from packager.containers import deflate
from packager.containers.deflate import CHUNK_SIZE, Source, deflate_files, deflate_stream
from packager.model.storage import Extent
from tests.support.tools import run

DATA = b"".join(b"%d," % number for number in range(200_000))[: 2 * CHUNK_SIZE + 1]
NEAR_AN_EDGE = st.sampled_from([0, 1, 1000, CHUNK_SIZE - 1, CHUNK_SIZE, CHUNK_SIZE + 1, 2 * CHUNK_SIZE, len(DATA)])


def deflated(pieces, jobs):
    return b"".join(result.blocks for result in deflate_stream(pieces, 1, jobs))


@settings(max_examples=40)
@given(size=NEAR_AN_EDGE, cuts=st.lists(NEAR_AN_EDGE, max_size=4), jobs=st.integers(2, 5))
def test_the_bytes_depend_on_neither_the_pieces_nor_the_threads(size, cuts, jobs):
    data = DATA[:size]
    stream = deflated([data[start:end] for start, end in pairwise([0, *sorted(cuts), len(DATA)])], jobs)
    assert stream == deflated([data], 1)
    assert zlib.decompress(stream, -15) == data


def test_threads_follow_the_cpus_that_the_process_may_use():
    ask = "from packager.containers.threads import usable_cpus; print(usable_cpus())"
    assert run("taskset", "--cpu-list", min(os.sched_getaffinity(0)), sys.executable, "-c", ask).stdout == "1\n"


def deflated_files(contents, jobs):
    files = []
    for number, content in enumerate(contents):
        size = Path(f"{number}.bin").write_bytes(content)
        files.append(Source(size, Extent(f"{number}.bin", 0, size), [content[:7], content[7:]]))
    streams, current = [], b""
    for result in deflate_files(files, None, jobs):
        current += result.blocks
        if result.last:
            streams, current = [*streams, current], b""
    return streams


def test_files_of_every_kind_give_the_same_bytes_on_any_number_of_threads(monkeypatch):
    monkeypatch.setattr(deflate, "LARGEST_WHOLE_FILE", 2 * CHUNK_SIZE)
    noise = random.Random(1).randbytes(CHUNK_SIZE)
    contents = [b"a", DATA[:CHUNK_SIZE], DATA[:-1], DATA, noise, noise + DATA[:1000], noise * 3 + DATA, b"b" * 100]
    streams = deflated_files(contents, 1)
    assert [zlib.decompress(stream, -15) for stream in streams] == contents
    assert deflated_files(contents, 5) == streams


def test_a_file_that_fits_in_memory_is_packed_tighter_than_in_chunks():
    library = Path(zstandard.backend_c.__file__).read_bytes()[: 4 * CHUNK_SIZE]
    [whole] = deflated_files([library], 2)
    assert len(whole) < sum(len(result.data) for result in deflate_stream([library], 5, 2))


def test_no_more_files_are_read_ahead_than_the_budget_allows():
    size, read = 20 * 2**20, []

    def content(number):
        read.append(number)
        yield bytes(size)

    next(deflate_files((Source(size, None, content(number)) for number in range(9)), 1, 2))
    assert read == [0, 1]
