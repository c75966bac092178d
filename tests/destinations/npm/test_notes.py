"""The `npm install` line in the release notes."""

import re
import shlex

import pytest

from tests.destinations.npm.packages import family, install
from tests.destinations.samples import file, publish_here


def npm_lines(github):
    return re.findall(r"^npm install .*", github.repository.releases[0].body, re.MULTILINE)


@pytest.mark.parametrize("scope", ["", "@acme/"])
def test_the_line_installs_the_root_from_the_registry_that_has_it(github, verdaccio, to, unique, scope):
    publish_here(family(scope + unique), "github", to)
    [line] = npm_lines(github)
    elsewhere = {"npm_config_registry": "http://127.0.0.1:9"}
    assert install(verdaccio, shlex.split(line), scope + unique, elsewhere).startswith("linux-")


def test_only_a_root_gets_a_line_and_a_later_job_keeps_it(github, to, unique):
    root, *platforms = family(unique)
    publish_here(platforms, "github", to)
    assert npm_lines(github) == []
    publish_here([root], "github", to)
    publish_here([file("sdk-linux-x64.zip")], "github")
    [line] = npm_lines(github)
    assert line.startswith(f"npm install {unique}@1.0.0-rc1 ")
    assert "-o sdk-linux-x64.zip" in github.repository.releases[0].body


def test_a_draft_has_the_line_already(github, npm_proxy, to, unique):
    publish_here(family(unique), "github", to, draft=True)
    assert (len(npm_lines(github)), npm_proxy.requests) == (1, [])
