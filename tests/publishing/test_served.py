"""Fetching a release as its users get it."""

from pathlib import Path

import pytest

from packager.core.errors import PkgError
from packager.publish.connect import Access
from packager.publish.retrying import Patience
from packager.publish.served import download_release
from tests.publishing.builds import FILES, TAG, in_folder, packaged, publish, whole
from tests.publishing.faults import dropped, strike


@pytest.mark.parametrize("to", ["github", "dir:site"])
def test_every_file_of_a_public_release_is_fetched_without_a_token(github, monkeypatch, to):
    publish(packaged(), to=(to,))
    monkeypatch.delenv("GITHUB_TOKEN")
    strike(github, dropped, "get_release_asset")
    files = download_release(to, TAG, Path("served"), Access(patience=Patience(delay=0)))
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
