"""Deflating in chunks on threads."""

import os
import sys
import zlib
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from packager.containers.deflate import CHUNK_SIZE, deflate_stream
from tests.support.tools import run

DATA = b"".join(b"%d," % number for number in range(200_000))[: 2 * CHUNK_SIZE + 1]
NEAR_AN_EDGE = st.sampled_from([0, 1, 1000, CHUNK_SIZE - 1, CHUNK_SIZE, CHUNK_SIZE + 1, 2 * CHUNK_SIZE, len(DATA)])


def deflated(pieces, jobs):
    return b"".join(result.data for result in deflate_stream(pieces, 1, jobs))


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
