"""Where the options of one run meet the values of `pkg.toml`."""

import os
from pathlib import Path

import pytest

import packager
from tests.support.cli import pkg
from tests.support.files import write_tree

CONFIG = """
stamp.version = "1.0"
[[output]]
kind = "archive"
id = "sdk[1]"
inputs = "drop"
[release]
to = "dir:site"
"""


@pytest.fixture(autouse=True)
def _project():
    write_tree(".", {"pkg.toml": CONFIG, "drop/a.h": "header", "VERSION": "2.0"})


@pytest.mark.parametrize(
    "options",
    [
        "--set out= -o dist",
        "--set level=25 --level 3",
        "--set expect.glibc=auto --glibc 2.28",
        "--set release.notes-file= --no-release",
        "--set release.key=",
        "--version-file VERSION",
        "--only sdk[1]",
    ],
)
def test_a_value_that_this_run_does_not_use_cannot_stop_it(options):
    assert len(pkg("build", *options.split(), "--json").json["artifacts"]) == 1


@pytest.mark.parametrize("key", ["clean", "dry-run"])
def test_what_holds_for_one_run_only_is_no_key(key):
    assert f"unknown key `{key}`" in pkg("build", "--set", f"{key}=true", status=1).stderr


@pytest.mark.parametrize("release", [False, None, 0])
def test_the_api_publishes_nothing_for_any_false_value(release):
    assert packager.build(release=release).release is None
    assert not Path("site").exists()


def test_the_api_takes_any_iterable_and_any_path_like_object():
    Path("out").mkdir()
    [out] = [each for each in os.scandir() if each.name == "out"]
    [made] = packager.build(settings=iter(["name=engine"]), only={"sdk[1]": 0}.keys(), out=out).artifacts
    assert (made.path.parent.name, made.name.partition("-")[0]) == ("out", "engine")
