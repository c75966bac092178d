"""`pkg download` meets the faults that `pkg release` survives, at every request, and continues where it stopped."""

import random
import shutil
import signal
import subprocess
import threading
import time
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.destinations import loopback
from tests.destinations.github.faults import answer_lost, answering, dropped, failed_after_acting, garbled, strike
from tests.publish.builds import FILES, packaged, publish
from tests.publish.stores import OnGitHub
from tests.steps.published.releases import download, got, refusal
from tests.support.cli import PKG, restore_ctrl_c
from tests.support.github_repository import Answer

LARGE = {"large.zip": random.Random(1).randbytes(3 * 2**20)}
API_FAULTS = {
    "500": answering(500),
    "502 after acting": failed_after_acting,
    "not ready": answering(202),
    "rate limit": answering(403, "API rate limit exceeded", retry_after="0"),
    "429": answering(429, retry_after="0"),
    "dropped": dropped,
    "answer lost": answer_lost,
    "garbled": garbled,
}


def body_of(answer):
    return answer.body.read_bytes() if isinstance(answer.body, Path) else answer.body


def cut_after(size):
    def cut(request, act):
        body = body_of(answer := act())
        return Answer(answer.status, body[: min(size, len(body) - (len(body) < 2**16))], {"Content-Length": len(body)})

    return cut


def ended_early(request, act):
    return Answer((answer := act()).status, body_of(answer)[:-1])


def flipped(request, act):
    return Answer((answer := act()).status, body_of(answer)[::-1])


def too_long(request, act):
    return Answer((answer := act()).status, body_of(answer) + b"more")


def stalled(request, act):
    time.sleep(1.5)


def on_storage(github, fault, number):
    """Let `fault` meet the `number`th request for a file's bytes."""
    counter, struck = count(1), []

    def interfere(request, act):
        if next(counter) != number:
            return act()
        struck.append(request)
        return fault(request, act)

    github.interfere_with_storage = interfere
    return struck


def starts(github):
    """The offset of each request for the bytes of the one large file."""
    (asset,) = (each for each in github.repository.releases[0].assets if each.name in LARGE)
    own = (request for request in github.storage_requests if request.path == f"/{asset.id}")
    return [int(request.headers.get("Range", "bytes=0-")[6:-1]) for request in own]


@pytest.mark.parametrize("fault", API_FAULTS)
def test_a_fault_at_any_request_to_the_api_is_survived(github, fault):
    publish(packaged())
    for number in count(1):
        struck = strike(github, API_FAULTS[fault], number=number)
        download(OnGitHub(github), out=f"got{number}")
        assert got(f"got{number}") == FILES
        if not struck:
            break
    assert number > 6


@pytest.mark.parametrize("fault", [dropped, answering(503), cut_after(5), ended_early, flipped, too_long, stalled])
def test_a_fault_in_any_transfer_is_survived(github, fault):
    publish(packaged())
    for number in (1, 2, 3):
        struck = on_storage(github, fault, number)
        download(OnGitHub(github), out=f"got{number}", timeout=1)
        assert struck
        assert got(f"got{number}") == FILES


@pytest.mark.parametrize(
    "fault", [loopback.lose_answer, loopback.act_and_fail, loopback.be_busy, loopback.cut_answer, loopback.stall]
)
def test_a_fault_at_every_request_to_azure_is_survived(azure, fault):
    publish(packaged(FILES | LARGE), to=(azure.to,))
    azure.proxy.interfere(fault, loopback.once_each())
    download(SimpleNamespace(to=(azure.to,)), timeout=1, retries=10)
    assert got() == FILES | LARGE


def test_attempts_that_get_further_are_not_retries_and_no_byte_is_fetched_twice(github):
    publish(packaged(LARGE))
    cut = cut_after(2**19)
    github.interfere_with_storage = lambda request, act: cut(request, act) if starts(github) else act()
    download(OnGitHub(github), retries=1)
    assert got() == LARGE
    assert starts(github) == list(range(0, 3 * 2**20, 2**19))


def test_a_server_that_ignores_ranges_is_read_from_the_start(github):
    publish(packaged(LARGE))

    def without_ranges(request, act):
        del request.headers["Range"]
        return cut_after(2**20 + 100)(request, act) if len(starts(github)) == 1 else act()

    github.interfere_with_storage = without_ranges
    download(OnGitHub(github), retries=1)
    assert got() == LARGE


def test_a_file_that_is_always_damaged_is_fetched_twice_and_leaves_nothing(github):
    publish(packaged(LARGE))
    github.interfere_with_storage = lambda request, act: flipped(request, act) if starts(github) else act()
    assert "large.zip is not the file that was published" in refusal(OnGitHub(github))
    assert (starts(github), list(Path("got").glob("*"))) == ([0, 0], [])


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_download_has_no_name_and_the_next_run_continues_it(github, stop):
    publish(packaged(LARGE))
    waiting, done = threading.Event(), threading.Event()

    def hang_after_a_third(request, act):
        if len(starts(github)) < 2:
            return cut_after(2**20)(request, act) if starts(github) else act()
        waiting.set()
        done.wait(60)
        return None

    github.interfere_with_storage = hang_after_a_third
    command = [*PKG, "download", "github@newest", "-o", "got", "--retry-delay", "0"]
    with subprocess.Popen(command, preexec_fn=restore_ctrl_c) as process:
        assert waiting.wait(60)
        process.send_signal(stop)
    done.set()
    assert (process.returncode, got()) == (130 if stop == signal.SIGINT else -stop, {})

    shutil.copytree("got", "spoilt")
    github.interfere_with_storage = lambda request, act: act()
    download(OnGitHub(github))
    assert (got(), starts(github)) == (LARGE, [0, 2**20, 2**20])
    assert not list(Path("got").glob("*.download"))

    next(Path("spoilt").glob("*.download")).write_bytes(bytes(1000))
    download(OnGitHub(github), out="spoilt")
    assert (got("spoilt"), starts(github)[3:]) == (LARGE, [1000, 0])


def test_a_server_that_stays_down_ends_with_a_hint_to_run_again(github):
    publish(packaged())
    github.interfere_with_storage = answering(503)
    assert "run the same command again" in refusal(OnGitHub(github), retries=2)
    assert len(github.storage_requests) == 3
