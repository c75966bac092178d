"""Whatever stops a command, no partial file has a final name and `release.json` is true."""

import hashlib
import json
import os
import random
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

from packager.containers.deflate import LARGEST_WHOLE_FILE
from tests.support.cli import PKG, pkg, restore_ctrl_c
from tests.support.files import write_tree
from tests.support.install_tree import NAMED, contents

pytestmark = pytest.mark.slow


@pytest.fixture
def earlier(_own_folder_and_environment):
    """An output folder with one archive in it, and an input that is slow to compress."""
    write_tree("small", {"a.txt": "a"})
    text = random.Random(1).randbytes(LARGEST_WHOLE_FILE // 2 + 1).hex()
    write_tree("slow", {"a.txt": text, "z.txt": "last"})
    pkg("archive", "small", *NAMED)
    return contents("dist")


def start(*arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*PKG, "archive", *arguments], text=True, preexec_fn=restore_ctrl_c, **pipes)


def caught_writing(*options):
    """A command that is stopped in the middle of its file. With `--include`, it deflates only as it writes."""
    process = start("slow", "--include", "*", "--level", "9", "--jobs", "1", *options)
    while not any(path.stat().st_size for path in Path("dist").glob("*.partial")):
        assert process.poll() is None, process.communicate()
        time.sleep(0.002)
    process.send_signal(signal.SIGSTOP)
    return process


def recorded():
    """The names in `release.json`, each checked against its file."""
    artifacts = json.loads(Path("dist/release.json").read_text())["artifacts"]
    for artifact in artifacts:
        assert hashlib.sha256(Path("dist", artifact["name"]).read_bytes()).hexdigest() == artifact["sha256"]
    return [artifact["name"] for artifact in artifacts]


def test_a_full_disk(earlier):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))

    assert "free space" in pkg("archive", "slow", "--clean", *NAMED, status=1, preexec_fn=small_disk).stderr
    assert contents("dist") == earlier


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=["ctrl-c", "cancelled-job"])
def test_an_interruption(earlier, stop):
    process = caught_writing()
    process.send_signal(stop)
    process.send_signal(signal.SIGCONT)
    _, said = process.communicate()
    assert (process.returncode, "Traceback" in said) == (130, False)
    assert contents("dist") == earlier


def test_a_kill_is_swept_up_by_the_next_command(earlier):
    process = caught_writing("--clean", *NAMED)
    process.kill()
    process.communicate()
    assert {name: each for name, each in contents("dist").items() if not name.startswith(".pkg-")} == earlier
    pkg("archive", "small")
    assert contents("dist") == earlier


def test_an_input_that_changes_after_it_was_checked(earlier):
    process = caught_writing()
    Path("slow/z.txt").write_text("LAST")
    process.send_signal(signal.SIGCONT)
    assert "z.txt changed while it was being read" in process.communicate()[1]
    assert contents("dist") == earlier


def test_commands_on_one_folder_at_once_all_get_recorded_under_one_stamp(repository):
    for name in "abcd":
        write_tree(name, {"a.txt": name * 10**6})
    processes = [start(name) for name in "abcd"]
    assert [(process.communicate()[1], process.returncode)[1] for process in processes] == [0] * 4
    assert sorted(os.listdir("dist")) == ["SHA256SUMS", *recorded(), "release.json"]
    assert (len(recorded()), len({name[1:] for name in recorded()})) == (4, 1)
