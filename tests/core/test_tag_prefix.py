"""Naming the builds of one component of a monorepo."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import packager
from packager.core.errors import PkgError, UsageError
from packager.core.stamp import Stamp
from packager.core.tag_prefix import is_tag_prefix
from packager.publish.tags import require_tag
from tests.core.test_stamp import TIME, named
from tests.support.cli import pkg
from tests.support.files import write_tree
from tests.support.repository import Repository
from tests.support.tools import run


@pytest.fixture
def monorepo():
    """A checkout with only prefixed tags, two commits after `engine/v1.2.0`."""
    made = Repository()
    made.commit(tag="engine/v1.2.0")
    made.commit(tag="viewer-v3.0.0")
    made.commit(tag="viewer-gpu-v9.0.0")
    write_tree("drop", {"a.h": "a"})
    return made


def stored_stamp():
    return json.loads(Path("dist/release.json").read_bytes())["stamp"]


@pytest.mark.parametrize("prefix", ["engine/", "engine-", "engine_", "libs/engine/", "libs/engine-", "2d.x/"])
def test_only_tags_of_the_prefix_name_the_build(repository, prefix):
    repository.git("tag", "--annotate", "--message=A release", f"{prefix}v1.2.0", "HEAD~2")
    for other in (f"{prefix}gpu-v7.0", f"{prefix}gpu/v7.0", f"x{prefix}v7.0", "v7.0", f"{prefix}v7.0-261224-0800"):
        repository.git("tag", other)
    describe = f"v1.2.0-2-g{repository.head[:7]}"
    result = pkg("version", "--json", *TIME, "--tag-prefix", prefix)
    names = result.json
    assert (names["describe"], names["tag"]) == (describe, f"{prefix}{describe}-261225-0800")
    assert (names["pep440"], names["tag_prefix"], result.stderr) == ("1.2.1.dev202612250800", prefix, "")
    assert names["title"].startswith(f"Build {prefix}{describe}")
    assert named()["describe"] == "v7.0"


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ("engine", "--tag-prefix engine/ for engine/v1.2.0, or engine- for"),
        ("engine/v", "`v`: --tag-prefix engine/"),
        ("engine-v", "`v`: --tag-prefix engine-"),
        ("engine/v*", "`v`: --tag-prefix engine/"),
        ("engine-v1.2.0", "`v`: --tag-prefix engine-"),
        ("refs/tags/engine/", "`v`: --tag-prefix engine/"),
        ("libs\\engine\\", "`v`: --tag-prefix libs/engine/"),
        ("dev", "--tag-prefix dev/ "),
        ("v", "leave out --tag-prefix"),
        *((typed, "like engine/") for typed in ("../", "/", "/a/", "a//", ".pkg/", "a.lock/", "nul/", "a b/", "a@")),
    ],
)
def test_what_is_no_prefix_is_refused_with_a_hint(typed, hint):
    with pytest.raises(UsageError) as error:
        packager.stamp(version="1.0", tag_prefix=typed)
    assert hint in error.value.hint


@pytest.mark.parametrize(("typed", "prefix"), [(' "engine/" ', "engine/"), ("", "")])
def test_a_prefix_from_a_ci_variable_is_understood(typed, prefix):
    assert packager.stamp(version="1.0", tag_prefix=typed).tag_prefix == prefix


@given(st.lists(st.sampled_from([*"a1._-+/", ".lock"]), max_size=6).map(lambda parts: f"a{''.join(parts)}"))
def test_every_accepted_prefix_gives_tags_that_git_takes(start):
    if is_tag_prefix(prefix := f"{start}/"):
        require_tag(f"{prefix}v1.0")
        run("git", "check-ref-format", f"refs/tags/{prefix}v1.0")


@pytest.mark.parametrize("tag", ["/a", "a/", "a//b", "a/../b", "a/./b", "a/.b", "a.lock/b", "a\\b", "a/nul", "refs/a"])
def test_a_tag_that_is_no_safe_path_is_refused(tag):
    with pytest.raises(PkgError):
        require_tag(tag)


def test_a_version_may_be_the_whole_tag():
    Path("VERSION").write_text("engine/v1.2.0\r\n")
    plain = named("--tag-prefix", "engine/", "--version", "v1.2.0")
    assert (plain["tag"], plain["maven"]) == ("engine/v1.2.0-261225-0800", "1.2.0")
    assert named("--tag-prefix", "engine/", "--version", "engine/v1.2.0") == plain
    assert named("--tag-prefix", "engine/", "--version-file", "VERSION") == plain
    assert "give --tag-prefix engine/" in pkg("version", "--version", "engine/v1.2.0", status=2).stderr
    pkg("version", "--tag-prefix", "viewer/", "--version", "engine/v1.2.0", status=2)


def test_pkg_stamp_carries_the_prefix():
    first = named("--tag-prefix", "engine/", "--version", "v1.2.0")
    inherited = {"PKG_STAMP": first["stamp"]}
    assert named(env=inherited) == named("--version", "engine/v1.2.0", env=inherited) == first
    assert "engine/, not with viewer/" in pkg("version", "--tag-prefix", "viewer/", env=inherited, status=1).stderr
    plain = {"PKG_STAMP": named("--version", "v1.2.0")["stamp"]}
    assert "no tag prefix" in pkg("version", "--tag-prefix", "engine/", env=plain, status=1).stderr
    with pytest.raises(PkgError, match="not a stamp"):
        Stamp.from_token(first["stamp"].replace("engine/", "../"))


def test_the_output_folder_keeps_the_prefix_and_file_names_leave_it_out(monorepo):
    name = f"v1.2.0-2-g{monorepo.head[:7]}-261225-0800"
    pkg("archive", "drop", "--name", "a", "--tag-prefix", "engine/", *TIME)
    pkg("archive", "drop", "--name", "b", "--file", "{name}-{tag}.zip")
    assert {path.name for path in Path("dist").glob("*.zip")} == {f"a-{name}.zip", f"b-{name}.zip"}
    assert pkg("version", "--from", "dist", "--format", "tag").stdout.strip() == f"engine/{name}"
    for command in (["archive", "drop"], ["version", "--from", "dist"], ["release", "--to", "dir:site"]):
        assert "engine/, not with viewer-" in pkg(*command, "--tag-prefix", "viewer-", status=1).stderr
    pkg("archive", "drop", "--tag-prefix", "viewer-", "--clean")
    assert (stored_stamp()["tag_prefix"], stored_stamp()["version"]) == ("viewer-", "3.0.0")


def test_a_stamp_without_a_prefix_is_stored_without_that_member(repository):
    pkg("archive", write_tree("drop", {"a.h": "a"}))
    assert list(stored_stamp()) == ["describe", "version", "phase", "time", "commit"]
    assert named()["stamp"].endswith(f"Z:{repository.head}")


def test_only_prefixed_tags_are_pointed_out(monorepo):
    monorepo.git("tag", "engine/v1.2.0-2-gabcdef0-261225-0800")
    monorepo.git("tag", "build-17")
    options = "give --tag-prefix engine/ or --tag-prefix viewer- or --tag-prefix viewer-gpu-\n"
    result = pkg("version")
    assert result.stdout.startswith("v0.0.0-3-g")
    assert "only version tags with a prefix" in result.stderr
    assert result.stderr.endswith(options)
    mistyped = pkg("version", "--tag-prefix", "engine-").stderr
    assert "no version tag that begins with engine-" in mistyped
    assert mistyped.endswith(options)


def test_a_prefix_where_tags_have_none_is_pointed_out(repository):
    assert "leave out --tag-prefix" in pkg("version", "--tag-prefix", "engine/").stderr


def test_a_shallow_clone_on_a_prefixed_tag_suggests_its_prefix(monorepo):
    run("git", "clone", "--quiet", "--depth=1", monorepo.path.as_uri(), "shallow")
    assert "give --tag-prefix viewer-gpu-;" in pkg("version", "--source", "shallow", status=1).stderr
    assert named("--source", "shallow", "--tag-prefix", "viewer-gpu-")["pep440"] == "9.0.0"
