"""What `--replace` does in every format."""

import hashlib
import json
import sys
import zipfile
from pathlib import Path

import pytest

import packager
from tests.ecosystems.test_contract import PROFILE, SIGNATURE
from tests.support import real
from tests.support.binaries import JNA
from tests.support.cli import pkg
from tests.support.compiled import library
from tests.support.dotnet import consume, printing_values
from tests.support.ecosystems import HERE, deflated, install, python, unpack
from tests.support.files import read_zip, write_tree, write_zip
from tests.support.java import run_java
from tests.support.tools import run
from tests.transforms.replacing.support import (
    FOR_LINUX,
    LINUX,
    OPTIONS,
    engine,
    for_linux,
    hotfix,
    importing,
    paths_with,
    release,
    said,
    write_drops,
)

CALLER = """
public class Caller {
    public static void main(String[] arguments) {
        com.sun.jna.NativeLibrary.getInstance("extra");
        var engine = com.sun.jna.NativeLibrary.getInstance("engine");
        System.out.println(engine.getFunction("engine_value").invokeInt(new Object[0]));
    }
}
"""
every_command = pytest.mark.parametrize("command", OPTIONS)


def value_for_users(command, package):
    if command == "merge-jars":
        return run_java("Caller", CALLER, real.maven(JNA), package)
    if command == "nuget":
        return consume("dist", "Engine", "1.2.1", printing_values("engine"))
    if command == "wheel":
        unpack(package)
        install("--find-links", "dist", "engine==1.2.1")
        return python("import engine; print(engine.load('engine').engine_value())")
    run("unzip", package)
    code = "import ctypes; print(ctypes.CDLL('engine-1.2.1/lib/libengine.so').engine_value())"
    return run(sys.executable, "-c", code).stdout.strip()


@pytest.mark.skipif(HERE != LINUX, reason="it loads libraries for linux-x64")
@every_command
def test_users_of_the_next_version_load_the_fix_and_all_else_is_as_it_was(command, dotnet_on_path):
    write_drops()
    release(*OPTIONS, options=["--sbom", "--level", "1"])
    extra = library("extra", LINUX, value=40)
    # The wheel's loader must learn of the new import, since no search path leads to it.
    fixed = engine(2, imports=[extra]) if command == "wheel" else importing(2, extra)
    write_tree("fixed/linux-x64", {"libengine.so": fixed, "libextra.so": extra})

    result = hotfix(command, "old", "--replace", "fixed/linux-x64")

    assert value_for_users(command, for_linux(command)) == "42"
    assert "libengine.so replaced by fixed/linux-x64/libengine.so" in said(result)
    assert "libextra.so added from fixed/linux-x64/libextra.so" in said(result)
    assert "RECORD" not in said(result, "warning")
    for new in (Path(each["path"]) for each in result.json["artifacts"] if each["kind"] != "pom"):
        old = Path("old", new.name.replace("1.2.1", "1.2.0"))
        before = {
            path.replace("1.2.0", "1.2.1"): path for path in read_zip(old) if "engine." in path or "other." in path
        }
        kept = {path: was for path, was in before.items() if not path.endswith("libengine.so")}
        assert len(kept) > 0
        assert all(deflated(new, path) == deflated(old, was) for path, was in kept.items())
        assert not any(b"1.2.0" in content for content in read_zip(new).values())
    inputs = json.loads(Path("dist/release.json").read_text())["inputs"]
    assert "linux-x64" in [each["name"] for each in inputs if each["folder"]]
    pkg("diff", for_linux(command, "old"), for_linux(command))


def finished(command):
    write_tree("built/linux-x64", {"libengine.so": engine(2)})
    pkg(command, "built/linux-x64", *OPTIONS[command], "--version", "9.0.0", "-o", "other")
    return for_linux(command, "other")


SHAPES = {
    "loose": lambda: write_tree("fixed", {"libengine.so": engine(2)}) / "libengine.so",
    "stated": lambda: f"linux-x64={write_tree('fixed', {'libengine.so': engine(2)})}",
    "zip": lambda: write_zip("fixed.zip", {"build-7/out/libengine.so": engine(2)}),
    "jar-paths": lambda: write_tree("fixed", {"linux-x86-64/libengine.so": engine(2)}),
    "install-tree": lambda: write_tree("fixed", {"lib64/libengine.so": engine(2), "include/engine.h": "old"}),
    "versioned": lambda: write_tree("fixed", {"libengine.so.1.2.1": engine(2)}),
    **{command: lambda command=command: finished(command) for command in OPTIONS},
}


@every_command
@pytest.mark.parametrize("shape", SHAPES)
def test_a_fix_of_any_shape_lands_where_the_old_library_was(command, shape):
    write_drops()
    release(command)
    old = for_linux(command, "old")
    hotfix(command, old, "--replace", SHAPES[shape](), "--strict")
    new = for_linux(command)
    assert paths_with(new, engine(2)) == [path.replace("1.2.0", "1.2.1") for path in paths_with(old, engine(1))]
    assert len(read_zip(new)) == len(read_zip(old))


@every_command
def test_drops_can_be_the_base_and_a_rerun_changes_nothing(command):
    write_drops()
    write_tree("fixed", {"libengine.so": engine(2), "engine.h": "old"})
    arguments = ["drops/*", *OPTIONS[command], "--replace", "fixed"]
    assert "replaced by" in said(hotfix(command, *arguments, "--dry-run"))
    assert not Path("dist").exists()
    hotfix(command, *arguments)
    first = Path("dist/SHA256SUMS").read_text()
    hotfix(command, *arguments)
    assert Path("dist/SHA256SUMS").read_text() == first

    write_tree("drops/linux-x64", {"lib/libengine.so": engine(2)})
    hotfix(command, "drops/*", *OPTIONS[command], "-o", "rebuilt")
    assert Path("rebuilt/SHA256SUMS").read_text() == first


@every_command
def test_the_fix_is_repaired_stripped_signed_and_listed(command):
    write_drops()
    release(command, options=["--sbom"])
    fixed = engine(2, flags=["-rpath", "/build/lib", "-fno-strip"])
    write_tree(".", {"fixed/libengine.so": fixed, "signer.toml": PROFILE})
    options = ["--repair", "--strip", "--sbom", "--sign-with", "signer.toml"]
    result = hotfix(command, for_linux(command, "old"), "--replace", "fixed", *options)
    assert "replaced by" in said(result)
    [shipped] = [content for path, content in read_zip(for_linux(command)).items() if path.endswith("/libengine.so")]
    assert shipped.endswith(SIGNATURE)
    assert b"/build/lib\0" not in shipped or "absolute-rpath" in {each["rule"] for each in result.json["repairs"]}
    assert hashlib.sha256(shipped).hexdigest() in Path(f"{for_linux(command)}.cdx.json").read_text()
    [symbols] = Path("dist").glob("*-symbols.zip")
    assert any(path.endswith("libengine.so.debug") for path in read_zip(symbols))


@every_command
def test_old_symbols_go_and_new_ones_take_their_place(command):
    write_drops()
    release(command)
    old = next(Path("old").glob({"wheel": "*win*.whl", "archive": "*win*.zip"}.get(command, FOR_LINUX[command])))
    files = read_zip(old)
    folder = next(path for path in files if path.endswith("engine.dll")).removesuffix("engine.dll")
    write_zip(old, files | {f"{folder}engine.pdb": "stale", f"{folder}other.pdb": "current"})

    def symbols(out):
        zips = [path for path in Path(out).iterdir() if zipfile.is_zipfile(path)]
        return sorted(text for each in zips for path, text in read_zip(each).items() if path.endswith(".pdb"))

    write_tree("fixed", {"engine.dll": engine(2, "win-x64")})
    assert "engine.pdb is left out" in said(hotfix(command, old, "--replace", "fixed"))
    assert symbols("dist") == [b"current"]
    assert not list(Path("dist").glob("*-symbols.zip"))
    write_tree("fixed", {"engine.pdb": "fresh"})
    hotfix(command, old, "--replace", "fixed", "-o", "second")
    assert symbols("second") == [b"current", b"fresh"]


@every_command
def test_a_release_keeps_the_symbols_of_the_libraries_that_stay(command):
    debuggable = {
        f"linux-x64/lib/lib{name}.so": library(name, LINUX, flags=["-fno-strip"]) for name in ("engine", "other")
    }
    write_drops(debuggable)
    release(command, options=["--strip"])
    hotfix(command, "old", "--replace", write_tree("fixed", {"libengine.so": engine(2)}))
    [old], [new] = (Path(folder).glob("*-symbols.zip") for folder in ("old", "dist"))
    kept = {path.replace("1.2.0", "1.2.1"): each for path, each in read_zip(old).items() if "libother" in path}
    assert (new.name, read_zip(new)) == (old.name.replace("1.2.0", "1.2.1"), kept)


def test_a_config_and_the_api_take_the_option():
    write_drops()
    write_tree("fixed", {"libengine.so": engine(2)})
    outputs = [f'[[output]]\nkind = "archive"\ninputs = "drops/{each}"\n' for each in (LINUX, "win-x64")]
    Path("pkg.toml").write_text('name = "engine"\nreplace = "fixed"\n' + "".join(outputs))
    hotfix("build")
    assert paths_with(for_linux("archive"), engine(2))
    assert "replaces nothing" in hotfix("build", "--set", "output.archive.inputs=drops/win-x64", status=1).stderr

    packager.wheel("drops/*", name="engine", replace=[Path("fixed")], version="1.2.1", out="api")
    assert paths_with(for_linux("wheel", "api"), engine(2))
