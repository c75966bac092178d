"""`pkg init` writes a config that works."""

import re
from pathlib import Path

import pytest

from tests.ecosystems.android import samples as android
from tests.support import paddle
from tests.support.cli import pkg
from tests.support.compiled import library
from tests.support.files import read_zip, write_tree
from tests.support.jars import MERGED, write_drops


@pytest.mark.windows
def test_java_drops_get_a_jar_that_needs_all_of_todays_platforms():
    write_drops()
    pkg("init", "drops/*")
    assert pkg("build").stdout == f"{Path(MERGED)}\n"
    for path in Path("drops/mac").rglob("*.dylib"):
        path.unlink()
    write_tree("drops/mac", {"README": ""})
    assert "osx-arm64" in pkg("build", status=1).stderr


def test_install_trees_get_archives_and_the_suggested_outputs_work_too(repository):
    needs_ssl = library("engine", "linux-x64", imports=[library("crypto3", "linux-x64")])
    write_tree('build "new"/linux', {"lib/libengine.so": needs_ssl})
    write_tree('build "new"/windows', {"engine.dll": library("engine", "win-x64")})
    pkg("init", 'build "new"\\*')
    assert [each["kind"] for each in pkg("build", "--json").json["artifacts"]] == ["archive"] * 2
    text = Path("pkg.toml").read_text()
    assert 'external = ["libcrypto3.so"]' in text
    Path("pkg.toml").write_text(re.sub(r"# (?=\[\[output|kind|name|layout)", "", text))
    kinds = {each["kind"] for each in pkg("build", "--json").json["artifacts"]}
    assert kinds == {"archive", "jar", "wheel", "nupkg", "npm"}


def test_android_libraries_get_the_suggestion_of_an_aar():
    android.drop("x86_64")
    pkg("init", "drops/*")
    assert '# kind = "aar"\n# name = "engine"' in Path("pkg.toml").read_text()


def test_the_aars_of_single_abis_are_merged():
    pkg("init", android.part("x86_64"), android.part("arm64-v8a"))
    [made] = pkg("build", "--json").json["artifacts"]
    assert (made["kind"], made["platforms"]) == ("aar", ["android-arm64", "android-x64"])


@pytest.mark.windows
def test_a_library_that_only_another_input_has_is_bundled_and_not_excused():
    paddle.c_tree("c", "openblas")
    paddle.cpp_tree("cpp", "openblas")
    pkg("init", "c", "cpp")
    assert "paddle/lib/common.dll" in read_zip(pkg("build").stdout.splitlines()[0])


@pytest.mark.windows
def test_a_config_is_replaced_only_on_request():
    write_drops()
    Path("pkg.toml").write_text("# mine")
    assert "--force" in pkg("init", status=1).stderr
    assert Path("pkg.toml").read_text() == "# mine"
    pkg("init", "--force")
    pkg("build")


@pytest.mark.windows
def test_folders_without_binaries_are_refused():
    write_tree("docs", {"a.md": ""})
    assert "no native binary" in pkg("init", "docs", status=1).stderr
