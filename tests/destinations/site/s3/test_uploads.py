"""Files on their way into a bucket: whole, in parts, interrupted and copied."""

import hashlib
import random
from dataclasses import replace

import pytest

from packager.core.errors import PkgError
from packager.destinations.site.s3 import multipart
from packager.destinations.site.s3.parts import PART_SIZE, choose_part_size
from packager.destinations.table import rows_by_scheme
from packager.publish.asset import Asset
from packager.publish.retrying import TransientError
from tests.destinations import loopback
from tests.destinations.loopback import Answer, once_each
from tests.destinations.samples import file, maven_files, publish, publish_here, tag, wheel
from tests.destinations.site.s3.fixtures import PREFIX, refusal
from tests.destinations.site.test_entries import pruned
from tests.destinations.site.test_folder import upload
from tests.destinations.site.test_maven import holding, versions
from tests.support.files import write_zip
from tests.support.minio import KMS_KEY

LARGE = random.Random(1).randbytes(2 * PART_SIZE + 1)


def parts(site):
    """The content of each part that was sent."""
    return [request.body for request in site.proxy.writes if "partNumber=" in request.target and request.body]


def interrupt(site, files, **options):
    """Fail a release at the last part of `LARGE`."""
    usual = site.proxy.answer
    site.proxy.interfere(loopback.be_busy, lambda request: request.body == LARGE[-1:])
    with pytest.raises(PkgError, match="503"):
        publish_here(files, site.to, retries=0, **options)
    site.proxy.answer, site.proxy.requests = usual, []
    assert site.unfinished()


def test_objects_have_their_digest_and_type_and_latest_json_is_written_last(s3):
    files = [file("large.tar.gz", LARGE), file("a.jar"), wheel()]
    assert publish(*files, "--to", s3.to).stdout.strip() == f"{s3.url}index.html#{tag()}"
    assert s3.proxy.writes[-1].path.endswith("/latest.json")
    assert all("Content-MD5" in request.headers for request in s3.proxy.writes if request.method == "PUT")
    assert not [name for each in s3.proxy.requests for name in each.headers if "checksum" in name.lower()]
    for path in files:
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        assert s3.properties(f"{tag()}/{path.name}")["x-amz-meta-sha256"] == digest
    types = {
        f"{tag()}/large.tar.gz": "application/gzip",
        f"{tag()}/a.jar": "application/java-archive",
        "simple/demo-lib/": "text/html; charset=utf-8",
        "latest.json": "application/json",
    }
    assert {path: s3.properties(path)["content-type"] for path in types} == types
    assert s3.properties("latest.json")["cache-control"] == "no-cache"

    s3.proxy.requests.clear()
    publish_here(files, s3.to)
    assert {request.method for request in s3.proxy.requests if "large" in request.path} == {"HEAD"}


def test_an_interrupted_upload_sends_only_the_parts_that_are_missing(bucket):
    interrupt(bucket, files := [file("large.zip", LARGE)])
    assert f"{tag()}/large.zip" not in bucket.paths()
    publish_here(files, bucket.to)
    assert parts(bucket) == [LARGE[-1:]]
    assert bucket.files()[f"{tag()}/large.zip"] == LARGE
    assert bucket.leftovers() == []


def test_an_interrupted_upload_is_not_continued_with_another_file_of_that_name(bucket):
    interrupt(bucket, [file("large.zip", LARGE)])
    other = LARGE[:-1] + b"other"
    publish_here([file("large.zip", other)], bucket.to)
    assert bucket.files()[f"{tag()}/large.zip"] == other
    assert bucket.properties(f"{tag()}/large.zip")["x-amz-meta-sha256"] == hashlib.sha256(other).hexdigest()
    assert bucket.leftovers() == []


def test_an_upload_that_a_lifecycle_rule_has_aborted_begins_again(bucket):
    interrupt(bucket, files := [file("large.zip", LARGE)])
    [begun] = bucket.uploads(f"{PREFIX}{tag()}/large.zip")
    bucket.client.abort_multipart_upload(Bucket=bucket.name, Key=begun["Key"], UploadId=begun["UploadId"])
    publish_here(files, bucket.to, retries=0)
    assert bucket.files()[f"{tag()}/large.zip"] == LARGE


def test_another_job_of_the_release_leaves_an_unfinished_upload_alone(s3):
    interrupt(s3, files := [file("large.zip", LARGE)])
    publish_here([file("a.zip")], s3.to)
    publish_here(files, s3.to)
    assert parts(s3) == [LARGE[-1:]]


def test_the_next_build_of_a_rolling_release_aborts_what_the_last_one_left(bucket):
    interrupt(bucket, [file("large.zip", LARGE)], rolling="nightly")
    publish_here([file("a.zip")], bucket.to, day=2, rolling="nightly")
    assert bucket.leftovers() == []


def test_prune_aborts_the_uploads_of_its_releases_and_no_others(bucket):
    publish_here([file("a.zip")], bucket.to)
    interrupt(bucket, [file("large.zip", LARGE)])
    bucket.client.create_multipart_upload(**bucket.at(f"{tag()}/large.zip.theirs"))
    publish_here([file("a.zip")], bucket.to, day=2)
    assert pruned(bucket) == [tag()]
    assert bucket.leftovers() == [f"{tag()}/large.zip.theirs"]


def test_bytes_that_are_damaged_on_the_way_are_sent_again(bucket):
    def damage(request, usual):
        return usual(replace(request, body=bytes([request.body[0] ^ 1]) + request.body[1:]))

    bucket.proxy.interfere(damage, once_each(lambda each: each.method == "PUT" and each.path.endswith(".zip")))
    publish_here([file("large.zip", LARGE), file("small.zip", "small")], bucket.to)
    files = bucket.files()
    assert (files[f"{tag()}/large.zip"], files[f"{tag()}/small.zip"]) == (LARGE, b"small")


def test_an_error_inside_an_answer_of_200_is_a_failure(s3):
    """S3 sends the status before it has joined the parts."""
    failure = Answer(200, refusal(500, "InternalError").body)
    s3.proxy.interfere(lambda request, usual: failure, lambda each: each.method == "POST" and "uploadId" in each.target)
    with pytest.raises(TransientError, match="500"):
        publish_here([file("large.zip", LARGE)], s3.to, retries=0)


def test_a_large_file_that_changed_since_it_was_hashed_never_gets_its_name(s3):
    with pytest.raises(PkgError, match="changed while it was read"):
        upload(s3, replace(Asset.of_bytes("a.zip", "file", LARGE), source=LARGE[::-1]))
    assert "v1/a.zip" not in s3.paths()


@pytest.mark.parametrize("content", [b"small", LARGE], ids=["small", "large"])
def test_a_name_that_another_job_has_just_taken_is_not_overwritten(bucket, content):
    bucket.put("v1/a.zip", b"theirs")
    with pytest.raises(TransientError):
        upload(bucket, Asset.of_bytes("a.zip", "file", content))
    assert bucket.files()["v1/a.zip"] == b"theirs"


def test_an_object_that_another_program_stored_is_compared_by_its_bytes(s3):
    s3.put(f"{tag()}/a.zip", b"content")
    assert not publish_here([file("a.zip", "content")], s3.to).assets[0].new


def test_the_empty_objects_with_which_a_console_marks_folders_are_no_files(s3):
    for path in (f"{tag()}/", ".pkg/", "simple/", "simple/demo-lib/", "maven/"):
        s3.put(path, b"")
    publish_here([wheel(), *maven_files()], s3.to)
    files = s3.files()
    assert files["simple/demo-lib/"] == files["simple/demo-lib/index.html"]


def test_an_encrypted_bucket_takes_a_release_although_its_etags_are_no_digests(s3):
    rule = {"ApplyServerSideEncryptionByDefault": {"SSEAlgorithm": "aws:kms", "KMSMasterKeyID": KMS_KEY}}
    s3.client.put_bucket_encryption(Bucket=s3.name, ServerSideEncryptionConfiguration={"Rules": [rule]})
    interrupt(s3, files := [file("large.zip", LARGE), wheel()])
    publish_here(files, s3.to, retries=0)
    assert s3.files()[f"{tag()}/large.zip"] == LARGE
    assert not any(asset.new for asset in publish_here(files, s3.to).assets)


@pytest.mark.parametrize("is_refused", [False, True], ids=["copied", "refused"])
def test_the_store_copies_a_large_jar_itself_if_it_can(bucket, monkeypatch, is_refused):
    monkeypatch.setattr(multipart, "COPIED_AT_ONCE", PART_SIZE)
    if is_refused:
        answer = refusal(501, "NotImplemented")
        bucket.proxy.interfere(lambda request, usual: answer, lambda request: "x-amz-copy-source" in request.headers)
    jar, _ = files = maven_files()
    write_zip(jar, {"large": LARGE})
    publish_here(files, bucket.to)
    assert versions(bucket) == holding(files, "1.0-rc1")
    assert len(parts(bucket)) == (6 if is_refused else 3)
    assert bucket.leftovers() == []

    publish_here([file("a.zip")], bucket.to, day=2)
    assert (pruned(bucket), versions(bucket)) == ([tag()], {})
    downloads = [each.path for each in bucket.proxy.requests if each.method == "GET" and "?" not in each.target]
    assert not any(path.endswith(".jar") for path in downloads)


def test_the_same_bytes_under_two_names_are_sent_once(s3):
    publish_here([file("a.zip", LARGE), file("b.tar.gz", LARGE)], s3.to)
    files = s3.files()
    assert files[f"{tag()}/a.zip"] == files[f"{tag()}/b.tar.gz"] == LARGE
    assert len(parts(s3)) == 3
    assert s3.properties(f"{tag()}/b.tar.gz")["content-type"] == "application/gzip"


@pytest.mark.parametrize(
    "size", [PART_SIZE + 1, 10_000 * PART_SIZE, 10_000 * PART_SIZE + 1, rows_by_scheme()["s3"].limits.file_size]
)
def test_parts_stay_within_the_limits_of_s3(size):
    for smallest in (PART_SIZE, multipart.COPIED_AT_ONCE):
        assert max(5 * 2**20, size / 10_000) <= choose_part_size(size, smallest) <= 5 * 2**30
