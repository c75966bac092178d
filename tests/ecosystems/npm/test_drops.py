"""`pkg npm` on addons and libraries, without JavaScript of the user's."""

import json
import shutil
from pathlib import Path

import pytest

from tests.ecosystems.npm.samples import (
    INSTALL,
    addon,
    addon_drops,
    files_of,
    install,
    installed_here,
    installed_offline,
    manifest,
    node,
    npm,
    publish,
    value_of,
)
from tests.support.binaries import universal
from tests.support.cli import pkg
from tests.support.compiled import library
from tests.support.ecosystems import HERE, drop, make
from tests.support.files import write_tree
from tests.support.packages import for_musl
from tests.support.tools import run

OWN_PART = "engine-linux-x64-gnu"


@pytest.mark.parametrize("manager", INSTALL)
def test_a_package_manager_installs_only_this_platform_and_require_gives_the_addon(manager, registry):
    name = f"@{manager}/engine"
    npm(*addon_drops("linux-arm64", "osx-arm64", "win-x64"), "--name", name)
    publish(registry)
    consumer = install(registry, name, manager=manager)

    assert value_of(f"require('{name}').value") == "42"
    assert (
        node(f"import engine from '{name}'; console.log(`${{engine.value}}`)", "--input-type=module").stdout == "42\n"
    )
    assert [each.parents[1].name for each in consumer.rglob("core.node")] == [OWN_PART]


def test_os_cpu_and_libc_are_read_from_the_binaries():
    write_tree("drops/unnamed", {"libuser.so": for_musl()})
    packages = npm(*map(drop, ["linux-x64", "linux-arm64", "osx-x64", "win-arm64"]), "drops/unnamed", "--name", "e")

    described = {name: manifest(path) for name, path in packages.items()}
    assert {name: [each.get(key) for key in ("os", "cpu", "libc")] for name, each in described.items()} == {
        "e": [None, None, None],
        "e-darwin-x64": [["darwin"], ["x64"], None],
        "e-linux-arm64-gnu": [["linux"], ["arm64"], ["glibc"]],
        "e-linux-x64-gnu": [["linux"], ["x64"], ["glibc"]],
        "e-linux-x64-musl": [["linux"], ["x64"], ["musl"]],
        "e-win32-arm64": [["win32"], ["arm64"], None],
    }
    assert described["e"]["optionalDependencies"] == dict.fromkeys(sorted(set(packages) - {"e"}), "1.2.3")


def test_universal_binaries_make_one_package_for_both_macs():
    write_tree("mac", {"core.node": universal(addon("osx-x64"), addon("osx-arm64"))})

    assert manifest(npm("mac", "--name", "e")["e-darwin-universal"])["cpu"] == ["arm64", "x64"]


def test_a_library_is_stored_once_under_the_name_that_is_imported():
    [own] = addon_drops()
    for name in ("libengine.so", "libengine.so.1"):
        (own / name).symlink_to("libengine.so.1.2")

    files = files_of(npm(own, "--name", "engine")[OWN_PART])
    assert [path for path in files if path.startswith("lib/")] == ["lib/core.node", "lib/libengine.so.1"]


def test_an_addon_that_finds_its_library_in_another_folder_still_does():
    engine = library("engine", HERE, value=42)
    own = addon(engine=engine, flags=["-rpath", "$ORIGIN/../../deps"])
    installed_here(npm(write_tree("out", {"a/b/core.node": own, "deps/libengine.so": engine}), "--name", "engine"))

    assert value_of("require('engine').value") == "42"


def test_an_addon_that_would_not_find_its_library_is_refused_and_repaired():
    engine = library("engine", HERE, value=42)
    inputs = write_tree("out", {"core.node": addon(engine=engine, flags=[]), "libengine.so": engine})

    assert make("npm", inputs, "--name", "engine", status=1).rules()
    installed_here(npm(inputs, "--name", "engine", "--repair"))
    assert value_of("require('engine').value") == "42"


def test_without_an_addon_the_package_gives_the_libraries_paths_and_their_names_are_typed():
    consumer = installed_here(npm(drop(), drop("win-x64"), "--name", "engine"))
    assert (
        Path(value_of("require('engine').libraryPath('engine')")).read_bytes() == library("engine", HERE).read_bytes()
    )
    imported = node("import { libraries } from 'engine'; console.log(Object.keys(libraries)[0])", "--input-type=module")
    assert imported.stdout == "engine\n"

    def compiles(name):
        write_tree(
            consumer, {"use.ts": f"import {{ libraryPath }} from 'engine'; const p: string = libraryPath('{name}');"}
        )
        return (
            run("tsc", "--strict", "--noEmit", "--module", "node16", "use.ts", cwd=consumer, check=False).returncode
            == 0
        )

    assert (compiles("engine"), compiles("motor")) == (True, False)


def test_the_loader_explains_each_way_of_lacking_this_platforms_package():
    def failure(*tarballs):
        shutil.rmtree("consumer", ignore_errors=True)
        installed_offline(*tarballs)
        return node("require('engine')", check=False).stderr

    packages = npm(*addon_drops("win-x64"), "--name", "engine")
    assert f"run: npm install {OWN_PART}@1.2.3" in failure(packages["engine"])

    pkg("npm", f"drops/{HERE}", "--name", "engine", "--version", "1.0.0", "--out", "old")
    assert f"found {OWN_PART} 1.0.0" in failure(packages["engine"], f"old/{OWN_PART}-1.0.0.tgz")

    elsewhere = npm("drops/win-x64", "--name", "engine", "--out", "windows")
    assert "does not support linux-x64-gnu. It has binaries for win32-x64." in failure(elsewhere["engine"])


def test_metadata_and_the_licence_reach_every_package():
    text, url = 'An "engine" </script> ${ü}', "git+https://git.invalid/acme/engine.git"
    options = ["--description", text, "--license", "MIT", "--repository-url", url, "--variant", "GPU"]
    packages = npm(drop(more={"LICENSE": "Terms"}), "--name", "engine", *options)

    assert manifest(packages["engine-gpu"])["description"] == text
    for path in packages.values():
        assert (manifest(path)["license"], manifest(path)["repository"]["url"]) == ("MIT", url)
        assert files_of(path)["LICENSE"] == b"Terms"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "needs a name"),
        (["--name", "Engine"], "--name engine"),
        (["--name", "fs"], "reserve the name"),
        (["--name", "../engine"], "cannot be an npm package's name"),
        (["--name", "e" * 210], "cannot be an npm package's name"),
        (["--name", "engine", "--version", "1.2.3.4"], "at most three numbers"),
        (["--name", "engine", "--version", "2.0.0-rc1.2", "--nightly"], "no nightly version sorts just before"),
    ],
)
def test_a_name_or_version_that_npm_cannot_take_is_refused(options, words):
    refusal = pkg("npm", drop(), "--version", "1.2.3", *options, status=None)

    assert refusal.status != 0
    assert words in refusal.stderr


@pytest.mark.parametrize("url", ["https://hunter2@git.invalid/engine", "git+https://me:hunter2@git.invalid/engine.git"])
def test_a_repository_url_with_a_login_is_refused_and_not_printed(url):
    refusal = pkg("npm", drop(), "--name", "engine", "--version", "1.2.3", "--repository-url", url, status=2)

    assert "a user name or a password" in refusal.stderr
    assert "hunter2" not in refusal.stdout + refusal.stderr


@pytest.mark.parametrize(
    ("files", "rule"),
    [({"core.node": "<html>Not found"}, "not-a-library"), ({"engine.dll": ("engine", "win-x64")}, "missing-library")],
    ids=["an-addon-that-is-none", "libraries-without-the-addon"],
)
def test_a_drop_without_a_working_addon_is_refused(files, rule):
    write_tree(
        "drops/win-x64", {name: each if isinstance(each, str) else library(*each) for name, each in files.items()}
    )
    addon_drops()

    assert rule in make("npm", "drops/*", "--name", "engine", status=1).rules()
    assert not Path("dist").exists()


def test_check_finds_a_root_package_whose_part_is_absent_or_of_another_build():
    packages = npm(*addon_drops("win-x64"), "--name", "engine")
    pkg("npm", "drops/*", "--name", "engine", "--version", "1.0.0", "--out", "old")
    two = [packages["engine"], packages[OWN_PART]]

    assert pkg("check", *two, "--json", status=1).rules() == {"missing-platform"}
    assert pkg("check", *two, "old/engine-win32-x64-1.0.0.tgz", "--json", status=1).rules() == {"version-mismatch"}


def test_pkg_test_requires_the_package_and_fails_if_the_addon_does_not_register():
    npm(*addon_drops("win-x64"), "--name", "engine")
    assert "required engine, loaded 1 addon in Node.js" in pkg("test").stdout

    npm(write_tree("other", {"core.node": library("core", HERE)}), "--name", "engine", "--clean")
    assert "did not self-register" in json.dumps(pkg("test", "--json", status=1).json)


def test_a_hotfix_replaces_a_library_in_finished_packages():
    npm(*addon_drops("win-x64"), "--name", "engine", "--out", "old")
    write_tree("fix", {"libengine.so.1": library("engine", HERE, value=43, soname="libengine.so.1")})
    pkg("npm", "old/*.tgz", "--replace", "fix", "--version", "1.2.4")

    installed_offline("dist/engine-1.2.4.tgz", f"dist/{OWN_PART}-1.2.4.tgz")
    assert value_of("require('engine').value") == "43"
    assert Path("dist/engine-win32-x64-1.2.4.tgz").exists()
