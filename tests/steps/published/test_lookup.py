"""Which release a RELEASE argument means."""

import re
from pathlib import Path

import pytest

from packager.steps.published.reference import is_release
from tests.publish.stores import InFolder, OnGitHub
from tests.steps.published.releases import download, got, refusal, released
from tests.support.cli import pkg


def test_latest_is_the_highest_full_release_and_newest_the_most_recent_build(store):
    released(store, "1.9.0", 1)
    released(store, "1.10.0", 2)
    nightly = released(store, "1.11.0", 5, nightly=True)
    released(store, "1.9.1", 4)
    released(store, "1.11.0", 3, nightly=True)
    released(store, "2.0.0", 6, draft=True)
    assert download(store, "latest").tag == "v1.10.0"
    assert download(store, "NEWEST").tag == nightly
    assert download(store, "v1.9.1").stamp.version == "1.9.1"


@pytest.mark.parametrize("prefix", ["engine/", "engine-"])
def test_only_releases_of_one_prefix_count(store, prefix):
    released(store, "1.0.0", 1, prefix=prefix)
    released(store, "3.0.0", 3, prefix="engine-gpu-")
    assert prefix in re.findall(r"--tag-prefix (\S+)", refusal(store))
    released(store, "2.0.0", 2)
    for word in ("latest", "newest"):
        assert download(store, word).tag == "v2.0.0"
        assert download(store, word, tag_prefix=prefix).tag == f"{prefix}v1.0.0"
        assert download(store, prefix + word).tag == f"{prefix}v1.0.0"
    for tag in ("v1.0.0", f"{prefix}v1.0.0"):
        assert download(store, tag, tag_prefix=prefix).tag == f"{prefix}v1.0.0"


def test_a_real_tag_that_ends_like_a_keyword_is_meant_as_it_stands(store):
    released(store, "1.0.0", 1, nightly=True, rolling="gpu-latest")
    assert download(store, "gpu-latest").tag == "gpu-latest"


def test_a_missing_release_is_named_beside_those_that_exist(store):
    assert "nothing is published there" in refusal(store)
    nightly = released(store, "1.0.0", 1, nightly=True)
    for tag, message in (("v9", "has no release v9"), ("latest", "has no full release")):
        said = refusal(store, tag)
        assert message in said
        assert nightly in said
    assert not Path("got").exists()


def test_releases_of_other_tools_count_and_give_all_their_files(github):
    github.repository.add_release("v1.2.0", {"tool-linux-x64.tgz": b"tool", "install.sh": b"script"})
    github.repository.add_release("other/v2.0.0", {"other.zip": b"other"})
    github.repository.add_release("other-v3.0.0", {"other.zip": b"other"})
    done = download(OnGitHub(github), "latest")
    assert (done.tag, done.stamp) == ("v1.2.0", None)
    assert got() == {"tool-linux-x64.tgz": b"tool", "install.sh": b"script"}
    assert download(OnGitHub(github), "latest", tag_prefix="other-").tag == "other-v3.0.0"


@pytest.mark.parametrize(
    "argument", ["github", "github@", "site", "https://user:pass-word@example.invalid/x", "pypi@1"]
)
def test_what_is_no_release_is_a_usage_error_that_shows_no_secret(argument):
    assert "pass-word" not in pkg("download", argument, status=2).stderr


def test_a_path_that_exists_is_a_path_and_a_folder_may_have_an_at_sign():
    assert is_release("github@v1")
    assert not is_release("node_modules/@acme/lib")
    Path("github@v1").mkdir()
    assert not is_release("github@v1")
    (site := InFolder()).to = ("dir:workspace@2/site",)
    assert download(site, released(site, "1.0.0", 1)).tag == "v1.0.0"


@pytest.mark.parametrize(
    ("argument", "example"),
    [
        ("site@newest", "write dir:site@newest"),
        ("github:acme@v1", "github:acme/engine@v1"),
        ("https://user@example.invalid/x", "github:OWNER/NAME@v1.2.0"),
    ],
)
def test_a_hint_about_the_destination_shows_a_release(github, argument, example):
    said = pkg("download", argument, status=2).stderr
    assert example in said
    assert "--to" not in said
