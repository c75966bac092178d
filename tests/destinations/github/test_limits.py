"""GitHub's workflow permission and its rate limit."""

from contextlib import suppress

import pytest

from packager.core.errors import PkgError
from packager.destinations.github import destination
from packager.publish.retrying import TransientError
from tests.destinations.github import faults
from tests.destinations.github.faults import strike
from tests.publish.builds import COMMIT, FILES, LATER, OTHER_COMMIT, TAG, only_release, packaged, publish, said
from tests.publish.stores import OnGitHub

NEXT = {name: content + b", newer" for name, content in FILES.items()}
ROLLING = {"rolling": "nightly"}


@pytest.fixture(params=["in-place", "as-a-new-release"])
def either_way(request, monkeypatch):
    if request.param == "as-a-new-release":
        monkeypatch.setattr(destination, "_MOST_REPLACEMENTS", 1)


@pytest.fixture
def as_a_new_release(monkeypatch):
    monkeypatch.setattr(destination, "_MOST_REPLACEMENTS", 1)


def test_a_rolling_release_goes_on_after_a_workflow_has_changed(github, either_way):
    publish(packaged(), **ROLLING)
    github.repository.workflow_commits.add(COMMIT)
    publish(packaged(NEXT, "next", LATER), **ROLLING)
    release = only_release(github, NEXT)
    assert (release.name, release.target_commitish) == (LATER.title, OTHER_COMMIT)
    assert github.repository.tags == {"nightly": OTHER_COMMIT}


def test_a_later_job_updates_the_notes_after_a_workflow_has_changed(github):
    publish(packaged())
    github.repository.workflow_commits.add(COMMIT)
    publish(packaged({"late.zip": b"x"}, "late"))
    assert "late.zip" in only_release(github, FILES | {"late.zip": b"x"}).body
    assert github.repository.tags == {TAG: COMMIT}


def test_a_rolling_tag_that_may_not_move_is_an_error_but_the_notes_match_the_files(github):
    publish(packaged(), **ROLLING)
    github.repository.workflow_commits.add(OTHER_COMMIT)
    with pytest.raises(PkgError) as error:
        publish(packaged(NEXT, "next", LATER), **ROLLING)
    assert "`workflow` scope" in said(error)
    assert only_release(github, NEXT).name == LATER.title

    github.repository.tags["nightly"] = OTHER_COMMIT  # As the hint says.
    publish("next", **ROLLING)
    only_release(github, NEXT)


def test_a_rolling_release_of_300_files_takes_about_one_request_for_each(github):
    publish(packaged({f"{number}.zip": b"old" for number in range(300)}), **ROLLING)
    github.requests.clear()
    files = {f"{number}.zip": b"new" for number in range(300)}
    publish(packaged(files, "next", LATER), **ROLLING)
    assert len(github.requests) < 380
    assert only_release(github, files).tag_name == "nightly"


def test_a_rolling_release_with_somebodys_file_is_not_replaced_as_a_whole(github, as_a_new_release):
    publish(packaged(), **ROLLING)
    OnGitHub(github).put("nightly", "installer.exe", b"by hand")
    publish(packaged(NEXT, "next", LATER), **ROLLING)
    only_release(github, NEXT, beside={"installer.exe": b"by hand"})


@pytest.mark.parametrize("dies", [False, True], ids=["an-answer-lost", "the-last-request"])
def test_replacing_a_release_as_a_whole_is_finished_whichever_write_is_struck(github, as_a_new_release, dies):
    def die(request, act):
        act()
        github.interfere = faults.dropped

    publish(packaged(), **ROLLING)
    github.requests.clear()
    publish(packaged(NEXT, "next", LATER), **ROLLING)
    assert github.writes[-1].operation == "delete_release"
    for number in [number for number, each in enumerate(github.requests, start=1) if each.method != "GET"]:
        github.reset()
        publish(**ROLLING)
        strike(github, die if dies else faults.answer_lost, number=number)
        if dies:
            with pytest.raises(TransientError):
                publish("next", retries=0, **ROLLING)
            github.interfere = lambda request, act: act()
        publish("next", **ROLLING)
        assert only_release(github, NEXT).name == LATER.title
        assert github.repository.tags == {"nightly": OTHER_COMMIT}


def test_no_name_is_vacant_wherever_the_hourly_limit_is_reached(github, either_way):
    publish(packaged(), **ROLLING)
    github.requests.clear()
    publish(packaged(NEXT, "next", LATER), **ROLLING)
    for allowance in range(10, len(github.requests), 2):
        github.reset()
        publish(**ROLLING)
        github.repository.allowance = allowance
        with suppress(TransientError):  # This is where the wait would begin.
            publish("next", retries=0, **ROLLING)
        (public,) = (each for each in github.repository.releases if not each.draft)
        assert {*FILES, "SHA256SUMS"} <= public.digests.keys()
        github.repository.allowance = 1000
        publish("next", **ROLLING)
        only_release(github, NEXT)
