"""Deflating during the scan changes when the work is done, and nothing else."""

import json
import os
import random
import shutil
from pathlib import Path

import deflate
import pytest

from packager.containers import precompression
from packager.containers.deflate_cache import DeflateCache
from packager.containers.folder_reader import file_member
from packager.containers.precompression import Precompressor
from packager.containers.scan import Scanner
from packager.containers.write import Writer
from packager.core.errors import PkgError
from packager.ecosystems.table import known_formats
from tests.support.cli import pkg
from tests.support.files import read_zip, write_tree

TEXT = b"".join(b"%d," % number for number in range(150_000))
FILES = {
    **{f"include/{number}.h": TEXT[number : 10 * number] for number in range(600)},
    "large.txt": TEXT,
    "copy-of-large.txt": TEXT,
    "as-large-as-that.txt": TEXT[::-1],
    "noise.bin": random.Random(1).randbytes(600_000),
    "copy-of-small.h": TEXT[5:50],
}


def cached_after_scan():
    """The paths in `in` whose deflated form the scan leaves in the cache."""
    cache = DeflateCache()
    with Scanner(known_formats()) as scanner:
        [tree] = scanner.scan(["in"], precompressor=Precompressor(cache, scanner.scratch, None, 2))
        return {entry.path for entry in tree.entries if cache.get(entry.blob)}


@pytest.mark.parametrize("level", [(), ("--level", "1")])
def test_the_zip_is_the_same_with_it_and_without_it_on_any_number_of_threads(level):
    write_tree("in", FILES)
    pkg("archive", "in", "-o", "without.zip", "--include", "*", *level)
    for jobs in ("1", "2", "7"):
        pkg("archive", "in", "-o", "with.zip", "--jobs", jobs, *level)
        assert Path("with.zip").read_bytes() == Path("without.zip").read_bytes()
    assert read_zip("with.zip") == {f"in/{path}": content for path, content in FILES.items()}


def test_small_and_large_files_are_deflated_during_the_scan():
    files = {path: content for path, content in FILES.items() if path != "as-large-as-that.txt"}
    write_tree("in", files)
    assert cached_after_scan() == {path for path, content in files.items() if content}


def test_it_takes_only_a_share_of_the_free_scratch_space(monkeypatch):
    write_tree("in", {"fits.txt": TEXT[:200_000], "too-large.txt": TEXT})
    usage = shutil.disk_usage(".")._replace(free=1_000_000)
    monkeypatch.setattr(precompression.shutil, "disk_usage", lambda folder: usage)
    assert cached_after_scan() == {"fits.txt"}


def test_data_of_another_content_than_the_scan_saw_is_not_used():
    write_tree("in", {"large.txt": TEXT})
    cache, file = DeflateCache(), Path("in/large.txt")
    with Scanner(known_formats()) as scanner:
        precompressor = Precompressor(cache, scanner.scratch, None, 2)
        precompressor.add_large(file_member(file), lambda done: None)
        file.write_bytes(TEXT[::-1])
        [tree] = scanner.scan(["in"])
        precompressor.confirm(entry.blob for entry in tree.entries)
        Writer(jobs=2, cache=cache).write(tree, Path("out.zip"), lambda done: None)
    assert read_zip("out.zip") == {"large.txt": TEXT[::-1]}


def test_a_file_that_changes_between_the_listing_and_the_scan_is_refused(monkeypatch):
    write_tree("in", FILES)
    choose = Precompressor.choose

    def change_first(self, large):
        Path("in/include/9.h").write_bytes(FILES["include/9.h"][::-1])
        os.utime("in/include/9.h", (1, 1))
        return choose(self, large)

    monkeypatch.setattr(Precompressor, "choose", change_first)
    with pytest.raises(PkgError, match=r"9\.h changed while it was being read"):
        cached_after_scan()


def test_a_refused_build_leaves_nothing_behind():
    write_tree("in", FILES | {"libengine.so": "<html>"})
    Path("scratch").mkdir()
    refused = pkg("archive", "in", "--version", "1.0", status=1, env={"TMPDIR": str(Path("scratch").resolve())})
    assert "not-a-library" in refused.stderr
    assert (Path("dist").exists(), list(Path("scratch").iterdir())) == (False, [])


def test_the_versions_of_both_compressors_are_recorded():
    write_tree("in", {"a.txt": "a"})
    pkg("archive", "in", "--version", "1.0")
    tools = json.loads(Path("dist/release.json").read_text())["tools"]
    assert (tools["deflate"], "zlib-ng" in tools) == (deflate.__version__, True)
