"""The functions that `packager` offers."""

from dataclasses import fields
from datetime import datetime
from pathlib import Path

import pytest

import packager
from packager.api import keywords
from packager.core.stamping import StampRequest
from packager.ecosystems.archive.plan import ArchiveSpec
from packager.ecosystems.java.plan import JarSpec
from packager.model.policy import Policy
from packager.steps.package import Run
from packager.steps.releasing.request import ReleaseRequest
from tests.support.cli import pkg

TIME = "2026-12-25T08:00Z"


def test_the_surface_is_small_and_documented():
    functions = ["archive", "build", "check", "inspect", "merge", "release", "stamp"]
    assert packager.__all__ == ["PkgError", "UsageError", *functions]
    assert all(getattr(packager, name).__doc__ for name in packager.__all__)
    assert not hasattr(packager, "Output")


def test_keywords_keep_up_with_the_options():
    stamp = {field.name for field in fields(StampRequest)}
    run = {field.name for field in fields(Run)} - {"stamp"} | stamp | set(Policy.__struct_fields__)
    for typed, output in ((keywords.MergeKeywords, JarSpec), (keywords.ArchiveKeywords, ArchiveSpec)):
        assert typed.__annotations__.keys() == run | set(output.__struct_fields__) - {"inputs", "id", "expect"}
    assert keywords.ReleaseKeywords.__annotations__.keys() == stamp | set(ReleaseRequest.__struct_fields__) - {"files"}


def test_functions_make_what_the_commands_make_and_print_nothing(workspace, capfd):
    packager.merge(Path("java-drops"), out=Path("by-api"), restamp=True, time=TIME)
    packager.archive("drops/*", out="by-api", format="tar.gz", exclude="*.h", files={"LICENSE": ""})
    assert capfd.readouterr() == ("", "")
    pkg("merge-jars", "java-drops", "--restamp", "--time", TIME)
    pkg("archive", "drops/*", "--format", "tar.gz", "--exclude", "*.h", "--add", "LICENSE")
    assert Path("by-api/release.json").read_text() == Path("dist/release.json").read_text()
    assert packager.stamp(time=TIME).tag == pkg("version", "--from", "dist", "--format", "tag").stdout.strip()


def test_build_inspect_and_release(workspace):
    Path("pkg.toml").write_text('[[output]]\nkind = "wheel"\ninputs = "drops/*"\n[release]\nto = "github"')
    built = packager.build(settings=["name=fast"], release=False, version="1.0")
    assert [each.name.partition("-py3")[0] for each in built.artifacts] == ["fast-1.0"] * 3
    assert {binary.platform for binary in packager.inspect("dist").binaries} == {"linux-x64", "osx-arm64", "win-x64"}
    released = packager.release(folders=[Path("dist")], to=["dir:site"], prerelease=True)
    assert Path("site", released.tag, built.artifacts[0].name).read_bytes() == built.artifacts[0].path.read_bytes()


def test_a_failing_check_is_a_result_and_a_refusal_is_an_error(workspace):
    verdict = packager.check("a.jar", require=["win-x64"])
    assert (verdict.passed, verdict.findings[0].rule) == (False, "missing-platform")
    with pytest.raises(packager.PkgError) as refusal:
        packager.archive("drops/linux-x64", require=["win-x64"])
    assert refusal.value.findings[0].rule == "missing-platform"
    with pytest.raises(TypeError, match="did you mean `require`"):
        packager.archive("drops/linux-x64", requires=["win-x64"])
    assert not Path("dist").exists()


def test_paths_may_come_in_a_list_or_from_a_glob_and_a_time_as_a_datetime(workspace):
    made = packager.archive(Path("drops").glob("*"), ["drops/win-x64"], time=datetime.fromisoformat(TIME), dry_run=True)
    assert made == packager.archive("drops/*", time=TIME, dry_run=True)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        pytest.param(lambda: packager.release([], to=["dir:site"]), "no path", id="an-empty-list-of-files"),
        pytest.param(lambda: packager.archive("x", dry_run="false"), "`dry_run` cannot be", id="text-for-a-flag"),
        pytest.param(lambda: packager.stamp(version=1.10), "`version` cannot be", id="a-float-for-a-version"),
        pytest.param(lambda: packager.archive("x", format="tgz"), "`tar.gz`", id="an-unknown-format"),
        pytest.param(lambda: packager.archive("x", out="out\new"), "control character", id="an-escape-in-a-path"),
    ],
)
def test_a_wrong_argument_is_a_usage_error(call, words):
    with pytest.raises(packager.UsageError, match=words):
        call()
