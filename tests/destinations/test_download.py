"""Fetching a release as its users get it."""

from pathlib import Path

import pytest

from packager.core.errors import PkgError
from packager.destinations.access import Access
from packager.destinations.download import download_release
from packager.publish.retrying import RetryPolicy
from tests.destinations.github.faults import dropped, strike
from tests.publish.builds import FILES, TAG, in_folder, packaged, publish, whole


@pytest.mark.parametrize("to", ["github", "dir:site"])
def test_every_file_of_a_public_release_is_fetched_without_a_token(github, monkeypatch, to):
    publish(packaged(), to=(to,))
    monkeypatch.delenv("GITHUB_TOKEN")
    strike(github, dropped, "get_release_asset")
    files = download_release(to, TAG, Path("served"), Access(retry_policy=RetryPolicy(delay=0)))
    assert [file.name for file in files] == sorted(whole(FILES))
    assert in_folder("served") == whole(FILES)


def test_the_bytes_are_those_that_are_served_and_not_those_that_the_server_claims(github):
    publish(packaged())
    asset = github.repository.releases[0].assets[0]
    asset.path.write_bytes(b"rotten")
    download_release("github", TAG, Path("served"))
    assert Path("served", asset.name).read_bytes() == b"rotten"


def test_a_served_name_cannot_leave_the_folder(github):
    github.repository.add_release(TAG, {"../outside": b"x"})
    with pytest.raises(PkgError, match="not a file name"):
        download_release("github", TAG, Path("served"))
    assert not Path("outside").exists()


@pytest.mark.parametrize("to", ["github", "dir:site"])
def test_an_unknown_tag_is_named(github, to):
    with pytest.raises(PkgError, match="no files under the tag v9"):
        download_release(to, "v9", Path("served"))
