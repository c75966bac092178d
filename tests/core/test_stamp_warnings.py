"""Nightlies that would sort before a version that is already tagged."""

import re
from pathlib import Path

import pytest
from packaging.version import Version

from tests.support.cli import pkg
from tests.support.files import write_tree
from tests.support.repository import Repository


def tag_on_a_branch(repository, tag, start="HEAD"):
    """Tag a commit that HEAD's history lacks."""
    commit = repository.git("commit-tree", "HEAD^{tree}", "-p", start, "-m", f"Release {tag}")
    repository.git("tag", tag, commit)


def follow_the_hint(tag, *options, prefix=""):
    """The version that the warning suggests, which must sort after the tag and end the warning."""
    warning = pkg("version", "--tag-prefix", prefix, *options).stderr
    assert f"sorts before {prefix}{tag}" in warning
    assert warning.count("warning") == 1
    suggested = re.findall(r"--version \S+ --nightly", warning)[0].split()
    result = pkg("version", "--tag-prefix", prefix, "--format", "pep440", *suggested)
    assert result.stderr == ""
    assert Version(result.stdout) > Version(tag)
    return suggested[1]


@pytest.mark.parametrize(
    ("tag", "start", "suggested"),
    [
        ("v1.18.0", "HEAD~", "1.19.0"),
        ("v1.18.0", "v1.17.0", "1.19.0"),
        ("v1.17.1", "v1.17.0", "1.18.0"),
        ("v2", "HEAD", "2.1.0"),
        ("v1.18.0-rc.9", "HEAD~", "1.18.0-rc.10"),
    ],
)
def test_a_tag_on_a_release_branch_is_warned_of(repository, tag, start, suggested):
    tag_on_a_branch(repository, tag, start)
    assert follow_the_hint(tag) == suggested


@pytest.mark.parametrize("prefix", ["", "engine/"])
def test_tags_that_lie_only_on_release_branches_are_warned_of(prefix):
    repository = Repository()
    repository.commit()
    for tag in ("v2.9.0", "v2.10.0"):
        tag_on_a_branch(repository, prefix + tag)
    assert follow_the_hint("v2.10.0", prefix=prefix) == "2.11.0"


@pytest.mark.parametrize("version", ["1.17.0", "1.17", "1.16.1", "1.17.0-rc1"])
def test_a_nightly_of_a_version_that_is_not_ahead_is_warned_of(repository, version):
    assert follow_the_hint("v1.17.0", "--version", version, "--nightly") == "1.18.0"


def test_a_nightly_of_a_version_sorts_before_its_candidates(repository):
    repository.commit(tag="v1.18.0-rc1")
    assert pkg("version", "--nightly").stderr == ""
    assert follow_the_hint("v1.18.0-rc1", "--version", "1.18.0", "--nightly") == "1.18.0-rc2"


def test_lower_tags_other_components_and_final_versions_give_no_warning(repository):
    for tag in ("v1.16.9", "1.17", "engine/v9.0.0", "v9.0.0-261225-0800", "20261225"):
        tag_on_a_branch(repository, tag)
    for options in ([], ["--version", "1.17.1", "--nightly"], ["--version", "1.0.0"]):
        assert pkg("version", *options).stderr == ""


@pytest.mark.parametrize("sign", ["release/1.17", "v1.x", "its own tag"])
def test_a_maintenance_branch_is_compared_with_its_own_series(repository, sign):
    tag_on_a_branch(repository, "v2.0.0", "v1.17.0")
    if sign == "its own tag":
        repository.git("tag", "v1.17.1", "HEAD~")
    else:
        repository.git("branch", "--move", sign)
    assert pkg("version").stderr == pkg("version", "--version", "1.17.5", "--nightly").stderr == ""
    tag_on_a_branch(repository, "v1.17.2")
    assert follow_the_hint("v1.17.2") == "1.17.3"


@pytest.mark.parametrize("stamp", ["", 'version = "1.17.0"\nnightly = true'])
def test_a_build_that_packages_twice_and_publishes_warns_once(repository, stamp):
    tag_on_a_branch(repository, "v1.18.0")
    write_tree("drop", {"a.h": "a"})
    outputs = "".join(f'[[output]]\nkind = "archive"\nid = "{name}"\nname = "{name}"\n' for name in "ab")
    release = '[release]\nto = "dir:site"\nprerelease = true\n'
    Path("pkg.toml").write_text(f'inputs = "drop"\n[stamp]\n{stamp}\n{outputs}{release}')
    assert pkg("build").stderr.count("sorts before v1.18.0") == 1
