"""One prerelease that each build takes over."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from packager.core.errors import PkgError
from tests.publish.builds import (
    COMMIT,
    FILES,
    LATER,
    OTHER_COMMIT,
    STAMP,
    in_folder,
    only_release,
    packaged,
    publish,
    said,
    whole,
)

LINUX, WINDOWS = FILES
NEXT = {LINUX: b"newer", "engine-osx-arm64.zip": b"for macOS"}


def test_the_tag_moves_after_the_uploads_and_only_the_new_build_stays(github):
    to = ("github", "dir:site")
    publish(packaged(), rolling="nightly", prerelease=False, to=to)
    github.requests.clear()
    publish(packaged(NEXT, "next", LATER), rolling="nightly", prerelease=False, to=to)
    found = only_release(github, NEXT)
    assert (found.tag_name, found.name, found.prerelease) == ("nightly", LATER.title, True)
    assert WINDOWS not in found.body
    assert github.repository.tags == {"nightly": OTHER_COMMIT}
    assert [each.operation for each in github.writes][-2:] == ["git_update_ref", "update_release"]
    assert in_folder("site/nightly") == whole(NEXT)

    github.requests.clear()
    publish("next", rolling="nightly")
    assert github.writes == []


def test_a_later_job_of_the_same_build_adds_its_files(github):
    publish(packaged(), rolling="nightly")
    for name in NEXT:
        publish(packaged({name: NEXT[name]}, f"{name}.d", LATER), rolling="nightly")
    only_release(github, NEXT)


def test_a_tag_that_stays_where_it_was_is_an_error(github):
    def ignore_moves(request, act):
        answer = act()
        github.repository.tags["nightly"] = COMMIT
        return answer

    publish(packaged(), rolling="nightly")
    github.interfere = ignore_moves
    with pytest.raises(PkgError, match=f"is not at {OTHER_COMMIT}"):
        publish(packaged(NEXT, "next", LATER), rolling="nightly", retries=1)


def test_an_older_build_rolls_it_back_only_with_clobber(github):
    publish(packaged(NEXT, "next", LATER), rolling="nightly")
    packaged(stamp=replace(STAMP, time=datetime(2020, 1, 1, tzinfo=UTC)))
    with pytest.raises(PkgError, match="holds a later build"):
        publish(rolling="nightly")
    publish(rolling="nightly", clobber=True)
    only_release(github)


def test_somebody_elses_release_is_taken_over_only_with_clobber(github):
    github.repository.add_release("nightly", {"theirs.zip": b"x"}, prerelease=True)
    with pytest.raises(PkgError, match="not a rolling release of pkg's"):
        publish(packaged(), rolling="nightly")
    assert github.writes == []
    publish(rolling="nightly", clobber=True)
    only_release(github, beside={"theirs.zip": b"x"})


def test_an_immutable_release_cannot_roll(github):
    github.repository.immutable = True
    publish(packaged(), rolling="nightly")
    with pytest.raises(PkgError) as error:
        publish(packaged(NEXT, "next", LATER), rolling="nightly")
    assert "leave out --rolling" in said(error)
    only_release(github)
