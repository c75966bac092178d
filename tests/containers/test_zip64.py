"""Sizes and counts beyond ZIP's 32-bit and 16-bit fields."""

import zipfile
from pathlib import Path

import pytest

from tests.support.cli import pkg
from tests.support.files import read_zip, write_zip
from tests.support.java import read_both_ways
from tests.support.tools import run


@pytest.mark.slow
def test_a_file_of_five_gibibytes_survives_a_round_trip():
    size = 5 * 2**30
    Path("tree").mkdir()
    with Path("tree/large.bin").open("wb") as sparse:
        sparse.seek(size - 3)
        sparse.write(b"end")
    pkg("archive", "tree", "--level", "1", "-o", "first.zip")
    pkg("archive", "first.zip", "-o", "second.zip")
    assert Path("second.zip").read_bytes() == Path("first.zip").read_bytes()
    assert str(size) in run("unzip", "-l", "second.zip").stdout
    assert f"Size:       {size}" in run("7z", "t", "second.zip").stdout
    assert read_both_ways("second.zip") == [size]


@pytest.mark.slow
def test_seventy_thousand_entries_survive_a_round_trip():
    files = {f"tree/{number // 1000}/{number}.h": str(number).encode() for number in range(70_000)}
    write_zip("in.zip", files, zipfile.ZIP_STORED)
    pkg("archive", "in.zip", "-o", "out.zip")
    assert read_zip("out.zip") == files
    run("unzip", "-tq", "out.zip")
    assert read_both_ways("out.zip") == [sum(map(len, files.values()))]
