"""`--repair` on Mach-O files, judged by llvm-objdump. No Mac is here to load them."""

import shlex
from pathlib import Path

import pytest

from tests.checks.test_code_signatures import TEXT, edited, with_text, without_signature
from tests.checks.test_duplicate_rpaths import searching
from tests.support import real
from tests.support.binaries import member, universal
from tests.support.cli import pkg
from tests.support.compiled import library
from tests.support.ecosystems import made, make
from tests.support.files import write_tree
from tests.transforms.repair.samples import load_commands, repaired, sha256, unpacked

ENGINE = "lib/libengine.dylib"
SYSTEM = "/usr/lib/libSystem.B.dylib"


def archive(*options, tree="tree", **more):
    return make("archive", tree, "--root", "", "--repair", *options, **more)


def imports(path, arch="arm64"):
    return [name for name in load_commands(path, "LC_LOAD_DYLIB", arch) if name != SYSTEM]


def pair(platform="osx-arm64", install_name="/build/lib/libhelper.dylib", flags=()):
    helper = library("helper", platform, soname=install_name)
    return library("engine", platform, imports=[helper], flags=flags), helper


def test_absolute_install_names_become_relative_and_the_signatures_stay_valid():
    engine, helper = pair(install_name="/usr/local/lib/libhelper.1.dylib", flags=["-rpath", "/build/lib"])
    write_tree("tree", {ENGINE: engine, "lib/sub/libhelper.1.2.dylib": helper})
    Path("tree/lib/sub/libhelper.1.dylib").symlink_to("libhelper.1.2.dylib")
    result = archive("--strict", "--time", "2026-12-25T08:00Z")
    top = unpacked(result)
    assert imports(top / ENGINE) == ["@rpath/libhelper.1.dylib"]
    assert load_commands(top / ENGINE, "LC_RPATH") == ["@loader_path/sub"]
    assert load_commands(top / "lib/sub/libhelper.1.dylib", "LC_ID_DYLIB") == ["@rpath/libhelper.1.dylib"]
    assert pkg("check", "dist", "--json").json["findings"] == []

    again = archive("-o", "again.zip", tree=made(result)[0])
    assert again.json["repairs"] == []
    assert sha256(made(again)[0]) == sha256(made(result)[0])


@pytest.mark.parametrize("command", [["wheel"], ["nuget"], ["merge-jars", "--layout", "javacpp", "--package", "a.b"]])
def test_packages_get_relative_names_too(command):
    write_tree("tree", {each.name: each for each in pair()})
    top = unpacked(make(command[0], "tree", *command[1:], "--name", "engine", "--repair", "--strict"))
    [engine], [helper] = top.rglob("libengine.dylib"), top.rglob("libhelper.dylib")
    assert imports(engine) == load_commands(helper, "LC_ID_DYLIB") == ["@rpath/libhelper.dylib"]
    assert load_commands(engine, "LC_RPATH") == ["@loader_path"]


@pytest.mark.parametrize("prefix", ["/Library/Frameworks", "@rpath"])
def test_a_framework_is_imported_with_its_folders(prefix):
    inside = "Helper.framework/Versions/A/Helper"
    engine, helper = pair(install_name=f"{prefix}/{inside}")
    write_tree("tree", {ENGINE: engine, f"Frameworks/{inside}": helper})
    Path("tree/Frameworks/Helper.framework/Helper").symlink_to("Versions/A/Helper")
    top = unpacked(archive("--strict"))
    assert imports(top / ENGINE) == load_commands(top / "Frameworks" / inside, "LC_ID_DYLIB") == [f"@rpath/{inside}"]
    assert load_commands(top / ENGINE, "LC_RPATH") == ["@loader_path/../Frameworks"]


@pytest.mark.parametrize("prefix", ["/opt/homebrew", "@@HOMEBREW_PREFIX@@"])
def test_cmake_is_told_the_new_install_name(prefix):
    old = f"{prefix}/lib/libengine.dylib"
    config = f"""add_library(engine SHARED IMPORTED)
set_target_properties(engine PROPERTIES
  IMPORTED_LOCATION_RELEASE "${{CMAKE_CURRENT_LIST_DIR}}/../../libengine.dylib"
  IMPORTED_SONAME_RELEASE "{old}")
"""
    path = "lib/cmake/engine/engineConfig.cmake"
    write_tree("tree", {ENGINE: library("engine", "osx-arm64", soname=old), path: config})
    top = unpacked(archive("--strict"))
    assert load_commands(top / ENGINE, "LC_ID_DYLIB") == ["@rpath/libengine.dylib"]
    assert (top / path).read_text() == config.replace(old, "@rpath/libengine.dylib")


def test_two_cpus_pkg_config_files_that_differ_only_in_their_prefix_are_no_conflict():
    for platform in ("osx-x64", "osx-arm64"):
        text = f"prefix=/build/{platform}\nName: e\nDescription: e\nVersion: 1\nLibs: -L${{prefix}}/lib -lengine\n"
        write_tree(f"drops/{platform}", {ENGINE: library("engine", platform), "lib/pkgconfig/engine.pc": text})
    top = unpacked(archive("--universal", "--strict", tree="drops/*"))
    assert (top / "lib/pkgconfig/engine.pc").read_text().startswith("prefix=${pcfiledir}/../..\n")


def test_each_slice_of_a_universal_file_gets_its_own_edits():
    intel, arm = pair("osx-x64", "/usr/local/lib/libhelper.dylib"), pair("osx-arm64", "/opt/lib/libhelper.dylib")
    write_tree("tree", {ENGINE: universal(intel[0], arm[0]), "libhelper.dylib": universal(intel[1], arm[1])})
    top = unpacked(archive("--strict"))
    for arch in ("x86_64", "arm64"):
        assert imports(top / ENGINE, arch) == ["@rpath/libhelper.dylib"]
        assert load_commands(top / ENGINE, "LC_RPATH", arch) == ["@loader_path/.."]


def test_several_build_paths_become_one_search_path():
    engine, helper = pair(install_name="@rpath/libhelper.dylib", flags=["-rpath", "/build/a", "-rpath", "/build/b"])
    write_tree("tree", {ENGINE: engine, "lib/libhelper.dylib": helper})
    result = archive("--strict")
    assert load_commands(unpacked(result) / ENGINE, "LC_RPATH") == ["@loader_path"]
    assert set(repaired(result)) == {ENGINE}


def test_a_duplicate_search_path_is_removed():
    result = archive("--strict", tree=searching("@loader_path/a"))
    assert load_commands(unpacked(result) / "libcore.dylib", "LC_RPATH", "x86_64") == ["@loader_path/a"]
    assert repaired(result) == {"libcore.dylib": {"duplicate-rpath"}}


def test_a_stale_ad_hoc_signature_is_renewed():
    write_tree("tree", {ENGINE: edited(with_text("osx-arm64"))})
    assert "--repair" in make("archive", "tree", status=1).json["error"]["hint"]
    result = archive("--strict")
    assert TEXT.upper() in (unpacked(result) / ENGINE).read_bytes()
    assert repaired(result) == {ENGINE: {"bad-signature"}}
    pkg("check", "dist", "--strict")


def test_a_missing_signature_is_still_an_error():
    write_tree("tree", {ENGINE: without_signature(with_text("osx-arm64"))})
    result = archive(status=1)
    assert result.rules() == {"bad-signature"}
    assert "--repair" not in result.stderr


@pytest.fixture
def with_a_signer():
    """Two libraries that their makers have signed, the imported one in a folder where it is not looked for."""
    wheel = real.wheel("casadi==3.6.7", "macosx_11_0_arm64")
    paths = ["libOsi.1.dylib", "sub/libCoinUtils.3.dylib"]
    write_tree("tree", {path: member(wheel, f"casadi/{Path(path).name}") for path in paths})
    return ["--allow", "unmet-dependency"]


def test_a_file_with_a_real_signature_is_refused_by_name(with_a_signer):
    assert "--repair and --sign-with" in make("archive", "tree", *with_a_signer, "-o", "plain.zip").stderr
    error = archive(*with_a_signer, status=1).json["error"]
    assert error["message"] == "cannot repair libOsi.1.dylib"
    assert "signature" in error["details"][0]
    assert archive(*with_a_signer, *shlex.split(error["hint"].rpartition("add ")[2])).json["repairs"] == []


def test_a_signer_gets_the_repaired_file(with_a_signer):
    resign = (
        '["sh", "-c", "$(llvm-config --bindir)/llvm-install-name-tool -add_rpath @loader_path/x \\"$0\\"", "{file}"]'
    )
    Path("signer.toml").write_text(f'format = 1\nstage = "binary"\nsign = {resign}\nverify = ["true", "{{file}}"]')
    result = archive(*with_a_signer, "--sign-with", "signer.toml")
    signed = unpacked(result) / "libOsi.1.dylib"
    assert load_commands(signed, "LC_RPATH") == ["@loader_path/", "@loader_path/sub", "@loader_path/x"]
    assert {each["sha256_after"] for each in result.json["repairs"]} == {sha256(signed)}


def test_names_that_do_not_fit_are_refused_with_the_linker_option_that_makes_room():
    engine, helper = pair(install_name="@rpath/libhelper.dylib", flags=["-headerpad", "0"])
    write_tree("tree", {"libengine.dylib": engine, "/".join(["a" * 200] * 4) + "/libhelper.dylib": helper})
    error = archive(status=1).json["error"]
    assert error["message"] == "cannot repair libengine.dylib"
    assert "-headerpad_max_install_names" in error["hint"]
