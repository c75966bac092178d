"""Each request of a whole release meets each kind of fault in turn."""

import random
import threading
from contextlib import nullcontext, suppress

import pytest

from packager.publish.retrying import TransientError
from tests.destinations.github import faults
from tests.destinations.github.faults import strike
from tests.publish.builds import (
    COMMIT,
    FILES,
    LATER,
    OTHER_COMMIT,
    TAG,
    only_release,
    packaged,
    publish,
    whole,
)
from tests.publish.jobs import job

FAULTS = {
    "a-server-error": faults.answering(500),
    "a-rate-limit": faults.answering(403, "You have exceeded a secondary rate limit", Retry_After=0),
    "a-dropped-connection": faults.dropped,
    "an-answer-lost-after-acting": faults.answer_lost,
    "a-bad-gateway-after-acting": faults.failed_after_acting,
    "an-answer-cut-short": faults.garbled,
}
NEXT_NIGHT = {"engine-linux-x64.zip": b"newer, for Linux", "engine-osx-arm64.zip": b"for macOS"}


def each_request(github):
    """The number of each request of an undisturbed release, with the repository set back before each."""
    publish()
    total = len(github.requests)
    assert total > 20
    for number in range(1, total + 1):
        github.reset()
        yield number


def assert_whole_and_never_less(github):
    release = only_release(github)
    assert github.repository.publications == [(TAG, whole(FILES))]
    assert github.repository.tags == {TAG: COMMIT}
    assert all(name in release.body for name in FILES)


def killed_at(github, number, **options):
    """The server acts first: dying before a request is dying after the one before it."""
    process = job(**options)

    def kill(request, act):
        act()
        process.kill()

    struck = strike(github, kill, number=number)
    process.start()
    process.join()
    assert struck
    assert process.exitcode != 0


@pytest.mark.parametrize("kind", FAULTS)
def test_a_retry_or_one_rerun_gives_exactly_one_whole_release(github, kind):
    packaged()
    chance = random.Random(kind)
    for number in each_request(github):
        struck = strike(github, FAULTS[kind], number=number)
        if chance.random() < 0.3:
            with suppress(TransientError):
                publish(retries=0)
        publish()
        assert struck
        assert_whole_and_never_less(github)


def test_a_stall_is_given_up_and_the_request_made_again(github):
    packaged()
    chance = random.Random(1)
    over = threading.Event()

    def stall(request, act):
        if chance.random() < 0.5:
            act()
        over.wait()

    try:
        for number in each_request(github):
            struck = strike(github, stall, number=number)
            publish(timeout=0.3, retries=50)
            assert struck
            assert_whole_and_never_less(github)
    finally:
        over.set()


@pytest.mark.parametrize("fault", [faults.dropped_midway, faults.damaged])
@pytest.mark.parametrize("retries", [0, 1])
@pytest.mark.parametrize("name", whole(FILES))
def test_an_upload_that_arrives_in_part_or_damaged_is_sent_again(github, fault, retries, name):
    packaged()
    strike(github, fault, name=name)
    with pytest.raises(TransientError) if retries == 0 else nullcontext():
        publish(retries=retries)
    publish()
    assert github.uploaded.count(name) == 2
    assert_whole_and_never_less(github)


def test_after_the_death_of_the_process_one_rerun_gives_exactly_one_whole_release(github):
    packaged()
    for number in each_request(github):
        killed_at(github, number)
        publish()
        assert_whole_and_never_less(github)


@pytest.mark.parametrize("dies", [False, True], ids=["an-answer-lost", "the-death-of-the-process"])
def test_a_rolling_release_ends_as_the_new_build_whichever_write_is_struck(github, dies):
    packaged()
    options = {"folders": (packaged(NEXT_NIGHT, "next", LATER),), "rolling": "nightly"}
    publish(rolling="nightly")
    github.requests.clear()
    publish(**options)
    writes = [number for number, request in enumerate(github.requests, start=1) if request.method != "GET"]
    assert len(writes) > 10
    for number in writes:
        github.reset()
        publish(rolling="nightly")
        if dies:
            killed_at(github, number, **options)
        else:
            strike(github, faults.answer_lost, number=number)
        publish(**options)
        assert only_release(github, NEXT_NIGHT).name == LATER.title
        assert github.repository.tags == {"nightly": OTHER_COMMIT}
