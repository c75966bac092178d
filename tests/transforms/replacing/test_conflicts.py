"""`--replace` settles a plain conflict between two ordinary inputs, and loses nothing else of either."""

from pathlib import Path

import pytest

from tests.support.cli import pkg
from tests.support.compiled import library
from tests.support.files import read_zip, write_tree, write_zip
from tests.transforms.replacing.support import LINUX, OPTIONS, engine, for_linux, hotfix, paths_with, refusal, said

SERVICE = "META-INF/services/org.example.Codec"


@pytest.mark.parametrize(
    "arguments",
    [
        ["linux.jar", "--replace", "win.jar"],
        ["*.jar", "--replace", "win.jar"],
        ["*.jar", "--replace", "notes/build.txt"],
    ],
)
def test_the_jar_of_another_platform_wins_a_conflict(arguments):
    write_zip("linux.jar", {"linux-x86-64/libengine.so": engine(1), "build.txt": "linux"})
    write_zip("win.jar", {"win32-x86-64/engine.dll": engine(1, "win-x64"), "build.txt": "win"})
    write_tree("notes", {"build.txt": "win"})
    assert "--replace" in pkg("merge-jars", "*.jar", "-o", "out/fat.jar", status=1).stderr
    result = pkg("merge-jars", *arguments, "-o", "out/fat.jar", "--json", "--strict")
    files = read_zip("out/fat.jar")
    assert files["build.txt"] == b"win"
    assert {"linux-x86-64/libengine.so", "win32-x86-64/engine.dll"} <= files.keys()
    assert "build.txt replaced by" in said(result)


@pytest.mark.parametrize(("command", "platform"), [("wheel", LINUX), ("nuget", LINUX), ("nuget", "linux-arm64")])
def test_a_drop_with_other_libraries_wins_a_conflict(command, platform):
    write_tree("one", {"libengine.so": engine(1), "include/config.h": "one"})
    write_tree("two", {"libextra.so": (extra := library("extra", platform)), "include/config.h": "two"})
    options = [*OPTIONS[command], *["--headers"] * (command == "nuget")]
    assert hotfix(command, "one", "two", *options, status=1).rules() == {"conflict"}
    result = hotfix(command, "one", "--replace", "two", *options)
    package = for_linux(command)
    assert paths_with(package, engine(1))
    assert paths_with(package, extra)
    assert [each for path, each in read_zip(package).items() if path.endswith("config.h")] == [b"two"]
    assert "two replaces no binary" in said(result, "warning" if platform == LINUX else "note")


@pytest.mark.parametrize("command", OPTIONS)
def test_a_changed_header_does_not_let_a_stray_fix_through(command):
    write_tree("one", {"libengine.so": engine(1), "include/config.h": "one"})
    write_tree("renamed", {"libengine2.so": library("engine2", LINUX), "include/config.h": "two"})
    write_tree("other", {"engine.dll": engine(2, "win-x64"), "include/config.h": "two"})
    for fix in ("renamed", "other"):
        assert "replaces nothing" in refusal(command, "one", *OPTIONS[command], "--replace", fix)


def test_a_platform_that_is_left_out_gets_a_warning():
    write_tree(".", {"one/libengine.so": engine(1), "two/libengine.so": engine(2)})
    write_tree("two", {"engine.dll": engine(2, "win-x64")})
    assert "engine.dll is left out" in said(hotfix("wheel", "one", "--replace", "two"), "warning")


@pytest.mark.parametrize("fix", ["two.jar", "two"])
def test_service_files_are_joined(fix):
    write_zip("one.jar", {"a.txt": "one", SERVICE: "org.example.One\n"})
    files = {"a.txt": "two", SERVICE: "org.example.Two\n", f"{SERVICE}2": "org.example.New\n"}
    write_zip("two.jar", files)
    write_tree("two", files)
    pkg("merge-jars", "one.jar", "--replace", fix, "-o", "fat.jar")
    merged = read_zip(Path("fat.jar"))
    assert (merged["a.txt"], merged[f"{SERVICE}2"]) == (b"two", b"org.example.New\n")
    assert merged[SERVICE] == b"org.example.Two\norg.example.One\n"


def test_a_resource_beside_a_fixed_library_replaces_the_jar_s():
    write_zip("engine-1.2.0.jar", {"linux-x86-64/libengine.so": engine(1), "models/table.bin": "old"})
    write_tree("fixed", {"libengine.so": engine(2), "models/table.bin": "new", "build.log": ""})
    hotfix("merge-jars", "engine-1.2.0.jar", "--replace", "fixed")
    files = read_zip(for_linux("merge-jars"))
    assert files["models/table.bin"] == b"new"
    assert not any("build.log" in path for path in files)
