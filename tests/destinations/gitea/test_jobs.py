"""Racing and interrupted jobs on a real Gitea, which has no conditional writes and takes two files of one name."""

import itertools
from contextlib import suppress
from dataclasses import replace

import pytest

from packager.core.errors import PkgError
from packager.destinations.options import PruneRequest
from packager.publish.retrying import TransientError
from packager.steps.prune import prune
from tests.destinations import loopback
from tests.publish.builds import FILES, LATER, OTHER_COMMIT, STAMP, TAG, at_once, packaged, publish, said

LINUX, WINDOWS = FILES
NEXT = {LINUX: b"newer", "engine-osx-arm64.zip": b"for macOS"}


def each_write(repository, fault):
    """In round n, `fault` meets the n-th write that comes after `arm()`. The rounds end when none has come."""
    usual = repository.proxy.answer
    for number in itertools.count(1):
        writes, struck = itertools.count(1), []

        def picks(request, number=number, writes=writes, struck=struck):
            if is_struck := request.writes and next(writes) == number:
                struck.append(request)
            return is_struck

        yield number, lambda picks=picks: repository.proxy.interfere(fault, picks)
        repository.proxy.answer = usual
        if not struck:
            assert number > 3
            return


def assert_holds(repository, tag, files):
    assert not repository.release(tag)["draft"]
    served = repository.files(tag)
    assert served.pop("SHA256SUMS").decode().split()[1::2] == sorted(files)
    assert served == files


def test_a_whole_job_before_any_write_of_another_leaves_one_release_with_the_files_of_both(on_gitea):
    linux, windows = (packaged({name: FILES[name]}, f"{name}.d") for name in FILES)

    def let_the_other_job_run(request, usual):
        publish(windows, to=on_gitea.to, tag=tag)
        return usual(request)

    for number, arm in each_write(on_gitea, let_the_other_job_run):
        tag = f"round-{number}"
        arm()
        publish(linux, to=on_gitea.to, tag=tag)
        if WINDOWS in on_gitea.names(tag) or number < 10:
            assert_holds(on_gitea, tag, FILES)
            assert all(name in on_gitea.release(tag)["body"] for name in FILES)
            written = on_gitea.write_count
            publish(linux, to=on_gitea.to, tag=tag)
            assert on_gitea.write_count == written


@pytest.mark.parametrize("same_bytes", [True, False])
def test_of_two_jobs_that_upload_one_name_at_once_only_one_file_stays(on_gitea, same_bytes):
    other = FILES[LINUX] if same_bytes else b"for Lunix"
    ours, theirs = packaged({LINUX: FILES[LINUX]}, "ours"), packaged({LINUX: other}, "theirs")
    others = [theirs]

    def let_the_other_job_run(request, usual):
        publish(others.pop(), to=on_gitea.to)
        return usual(request)

    on_gitea.proxy.interfere(let_the_other_job_run, lambda request: others and LINUX in request.target)
    if same_bytes:
        publish(ours, to=on_gitea.to)
    else:
        with pytest.raises(PkgError, match="already has other files"):
            publish(ours, to=on_gitea.to)
        publish(theirs, to=on_gitea.to)
    on_gitea.only_release({LINUX: other})


def test_twin_jobs_at_once_leave_each_file_once(on_gitea):
    at_once([packaged(folder=f"job-{number}") for number in range(3)], to=on_gitea.to)
    on_gitea.only_release(FILES)


def test_a_roll_that_ends_at_any_write_keeps_serving_and_is_finished_by_the_next_build(on_gitea):
    packaged(), packaged(NEXT, "next", LATER)
    for number, arm in each_write(on_gitea, loopback.lose_answer):
        options = {"to": on_gitea.to, "rolling": f"night-{chr(96 + number)}"}
        tag = options["rolling"]
        publish("dist", **options)
        arm()
        with suppress(TransientError):
            publish("next", retries=0, **options)
        assert {LINUX, "SHA256SUMS"} <= set(on_gitea.names(tag))
        # Every other round is finished by a rerun.
        files, stamp = (
            (NEXT, LATER) if number % 2 else ({"last.zip": b"x"}, replace(LATER, time=LATER.time.replace(day=27)))
        )
        publish(packaged(files, f"last-{number}", stamp), **options)
        assert_holds(on_gitea, tag, files)
        assert on_gitea.api("GET", f"tags/{tag}")["commit"]["sha"] == on_gitea.real[OTHER_COMMIT]


def test_a_prune_that_ends_at_any_write_is_finished_by_the_next_and_leaves_no_tag(on_gitea):
    publish(packaged(NEXT, "next", LATER), to=on_gitea.to)
    for number, arm in each_write(on_gitea, loopback.lose_answer):
        publish(
            packaged(FILES, f"old-{number}", replace(STAMP, time=STAMP.time.replace(2020, day=number))), to=on_gitea.to
        )
        arm()
        with suppress(TransientError):
            prune(PruneRequest(to=on_gitea.to, keep=1, retries=0))
        prune(PruneRequest(to=on_gitea.to, keep=1))
        on_gitea.only_release(NEXT)
        assert on_gitea.tags() == {LATER.tag: OTHER_COMMIT}


def test_a_draft_that_died_before_its_checksums_is_pruned(on_gitea):
    on_gitea.proxy.interfere(loopback.be_busy, lambda request: "SHA256SUMS" in request.target and not on_gitea.tags())
    abandoned = replace(STAMP, time=STAMP.time.replace(2020))
    with pytest.raises(TransientError):
        publish(packaged(stamp=abandoned), to=on_gitea.to, retries=0)
    on_gitea.add_release("v1.0")
    publish(packaged(NEXT, "next", LATER), to=on_gitea.to)
    assert [each.tag for each in prune(PruneRequest(to=on_gitea.to, keep=1))] == [abandoned.tag]


def test_a_damaged_upload_is_never_served_and_is_sent_again(on_gitea):
    def damage(request, usual):
        return usual(replace(request, body=request.body[::-1]))

    on_gitea.proxy.interfere(damage, loopback.once_each(lambda request: LINUX in request.target))
    with pytest.raises(TransientError, match="damaged"):
        publish(packaged(), to=on_gitea.to, retries=0)
    assert not any(LINUX in name for name in on_gitea.names(TAG))
    publish(to=on_gitea.to)
    on_gitea.only_release(FILES)


def test_a_second_file_that_somebody_attached_under_our_name_is_never_deleted(on_gitea, caplog):
    publish(packaged(), to=on_gitea.to)
    on_gitea.attach(TAG, LINUX, b"by hand")
    publish(to=on_gitea.to)
    assert f"has a second {LINUX}" in caplog.text
    with pytest.raises(PkgError) as error:
        publish(packaged({LINUX: b"other"}, "other"), to=on_gitea.to, clobber=True)
    assert f"a second {LINUX}" in said(error)
    publish(packaged(NEXT, "next", LATER), to=on_gitea.to)
    assert prune(PruneRequest(to=on_gitea.to, keep=1)) == []
    assert on_gitea.names(TAG).count(LINUX) == 2


def test_a_later_job_downloads_none_of_the_earlier_jobs_files(on_gitea):
    publish(packaged(), to=on_gitea.to)
    publish(to=on_gitea.to)
    publish(packaged({"late.zip": b"x"}, "late"), to=on_gitea.to)
    counts = {each["name"]: each["download_count"] for each in on_gitea.release(TAG)["assets"]}
    assert [counts[name] for name in (*FILES, "late.zip")] == [1, 1, 1]
