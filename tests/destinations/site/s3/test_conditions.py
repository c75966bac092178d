"""Jobs that write to one bucket at once, whether or not the store enforces the conditions on a write."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from botocore.exceptions import ClientError

from packager.destinations.access import Access
from packager.destinations.site.s3 import locks
from packager.destinations.site.s3.bucket import Bucket
from packager.destinations.site.s3.client import open_client
from packager.destinations.site.s3.store import S3Store
from packager.publish.retrying import RetryPolicy, TransientError
from packager.steps.verify import verify_release
from tests.destinations import loopback
from tests.destinations.samples import file, publish_here, tag, wheel
from tests.destinations.site.s3.fixtures import PREFIX, refusal
from tests.destinations.site.test_entries import pruned
from tests.destinations.site.test_site import Page, latest


@pytest.fixture(params=["enforces", "ignores", "refuses"])
def store(request):
    if request.param == "ignores":
        return request.getfixturevalue("garage")
    site = request.getfixturevalue("s3")
    if request.param == "refuses":
        answer = refusal(501, "NotImplemented")
        site.proxy.interfere(
            lambda request, usual: answer, lambda each: {"If-Match", "If-None-Match"} & {*each.headers}
        )
    return site


def new_job(site):
    return S3Store(Bucket(open_client(Access().retry_policy.timeout, anonymous=False), site.name, [PREFIX[:-1]]))


def test_minio_enforces_conditions_and_garage_ignores_them(s3, garage):
    """The other tests here rest on this."""
    for site in (s3, garage):
        site.put("a", b"first")
    with pytest.raises(ClientError, match="PreconditionFailed"):
        s3.client.put_object(**s3.at("a"), Body=b"second", IfNoneMatch="*")
    garage.client.put_object(**garage.at("a"), Body=b"second", IfNoneMatch="*")
    assert garage.files() == {"a": b"second"}


def test_trying_out_the_conditions_breaks_no_later_request(s3, _minio, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", _minio[0].origin)  # The proxy keeps no connection open.
    for _ in range(30):
        new_job(s3).update("count.txt", lambda old: (old or b"") + b"x")
    assert s3.files() == {"count.txt": b"x" * 30}


def test_no_change_to_a_record_is_lost(store):
    def add_lines(job):
        for _ in range(3):
            RetryPolicy(retries=100, delay=0).retry(lambda: job.update("count.txt", lambda old: (old or b"") + b"x"))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_lines, [new_job(store) for _ in range(4)]))
    assert store.files() == {"count.txt": b"x" * 12}


def test_a_write_between_a_jobs_read_and_its_own_write_is_noticed(store):
    def overtaken(old):
        store.put("a.txt", b"theirs")
        return b"ours"

    store.put("a.txt", b"old")
    with pytest.raises(TransientError):
        new_job(store).update("a.txt", overtaken)
    assert store.files() == {"a.txt": b"theirs"}


def test_jobs_that_publish_to_garage_at_once_are_all_listed(garage):
    jobs = [(wheel(name="a"), 1), (wheel(name="b"), 2), (wheel(name="c"), 2), (wheel(name="d"), 2)]
    with ThreadPoolExecutor(len(jobs)) as pool:
        list(pool.map(lambda job: publish_here([job[0]], garage.to, day=job[1], retries=50, retry_delay=0.01), jobs))
    files = garage.files()
    assert {f"{tag(day)}/{path.name}" for path, day in jobs} <= set(Page(files["index.html"]).links)
    assert Page(files["simple/"]).links == ["a/", "b/", "c/", "d/"]
    assert len(latest(garage)["assets"]) == 4
    assert len(verify_release(garage.to, tag(2)).digests) == 3
    assert garage.leftovers() == []


def test_a_release_on_garage_outlasts_lost_answers_and_is_rerun_and_pruned(garage):
    usual = garage.proxy.answer
    garage.proxy.interfere(loopback.lose_answer, loopback.once_each(lambda request: request.writes))
    publish_here(files := [wheel(name="old")], garage.to, retries=100)
    garage.proxy.answer, garage.proxy.requests = usual, []
    publish_here(files, garage.to)
    assert (garage.proxy.writes, garage.leftovers()) == ([], [])

    publish_here([file("a.zip")], garage.to, day=2, site_url="https://downloads.example.invalid/")
    assert pruned(garage) == [tag(1)]
    files = garage.files()
    assert not any(tag(1) in path or "old" in path for path in files)
    assert json.loads(files["latest.json"])["assets"][1]["url"] == f"https://downloads.example.invalid/{tag(2)}/a.zip"


def test_the_lock_of_a_killed_job_holds_until_its_lease_ends(garage, monkeypatch):
    monkeypatch.setattr(locks, "LEASE", timedelta(seconds=1))
    garage.put(claim := f".pkg/locks/{hashlib.sha256(b'a.txt').hexdigest()[:16]}-killed", b"lock")
    claimed = garage.client.head_object(**garage.at(claim))["LastModified"]
    RetryPolicy(delay=0).retry(lambda: new_job(garage).update("a.txt", lambda old: b"new"))
    assert garage.client.head_object(**garage.at("a.txt"))["LastModified"] - claimed >= locks.LEASE
    assert garage.files() == {"a.txt": b"new"}


def test_a_store_that_enforces_conditions_needs_no_locks(s3):
    publish_here([wheel()], s3.to)
    assert not any("locks" in request.target for request in s3.proxy.requests)
