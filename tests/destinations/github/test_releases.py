"""What has gone wrong with real projects' releases, and the like."""

import time

import pytest

from packager.core.errors import PkgError
from packager.publish.retrying import TransientError
from tests.destinations.github import faults
from tests.destinations.github.faults import strike
from tests.publish.builds import (
    COMMIT,
    FILES,
    OTHER_COMMIT,
    TAG,
    only_release,
    packaged,
    publish,
    refused,
    said,
    whole,
)
from tests.support.github import UPLOAD

LINUX, WINDOWS = FILES
REBUILT = FILES | {LINUX: b"rebuilt"}


def test_a_rerun_finds_the_draft_in_the_list_and_finishes_it(github):
    publish(packaged(), draft=True)
    assert github.repository.publications == []
    assert github.repository.tags == {}
    github.requests.clear()
    publish()
    only_release(github)
    assert [request.operation for request in github.writes] == ["update_release"]


def test_a_new_draft_that_the_list_lacks_is_not_made_again(github):
    github.repository.listing_lag = 100
    publish(packaged())
    only_release(github)


def test_a_draft_whose_creation_went_unanswered_and_unlisted_is_removed_in_the_end(github):
    github.repository.listing_lag = 2
    strike(github, faults.answer_lost, "create_release")
    publish(packaged())
    only_release(github)


def test_among_thousands_of_releases_the_search_for_a_draft_is_bounded(github):
    for number in range(3000):
        github.repository.add_release(f"old-{number}")
    publish(packaged())
    assert max(int(each.query["page"]) for each in github.requests if each.operation == "list_releases") == 3
    assert github.repository.publications[-1] == (TAG, whole(FILES))


def test_assets_beyond_the_first_page_are_seen(github):
    others = {f"other-{number}.zip": b"x" for number in range(120)}
    github.repository.add_release(TAG, others | FILES, draft=True)
    publish(packaged())
    only_release(github, beside=others)
    assert github.uploaded == ["SHA256SUMS"]


def test_the_stub_that_a_bad_gateway_leaves_is_deleted_and_the_upload_repeated(github):
    def leave_stub(request, act):
        github.repository.add_stub(github.repository.releases[0], LINUX)
        return faults.answering(502)(request, act)

    strike(github, leave_stub, name=LINUX)
    publish(packaged())
    only_release(github)


def test_other_bytes_under_a_name_are_refused(github):
    publish(packaged())
    text = refused(github, packaged(REBUILT))
    assert LINUX in text
    assert WINDOWS not in text
    assert "--clobber" in text


def test_clobber_replaces_only_what_differs_and_brings_the_notes_up_to_date(github):
    publish(packaged())
    github.requests.clear()
    publish(packaged(REBUILT), clobber=True)
    assert whole(REBUILT)[LINUX] in only_release(github, REBUILT).body
    assert not any(WINDOWS in name for name in github.uploaded)


@pytest.mark.parametrize(
    ("fault", "operation", "number"),
    [
        pytest.param(faults.dropped_midway, UPLOAD, 1, id="the-upload-breaks-off"),
        pytest.param(faults.damaged, UPLOAD, 1, id="the-upload-is-damaged"),
        pytest.param(faults.answer_lost, "update_release_asset", 1, id="the-old-file-has-stepped-aside"),
        pytest.param(faults.dropped, "update_release_asset", 2, id="the-new-file-does-not-get-the-name"),
    ],
)
def test_after_a_failed_replacement_the_old_asset_is_still_there(github, fault, operation, number):
    publish(packaged())
    strike(github, fault, operation, number=number)
    with pytest.raises(TransientError):
        publish(packaged(REBUILT), clobber=True, retries=0)
    assert github.repository.releases[0].read(LINUX) == FILES[LINUX]
    publish(clobber=True)
    only_release(github, REBUILT)


def test_an_immutable_prerelease_is_whole_and_a_rerun_accepts_it(github):
    github.repository.immutable = True
    publish(packaged())
    assert only_release(github).immutable
    github.requests.clear()
    publish()
    assert github.writes == []


def test_an_immutable_release_takes_no_later_job(github):
    github.repository.immutable = True
    publish(packaged())
    assert "immutable" in refused(github, packaged({"late.zip": b"late"}, "late"))


def test_an_immutable_tag_that_was_used_before_is_said_plainly_and_nothing_is_deleted(github):
    github.repository.burnt_tags.add(TAG)
    with pytest.raises(PkgError) as error:
        publish(packaged())
    assert "nor can its tag be used again" in said(error)
    assert [each.method for each in github.writes if each.method != "POST"] == ["PATCH"]
    assert github.repository.releases[0].digests == whole(FILES)


@pytest.mark.parametrize("status", [403, 429])
def test_retry_after_is_waited_for_and_only_what_is_missing_is_sent(github, status):
    times = []

    def limit_once(request, act):
        times.append(time.monotonic())
        return act() if times[1:] else faults.answering(status, "Slow down", Retry_After=1)(request, act)

    strike(github, limit_once, name=WINDOWS, times=2)
    publish(packaged())
    assert times[1] - times[0] >= 1
    assert sorted(github.uploaded) == ["SHA256SUMS", LINUX, WINDOWS, WINDOWS]


def test_a_limit_that_ends_in_hours_is_not_waited_for(github):
    reset = int(time.time()) + 5 * 3600
    limit = faults.answering(403, "API rate limit exceeded", x_ratelimit_remaining=0, x_ratelimit_reset=reset)
    struck = strike(github, limit, times=100)
    assert "rate limit" in refused(github, packaged())
    assert len(struck) == 1


def test_retries_are_bounded(github):
    struck = strike(github, faults.answering(503), name=LINUX, times=100)
    with pytest.raises(TransientError) as error:
        publish(packaged({LINUX: b"x"}), retries=3)
    assert len(struck) == 4
    assert "run the same command again" in said(error)
    assert github.repository.publications == []


def test_a_long_release_outlasts_more_faults_than_it_has_retries(github):
    files = {f"part-{number}.zip": b"x" for number in range(12)}

    def first_upload_of_each_fails(request, act):
        first = request.operation == UPLOAD and github.uploaded.count(request.query["name"]) == 1
        return None if first else act()

    github.interfere = first_upload_of_each_fails
    publish(packaged(files), retries=2)
    only_release(github, files)


@pytest.mark.parametrize("annotated", [False, True], ids=["lightweight", "annotated"])
def test_a_tag_that_exists_must_be_at_the_built_commit(github, annotated):
    github.repository.annotated |= {TAG} if annotated else set()
    github.repository.tags[TAG] = OTHER_COMMIT
    text = refused(github, packaged())
    assert COMMIT in text
    assert OTHER_COMMIT in text
    github.repository.tags[TAG] = COMMIT
    publish()
    only_release(github)


def test_a_tag_that_appears_on_another_commit_during_the_uploads_keeps_the_release_a_draft(github):
    def push_tag(request, act):
        github.repository.tags[TAG] = OTHER_COMMIT
        return act()

    strike(github, push_tag, UPLOAD)
    with pytest.raises(PkgError, match="on another commit"):
        publish(packaged())
    assert github.repository.publications == []


@pytest.mark.parametrize("late", [False, True], ids=["from-the-start", "only-at-publication"])
def test_a_commit_that_changes_a_workflow_is_explained_and_never_swapped_for_the_default_branch(github, late):
    packaged()
    if late:
        publish(draft=True)
    github.repository.workflow_commits.add(COMMIT)
    with pytest.raises(PkgError) as error:
        publish()
    assert "`workflow` scope" in said(error)
    assert github.repository.tags == {}

    github.repository.tags[TAG] = COMMIT  # As the hint says.
    publish()
    only_release(github)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        pytest.param({"my engine (x64).zip": b"x"}, "would be renamed", id="spaces-and-brackets"),
        pytest.param({"motör.zip": b"x"}, "would be renamed", id="an-accent"),
        pytest.param({".hidden": b"x"}, "would be renamed", id="a-leading-dot"),
        pytest.param({"nothing.zip": b""}, "is empty", id="an-empty-file"),
        pytest.param({f"{n}.zip": b"x" for n in range(1000)}, "at most 1,000 files", id="no-room-for-the-checksums"),
    ],
)
def test_files_that_github_would_not_keep_are_refused_before_the_first_write(github, files, cause):
    assert cause in refused(github, packaged(files))


def test_a_name_that_the_release_has_in_another_letter_case_is_refused(github):
    publish(packaged())
    assert "letter case" in refused(github, packaged({LINUX.upper(): b"x"}, "late"))


def test_a_plus_in_a_name_survives(github):
    files = {"engine-1.0+cu126.zip": b"x"}
    publish(packaged(files))
    only_release(github, files)


def test_a_server_that_gives_no_digests_has_its_files_read_back(github):
    github.repository.gives_digests = False
    strike(github, faults.damaged, name=LINUX)
    publish(packaged())
    only_release(github)
    github.requests.clear()
    publish()
    assert github.writes == []
    assert LINUX in refused(github, packaged(FILES | {LINUX: FILES[LINUX].upper()}))


def test_a_release_that_a_person_made_gets_the_files_and_keeps_its_words(github):
    github.repository.add_release(TAG, name="Hand-made", body="Dear users", target_commitish=COMMIT)
    publish(packaged())
    release = only_release(github)
    assert (release.name, release.body) == ("Hand-made", "Dear users")


def test_checksums_that_list_files_elsewhere_are_replaced_only_with_clobber(github):
    theirs = {"SHA256SUMS": f"{'0' * 64}  on-our-own-server.iso\n".encode()}
    github.repository.add_release(TAG, theirs, target_commitish=COMMIT)
    assert "--clobber" in refused(github, packaged())
    publish(clobber=True)
    only_release(github)
