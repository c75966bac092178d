"""What `--replace` does in one format only."""

import tarfile
from pathlib import Path

import pytest

from tests.support.cli import pkg
from tests.support.compiled import library
from tests.support.drops import MANIFEST
from tests.support.ecosystems import dist_info, finished_wheel, made, unpack
from tests.support.files import read_zip, write_tree, write_zip
from tests.support.jars import BASE, CLASS, POM, manifest
from tests.support.jars import write_drops as write_java_drops
from tests.support.tools import run
from tests.transforms.replacing.support import (
    LINUX,
    engine,
    for_linux,
    hotfix,
    paths_with,
    release,
    said,
    write_drops,
)


@pytest.fixture
def fixed():
    return write_tree("fixed", {"libengine.so": engine(2)})


@pytest.mark.parametrize("base", ["old", "old/*"])
def test_a_released_jar_keeps_its_companions_under_the_new_version(base):
    write_java_drops()
    write_zip("drops/win/onnxruntime-1.4.0-sources.jar", manifest() | {"A.java": "class A {}"})
    symbols = {"linux/libonnxruntime.so.debug": "stale", "win/onnxruntime.pdb": "current"}
    write_tree("drops", {"win/onnxruntime-1.4.0.pom": POM, **symbols})
    pkg("merge-jars", "drops/*", "--classifiers", "-o", "old")
    write_zip("old/tools-linux-x64.zip", {"libtool.so": library("tool", LINUX)})
    write_tree("old", {"onnxruntime-1.4.0.jar.asc": "signature"})
    write_tree("fixed", {"libonnxruntime.so": (core := library("onnxruntime", LINUX, value=2))})

    result = hotfix("merge-jars", base, "--replace", "fixed", "--classifiers")

    expected = {path.name.replace("1.4.0", "1.2.1") for path in Path("old").glob("onnx*") if path.suffix != ".asc"}
    assert {path.name for path in made(result)} == expected
    assert "leaves out tools-linux-x64.zip" in result.stderr
    files = read_zip("dist/onnxruntime-1.2.1.jar")
    assert files.keys() == read_zip("old/onnxruntime-1.4.0.jar").keys()
    assert b"Implementation-Version: 1.2.1" in files[MANIFEST]
    assert "<version>1.2.1</version>" in Path("dist/onnxruntime-1.2.1.pom").read_text()
    assert paths_with("dist/onnxruntime-1.2.1-linux-x64.jar", core)
    assert list(read_zip("dist/onnxruntime-1.2.1-symbols.zip").values()) == [b"current"]
    assert "--classifiers makes those" in hotfix("merge-jars", base, "--replace", "fixed", "--dry-run").stderr


def test_a_jar_that_keeps_its_version_gets_a_warning(fixed):
    write_drops()
    release("merge-jars")
    result = pkg("merge-jars", "old", "--replace", fixed, "--json")
    assert "engine-1.2.0.jar has other files than the input of this name" in said(result, "warning")


def test_a_jar_as_the_fix_gives_its_classes_but_not_its_manifest():
    write_java_drops()
    classes = {"ai/onnxruntime/Ort.class": CLASS + b"fixed", "ai/onnxruntime/Ort$1.class": CLASS}
    write_zip("patch-9.jar", classes | manifest(Built_For="a patch"))
    hotfix("merge-jars", BASE, "--replace", "patch-9.jar", "--allow", "unexamined")
    files = read_zip("dist/onnxruntime-1.2.1.jar")
    assert classes.items() <= files.items()
    assert b"a patch" not in files[MANIFEST]


def test_a_signed_jar_needs_its_signature_dropped(fixed):
    write_drops()
    release("merge-jars")
    jar = for_linux("merge-jars", "old")
    write_zip(jar, read_zip(jar) | {"META-INF/KEY.SF": "Signature-Version: 1.0\n", "META-INF/KEY.RSA": "x"})
    assert "--drop-signature" in hotfix("merge-jars", jar, "--replace", fixed, status=1).stderr
    hotfix("merge-jars", jar, "--replace", fixed, "--drop-signature")
    assert "META-INF/KEY.SF" not in read_zip(for_linux("merge-jars"))


@pytest.mark.parametrize("layout", ["netty", "rocksdb", "zstd-jni", "lwjgl", "javacpp"])
def test_a_library_that_its_layout_renamed_is_found(layout, fixed):
    write_tree("drop", {"libengine.so": engine(1)})
    options = ["--layout", layout, "--allow", "missing-library"]
    pkg("merge-jars", "drop", *options, "--package", "org.x", "--name", "engine", "--version", "1.2.0", "-o", "old")
    hotfix("merge-jars", "old", "--replace", fixed, *options)
    assert paths_with(for_linux("merge-jars"), engine(2)) == paths_with(for_linux("merge-jars", "old"), engine(1))


def test_a_wheel_gets_the_tag_of_the_new_binary_and_the_fix_s_headers():
    write_drops()
    release("wheel", options=["--sbom"])
    source = "int getentropy(void *, unsigned long);\nEXPORT int engine_value(void) { return getentropy(0, 0); }"
    newer = engine(2, source=source, target="x86_64-linux-gnu.2.28", flags=["-lc"])
    write_tree("fixed", {"lib/libengine.so": newer, "include/engine.h": "new", "include/more.h": "", "build.log": ""})
    result = hotfix("wheel", "old/*.whl", "--replace", "fixed")
    wheel = for_linux("wheel")
    assert "manylinux_2_26" in wheel.name
    assert "manylinux_2_26" in dist_info(wheel, "WHEEL")
    assert "was tagged" in said(result, "warning")
    unpack(wheel)
    files = read_zip(wheel)
    assert (files["engine/include/engine.h"], files["engine/include/more.h"]) == (b"new", b"")
    assert not any("build.log" in path or "sboms" in path for path in files)
    assert "build.log replaces nothing and is left out" in said(result)
    assert read_zip(next(Path("dist").glob("*win*.whl")))["engine/include/engine.h"] == b"old"


def test_the_wheels_of_all_pythons_get_the_fix(fixed):
    for python, value in (("cp311", 1), ("cp312", 5)):
        finished_wheel(f"{python}-{python}-linux_x86_64", {"engine/capi/libengine.so.0.1": engine(value)})
    wheels = made(hotfix("wheel", "built", "--replace", fixed))
    assert [paths_with(wheel, engine(2)) for wheel in wheels] == [["engine/capi/libengine.so.0.1"]] * 2


def test_a_nuget_package_keeps_all_but_its_signature(fixed):
    write_drops()
    release("nuget", options=["--headers"])
    old = for_linux("nuget", "old")
    files = read_zip(old) | {"lib/net8.0/_._": b"", "docs/a%2Bb.xml": b"<doc/>"}
    files["Engine.nuspec"] = files["Engine.nuspec"].replace(b"</metadata>", b"<tags>fast</tags></metadata>")
    write_zip(old, files | {".signature.p7s": "signed"})
    result = hotfix("nuget", old, "--replace", fixed)
    assert ".signature.p7s is left out" in said(result, "warning")
    new = read_zip("dist/Engine.1.2.1.nupkg")
    assert new["Engine.nuspec"] == files["Engine.nuspec"].replace(b"1.2.0", b"1.2.1")
    assert {path for path in new.keys() ^ files.keys() if not path.endswith(".psmdcp")} == set()
    assert b'Extension="xml"' in new["[Content_Types].xml"]
    assert "leave out --name" in hotfix("nuget", old, "--replace", fixed, "--name", "Else", status=2).stderr


def test_a_meta_package_depends_on_the_new_parts(fixed):
    write_drops()
    release("nuget", options=["--per-platform"])
    assert len(made(hotfix("nuget", "old", "--replace", fixed))) == 4
    assert read_zip("dist/Engine.1.2.1.nupkg")["Engine.nuspec"].count(b'version="[1.2.1]"') == 3
    assert paths_with("dist/Engine.linux-x64.1.2.1.nupkg", engine(2))
    assert Path("dist/release.json").read_text().count('"belongs_to": "Engine.1.2.1.nupkg"') == 3


@pytest.mark.parametrize(
    ("options", "name", "top"),
    [
        ([], "engine-1.2.1-261226-0900-linux-x64.zip", "linux-x64"),
        (["--file", "engine-cuda-12.4-v{version}.tgz", "--root", ""], "engine-cuda-12.4-v1.2.1.tgz", "include"),
        (["--file", "engine-{version}", "--root", "engine-{version}"], "engine-1.2.1.zip", "engine-1.2.1"),
    ],
)
def test_an_archive_keeps_the_form_of_its_name(options, name, top, fixed):
    write_drops()
    pkg("archive", "drops/linux-x64", "--name", "engine", *options, "--version", "1.2.0", "-o", "old")
    [new] = made(hotfix("archive", "old", "--replace", fixed, "--time", "2026-12-26T09:00Z"))
    assert new.name == name
    if new.suffix == ".zip":
        assert min(read_zip(new)).startswith(top)
    else:
        with tarfile.open(new) as archive:
            assert min(archive.getnames()) == top


@pytest.mark.parametrize("is_in_config", [False, True])
def test_an_install_tree_gets_the_new_chain_of_names(is_in_config):
    old, new = (engine(value, soname="libengine.so.1") for value in (1, 2))
    config = {"lib/pkgconfig/engine.pc": "# libengine.so.1.2.0\nName: engine\nDescription: x\nVersion: 1\n"}
    tree = write_tree(
        "tree", {"lib/libengine.so.1.2.0": old, "VERSION_NUMBER": "1.2.0\n"} | (config if is_in_config else {})
    )
    (tree / "lib/libengine.so.1").symlink_to("libengine.so.1.2.0")
    (tree / "lib/libengine.so").symlink_to("libengine.so.1")
    pkg("archive", "tree", "--root", "", "--version", "1.2.0", "-o", "engine-1.2.0.zip")
    write_tree("fixed", dict.fromkeys(["libengine.so", "libengine.so.1", "libengine.so.1.2.1"], new))
    hotfix("archive", "engine-1.2.0.zip", "--replace", "fixed")
    run("unzip", "dist/engine-1.2.1.zip", "-d", "out")
    names = {path.name: path.resolve().name for path in Path("out/lib").glob("lib*")}
    assert set(names.values()) == {"libengine.so.1.2.1"}
    assert names.keys() == {
        "libengine.so",
        "libengine.so.1",
        "libengine.so.1.2.1",
        *["libengine.so.1.2.0"] * is_in_config,
    }
    assert Path("out/lib/libengine.so").read_bytes() == new.read_bytes()
    assert Path("out/VERSION_NUMBER").read_text() == "1.2.1\n"


def test_only_one_folder_of_a_merged_archive_changes():
    write_drops()
    pkg("archive", "drops/*", "--merge", "--name", "engine", "--version", "1.2.0", "-o", "engine-1.2.0.zip")
    write_tree("fixed", {"lib/libengine.so": engine(2), "include/engine.h": "new", "share/notes.txt": "new"})
    [new] = made(hotfix("archive", "engine-1.2.0.zip", "--replace", "fixed"))
    changed = {path for path, _ in read_zip(new).items() - read_zip("engine-1.2.0.zip").items()}
    assert changed == {
        f"engine/linux-x64/{path}" for path in ("lib/libengine.so", "include/engine.h", "share/notes.txt")
    }
