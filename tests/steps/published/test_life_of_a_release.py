"""Whole stories, told in commands, on the stand-in GitHub and on a folder at once."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.destinations import loopback
from tests.destinations.samples import maven_resolve
from tests.support import real
from tests.support.cli import pkg
from tests.support.compiled import file_name, library
from tests.support.ecosystems import HERE, python
from tests.support.files import write_tree
from tests.support.java import run_java
from tests.support.tools import run

STORES = ("github", "dir:site")
BOTH = ("--to", "github", "--to", "dir:site")
PLATFORMS = (HERE, "osx-arm64", "win-x64")
JNA = "net.java.dev.jna:jna:5.17.0"
CALL = """public class Call {
    public static void main(String[] name) {
        System.out.println(com.sun.jna.Function.getFunction(name[0], name[0] + "_value").invokeInt(new Object[0]));
    }
}"""


@pytest.fixture
def site(serve, tmp_path):
    """The address at which the folder `site` is served."""
    return serve(loopback.files_in(tmp_path / "site")).origin


def remove(*folders):
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


def compiled(folder, value, platforms, name="engine"):
    files = {f"{each}/lib/{file_name(name, each)}": library(name, each, value=value) for each in platforms}
    return write_tree(folder, files)


def build(day, value, *options, platforms=PLATFORMS, name="engine"):
    """Package, on a clean machine, libraries whose one function returns `value`."""
    remove("drops", "dist")
    compiled("drops", value, platforms, name)
    named = ["drops/*", "--name", name, "--time", f"2026-11-{day:02}T02:00", *options]
    pkg("archive", *named)
    pkg("wheel", *named, "--sbom")
    pkg("merge-jars", *named, "--layout", "jna", "--group", "org.example")


def loaded_by_pip(site, requirement, *options):
    remove("consumer-site")
    pip = [sys.executable, "-m", "pip", "--isolated", "install", "--no-cache-dir", "--index-url", f"{site}/simple/"]
    run(*pip, "--target", "consumer-site", *options, requirement, env=os.environ | {"PIP_CONFIG_FILE": os.devnull})
    name = requirement.partition("=")[0]
    return int(python(f"sys.path.append('consumer-site'); import {name}; print({name}.load('{name}').{name}_value())"))


def loaded_by_maven(site, version, name="engine"):
    remove("consumer")
    jar = maven_resolve(f"{site}/maven/", name, version)
    return int(run_java("Call", CALL, real.maven(JNA), jar, arguments=[name]))


def tags(github):
    """The tags of the releases, which must be the same in both stores."""
    on_github = sorted(release.tag_name for release in github.repository.releases)
    in_site = sorted(json.loads(entry.read_bytes())["tag"] for entry in Path("site/.pkg").glob("*.json"))
    assert on_github == in_site == sorted(github.repository.tags)
    return on_github


def maven_versions(name="engine"):
    return sorted(path.name for path in Path("site/maven/org/example", name).iterdir() if path.is_dir())


def test_a_month_of_nightlies_with_a_promotion_a_hotfix_and_a_backport(repository, github, site, other_key):
    def publish(*options):
        pkg("sign", env=other_key.env)
        return pkg("release", *BOTH, *options, "--json").json["tag"]

    repository.commit("Release 1.18.0", tag="v1.18.0")
    build(1, 1180)
    for store in STORES:
        assert not pkg("diff", f"{store}@newest", "dist", "--missing-ok", "--json").json["compared"]
    assert publish() == "v1.18.0"

    nightlies = {}
    for day in (3, 7, 11, 15, 19, 23):
        repository.commit(f"Work of day {day}")
        is_broken = day == 11
        build(day, day, platforms=PLATFORMS[:2] if is_broken else PLATFORMS)
        for store in STORES:
            gate = pkg("diff", f"{store}@newest", "dist", status=int(is_broken))
            assert ("win-x64: the platform is gone" in gate.stdout) == is_broken
        if not is_broken:
            nightlies[publish("--prerelease")] = repository.head
            pkg("prune", *BOTH, "--keep", "2")
    *_, tested, last = nightlies
    assert tags(github) == sorted(["v1.18.0", tested, last])
    assert maven_versions() == ["1.18.0", "1.18.1-alpha0.202611190200", "1.18.1-alpha0.202611230200"]
    assert loaded_by_pip(site, "engine", "--pre") == 23

    # Promote the nightly before the last, with nothing left of its build.
    remove("drops", "dist")
    pkg("promote", f"dir:site@{tested}", "--version", "v1.19.0", "-o", "from-folder")
    pkg("promote", f"github@{tested}", "--version", "v1.19.0")
    assert Path("dist/SHA256SUMS").read_bytes() == Path("from-folder/SHA256SUMS").read_bytes()
    pkg("test")
    assert publish() == "v1.19.0"
    assert github.repository.tags["v1.19.0"] == nightlies[tested] != repository.head
    pkg("prune", *BOTH, "--keep", "1")
    assert tags(github) == sorted(["v1.18.0", "v1.19.0", last])
    assert loaded_by_pip(site, "engine") == loaded_by_maven(site, "1.19.0") == 19

    # A hotfix for one platform.
    remove("dist")
    repository.git("checkout", "--quiet", "-b", "hotfix", nightlies[tested])
    repository.commit("Mend a crash", tag="v1.19.1")
    pkg("download", "github@latest", "-o", "old", "--key", other_key.public)
    fix = ("--replace", compiled("fixed", 1191, [HERE]) / HERE, "--time", "2026-11-27T10:00")
    for command in ("wheel", "merge-jars", "archive"):
        pkg(command, "old", *fix)
    pkg("diff", "dir:site@latest", "dist")
    assert publish() == "v1.19.1"

    # A backport, which is built last and is not the latest.
    repository.git("checkout", "--quiet", "-b", "maintenance", "v1.18.0")
    repository.commit("Mend the crash here too", tag="v1.18.1")
    build(30, 1181)
    assert publish() == "v1.18.1"
    assert github.repository.latest.tag_name == json.loads(Path("site/latest.json").read_bytes())["tag"] == "v1.19.1"
    for store in STORES:
        for word, tag in (("latest", "v1.19.1"), ("newest", "v1.18.1")):
            assert pkg("download", f"{store}@{word}", "-o", word, "--json").json["tag"] == tag
        for tag in tags(github):
            pkg("verify", "--to", store, "--tag", tag, "--key", other_key.public)
    assert loaded_by_pip(site, "engine") == loaded_by_maven(site, "[0,)") == 1191
    assert loaded_by_pip(site, "engine==1.19.0") == loaded_by_maven(site, "1.19.0") == 19
    assert loaded_by_pip(site, "engine==1.18.1") == 1181


@pytest.mark.parametrize("separator", ["/", "-"])
def test_two_components_share_a_repository_and_a_site_and_are_pruned_apart(repository, github, site, separator):
    def of(name):
        return "--tag-prefix", name + separator

    def files_of(name):
        paths = (path for path in Path("site").rglob("*") if path.is_file() and name in path.as_posix())
        on_github = {each.tag_name: each.digests for each in github.repository.releases if name in each.tag_name}
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}, on_github

    repository.commit(tag=f"engine{separator}v1.0.0")
    repository.commit(tag=f"codec{separator}v5.0.0")
    published = {"engine": [], "codec": []}
    for day, name in enumerate(["codec", "codec", "engine", "engine", "engine"], start=1):
        repository.commit()
        build(day, day, *of(name), platforms=[HERE], name=name)
        published[name].append(pkg("release", "--prerelease", *BOTH, "--json").json["tag"])
    assert all(tag.startswith(f"engine{separator}v1.0.0-") for tag in published["engine"])

    codec = files_of("codec")
    assert pkg("prune", *BOTH, "--keep", "1", "--json").json["removed"] == []
    pkg("prune", *BOTH, "--keep", "1", *of("engine"))
    assert tags(github) == sorted([*published["codec"], published["engine"][-1]])
    assert files_of("codec") == codec
    assert (len(maven_versions("engine")), len(maven_versions("codec"))) == (1, 2)

    engine = files_of("engine")
    pkg("prune", *BOTH, "--keep", "1", *of("codec"))
    assert tags(github) == sorted([published["codec"][-1], published["engine"][-1]])
    assert files_of("engine") == engine

    remove("dist")
    pkg("promote", "dir:site@newest", *of("codec"), "--version", "v5.1.0")
    assert pkg("release", *BOTH, "--json").json["tag"] == f"codec{separator}v5.1.0"
    assert loaded_by_pip(site, "codec") == loaded_by_maven(site, "5.1.0", "codec") == 2
    assert loaded_by_pip(site, "engine", "--pre") == 5
