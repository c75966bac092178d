import errno
import os
import shutil
import time
from dataclasses import replace
from pathlib import Path

import pytest

from packager import stamp
from packager.core.errors import PkgError
from packager.destinations.access import Access
from packager.destinations.connect import connect
from packager.destinations.options import PruneRequest
from packager.publish.asset import Asset
from packager.publish.destination import Release
from packager.publish.retrying import TransientError
from packager.steps.prune import prune
from tests.destinations.samples import file, pip_install, publish, publish_here, tag, wheel

RELEASE = Release(tag="v1", title="v1", stamp=stamp(version="1", time="2026-12-01"), commit=None)


def upload(site, asset):
    connect(site.to, Access()).upload(RELEASE, asset, replace=False, advance=lambda done: None)


@pytest.mark.parametrize("size", [5, 5 * 2**20], ids=["small", "large"])
def test_a_file_that_changed_since_it_was_hashed_never_gets_its_name(site, size):
    asset = replace(Asset.of_bytes("a.zip", "file", b"a" * size), source=b"b" * size)
    with pytest.raises(PkgError, match="changed while it was read"):
        upload(site, asset)
    assert site.files() == {}


@pytest.mark.parametrize("size", [5, 5 * 2**20], ids=["small", "large"])
def test_a_name_that_another_job_has_just_taken_is_not_overwritten(site, size):
    site.put("v1/a.zip", b"theirs")
    with pytest.raises(TransientError):
        upload(site, Asset.of_bytes("a.zip", "file", b"a" * size))
    assert site.files() == {"v1/a.zip": b"theirs"}


def test_the_address_is_that_of_the_folder():
    assert publish(file("a.zip"), "--to", "dir:my site").stdout.strip() == Path("my site", tag()).resolve().as_uri()


def test_pip_installs_from_the_folder_itself_after_it_has_moved():
    publish_here([wheel()], "dir:site")
    shutil.move("site", "moved")
    assert pip_install(Path("moved/simple").resolve().as_uri()) == "1.0.dev1"


def test_a_file_in_place_of_the_folder_is_named():
    Path("site").write_text("a file")
    assert "site is not a folder" in publish(file("a.zip"), "--to", "dir:site/nightly", status=1).stderr


def test_what_a_killed_run_left_is_swept_up_but_not_what_another_job_is_writing(folder):
    for name in ("dead", "alive"):
        folder.put(f".pkg/.pkg-{name}.partial", b"half")
    os.utime("site/.pkg/.pkg-dead.partial", (0, 0))
    publish_here([file("a.zip")], folder.to)
    assert [path for path in folder.files() if "partial" in path] == [".pkg/.pkg-alive.partial"]


def test_a_clock_that_is_ahead_of_the_disks_sweeps_no_partial_file_that_is_in_use(folder, monkeypatch):
    folder.put(".pkg/.pkg-alive.partial", b"half")
    clock = time.time
    monkeypatch.setattr(time, "time", lambda: clock() + 7200)
    publish_here([file(f"{number}.zip") for number in range(8)], folder.to, retries=0)
    assert [path for path in folder.files() if "partial" in path] == [".pkg/.pkg-alive.partial"]


def test_the_partial_file_of_a_killed_run_does_not_count_against_the_free_space(folder, monkeypatch):
    folder.put(".pkg/.pkg-dead.partial", bytes(5000))
    os.utime("site/.pkg/.pkg-dead.partial", (0, 0))
    full = shutil.disk_usage(".")._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: full)
    publish_here([file("a.zip")], folder.to)
    assert not any("partial" in path for path in folder.files())


def test_prune_frees_a_full_disk(folder, monkeypatch):
    for day in (1, 2, 3):
        publish_here([file("a.zip", bytes(20_000))], folder.to, day=day)
    write_bytes = Path.write_bytes

    def used():
        return sum(map(len, folder.files().values()))

    def write_if_there_is_room(path, content):
        if used() + len(content) > capacity:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write_bytes(path, content)

    capacity = used()
    monkeypatch.setattr(Path, "write_bytes", write_if_there_is_room)
    assert [each.tag for each in prune(PruneRequest(to=(folder.to,), keep=1))] == [tag(1), tag(2)]
    assert not any(tag(1) in path or tag(2).encode() in content for path, content in folder.files().items())


def test_the_litter_of_finder_is_no_part_of_a_release(folder):
    for path in (f"{tag()}/.DS_Store", ".pkg/._old.json"):
        folder.put(path, b"\0\5\26\7")
    publish_here([file("a.zip")], folder.to)
    assert b"DS_Store" not in folder.files()[f"{tag()}/SHA256SUMS"]


def test_entries_that_git_gave_other_line_ends_are_read(folder):
    publish_here([file("a.zip")], folder.to)
    entry = f".pkg/{tag()}.json"
    folder.put(entry, b"\xef\xbb\xbf" + folder.files()[entry].replace(b"\n", b"\r\n"))
    publish_here([file("a.zip")], folder.to, day=2)
    assert f"{tag()}/a.zip".encode() in folder.files()["index.html"]
