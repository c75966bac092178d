"""`check`, `inspect` and `diff` on a published release."""

import shlex
import shutil
from pathlib import Path

import pytest

import packager
from tests.support.cli import pkg
from tests.support.compiled import library
from tests.support.ecosystems import drop
from tests.support.files import write_tree


def nightly(day, *platforms, commands=("archive", "wheel", "nuget"), **options):
    for folder in filter(Path.exists, map(Path, ("drops", "dist"))):
        shutil.rmtree(folder)
    drops = [drop(platform, **options) for platform in platforms]
    for command in commands:
        named = ["--name", "engine", "--version", "1.2.0", "--nightly", "--time", f"2026-12-{day:02}T08:00"]
        pkg(command, *drops, *named, "--sbom")


def release(store, *more):
    return pkg("release", "--to", *store.to, "--commit", "a" * 40, *more or ["--prerelease"])


def losses(*arguments, status=1):
    differences = pkg("diff", *arguments, "--json", status=status).json["differences"]
    return {(each["subject"], each["platform"]) for each in differences if each["effect"] == "loss"}


@pytest.mark.parametrize("kind", [["--prerelease"], ["--rolling", "nightly"]])
def test_a_release_reads_as_the_folder_that_was_published(store, other_key, kind):
    nightly(1, "linux-x64", "win-x64")
    pkg("sign", env=other_key.env)
    release(store, *kind)
    pkg("download", newest := f"{store.to[0]}@newest", "-o", "got")
    for same in (newest, "got"):
        assert pkg("check", same, "--json").json == pkg("check", "dist", "--json").json
        assert packager.inspect(same) == packager.inspect("dist")
        assert packager.diff(same, "dist") == packager.diff("dist", same) == []
    assert pkg("check", newest, "--require", "osx-arm64", "--json", status=1).rules() == {"missing-platform"}


def test_the_first_night_passes_only_if_asked_to_and_only_for_a_missing_release(store):
    nightly(1, "linux-x64", commands=["archive"])
    newest = f"{store.to[0]}@newest"
    assert "add --missing-ok" in pkg("diff", newest, "dist", status=1).stderr
    first = pkg("diff", newest, "dist", "--missing-ok", "--json")
    assert (first.json["differences"], first.json["compared"]) == ([], False)
    assert "nothing to compare with" in first.stderr
    pkg("diff", newest, "nowhere", "--missing-ok", status=1)
    pkg("diff", "dist", newest, "--missing-ok", status=1)
    pkg("diff", "nowhere", "dist", "--missing-ok", status=1)


def test_a_wrong_repository_or_a_server_that_is_down_is_not_a_first_night(github):
    nightly(1, "linux-x64", commands=["archive"])
    pkg("diff", "github:acme/wrong@newest", "dist", "--missing-ok", status=1)
    github.interfere = lambda request, act: None
    pkg("diff", "github@newest", "dist", "--missing-ok", "--retries", "0", status=1)


def test_a_lost_platform_fails_until_that_very_loss_is_allowed(store):
    nightly(1, "linux-x64", "osx-arm64", "win-x64")
    release(store)
    nightly(2, "linux-x64", "osx-arm64")
    sides = f"{store.to[0]}@newest", "dist"
    assert losses(*sides) == losses(*sides, "--allow", "platform:osx-*") == {("package", None), ("platform", "win-x64")}
    assert losses(*sides, "--allow", "package") == {("platform", "win-x64")}
    for allowed in ("platform", "platform:win-*", "Platform:windows-amd64", "package,platform"):
        assert losses(*sides, "--allow", allowed, status=0) == set()
    assert "the platform is gone (an allowed loss)" in pkg("diff", *sides, "--allow", "platform").stdout
    hint = pkg("diff", *sides, status=1).stderr.partition("are intended, add ")[2]
    pkg("diff", *sides, *shlex.split(hint))


def test_allowing_platforms_does_not_allow_a_lost_format():
    nightly(1, "linux-x64")
    Path("dist").rename("old")
    nightly(2, "linux-x64", commands=["archive", "nuget"])
    assert losses("old", "dist", "--allow", "platform") == {("package", None)}
    assert losses("old", "dist", "--allow", "package:*.whl", status=0) == set()


def test_a_loss_of_several_things_is_allowed_only_if_all_of_them_are():
    def build(name, *functions):
        source = "".join(f"EXPORT int {function}(void) {{ return 1; }}\n" for function in functions)
        return write_tree(name, {"libengine.so": library("engine", "linux-x64", source=source)})

    sides = build("old", "kept", "old_a", "old_b", "needed"), build("new", "kept")
    assert losses(*sides, "--allow", "export:old_*") == {("export", "linux-x64")}
    assert losses(*sides, "--allow", "export:old_*", "--allow", "export:needed", status=0) == set()
    assert "did you mean `export`" in pkg("diff", *sides, "--allow", "exports", status=2).stderr
