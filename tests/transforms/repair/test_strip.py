"""`--strip` moves debug information to the symbols zip, for every format."""

import json
from pathlib import Path

import pytest

from tests.support.cli import pkg
from tests.support.compiled import library
from tests.support.ecosystems import finished_wheel, made, make
from tests.support.files import read_zip, write_tree
from tests.support.loaders import built, load_failure
from tests.support.tools import run
from tests.transforms.repair.samples import build_tree, helper, repaired

PDB = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0" + bytes(100)
DWARF = "libengine.dylib.dSYM/Contents/Resources/DWARF/libengine.dylib"
COMMANDS = {
    "archive": ["archive", "--merge", "--root", ""],
    "wheel": ["wheel"],
    "nuget": ["nuget"],
    "jar": ["merge-jars", "--layout", "jna"],
}


def with_debug_info(folder="drops/linux-x64"):
    write_tree(".", {"engine.c": "int puts(const char *);\n\nstatic int hidden(void) { return puts(__func__); }\n"})
    with Path("engine.c").open("a") as source:
        source.write("int engine(void) { return hidden(); }\n")
    Path(folder).mkdir(parents=True)
    run("gcc", "-g", "-shared", "-fPIC", "-o", f"{folder}/libengine.so", "engine.c")
    return Path(folder, "libengine.so")


def source_line(binary):
    return run(
        "gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-ex", "info line hidden", binary, check=False
    )


def strip(kind, *options, **more):
    return make(COMMANDS[kind][0], "drops/*", *COMMANDS[kind][1:], "--name", "engine", "--strip", *options, **more)


@pytest.mark.parametrize("kind", COMMANDS)
def test_gdb_finds_a_source_line_once_the_symbols_zip_is_unpacked_over_the_package(kind):
    with_debug_info()
    package, symbols = made(strip(kind, "--strict"))
    assert symbols.name == f"{package.stem}-symbols.zip"
    run("unzip", "-q", package, "-d", "top")
    [binary] = Path("top").rglob("libengine.so")
    assert load_failure("glibc", binary) is None
    assert "Line 3" not in source_line(binary).stdout
    assert list(read_zip(symbols)) == [f"{binary.relative_to('top')}.debug"]
    run("unzip", "-q", symbols, "-d", "top")
    assert 'Line 3 of "engine.c"' in source_line(binary).stdout


@pytest.mark.parametrize("kind", COMMANDS)
def test_pdb_and_dsym_go_beside_their_libraries_in_the_symbols_zip(kind):
    write_tree("drops/win-x64", {"engine.dll": library("engine", "win-x64"), "engine.pdb": PDB})
    write_tree("drops/osx-arm64", {"libengine.dylib": library("engine", "osx-arm64"), DWARF: bytes(100)})
    files = made(strip(kind))
    symbols = {path for file in files if file.name.endswith("-symbols.zip") for path in read_zip(file)}
    shipped = {path for file in files if not file.name.endswith("-symbols.zip") for path in read_zip(file)}
    beside = {"engine.dll": "engine.pdb", "libengine.dylib": DWARF}
    assert symbols == {
        str(Path(path).parent / beside[Path(path).name]) for path in shipped if Path(path).name in beside
    }
    assert len(symbols) == 2
    assert not symbols & shipped


def test_a_finished_wheel_keeps_data_that_is_only_named_like_symbols():
    protein = "ATOM      1  N   MET A   1      27.340  24.430   2.614  1.00  9.67           N\n"
    files = {"engine/engine.dll": library("engine", "win-x64"), "engine/engine.pdb": PDB, "engine/1ubq.pdb": protein}
    wheel, symbols = made(make("wheel", finished_wheel("py3-none-win_amd64", files), "--strip", "--strict"))
    assert list(read_zip(symbols)) == ["engine/engine.pdb"]
    assert "engine/1ubq.pdb" in read_zip(wheel)
    pkg("check", wheel, "--strict")


def test_a_jar_has_one_symbols_zip_for_all_its_classifiers():
    with_debug_info()
    write_tree("drops/win-x64", {"engine.dll": library("engine", "win-x64"), "engine.pdb": PDB})
    *jars, symbols = made(strip("jar", "--classifiers"))
    assert set(read_zip(symbols)) == {"linux-x86-64/libengine.so.debug", "win32-x86-64/engine.pdb"}
    assert len({read_zip(jar).get("linux-x86-64/libengine.so") for jar in jars} - {None}) == 1
    assert "give one of the two" in strip("jar", "--keep-symbols", status=2).stderr


def test_with_one_file_as_output_the_symbols_are_written_beside_it():
    with_debug_info()
    for _ in range(2):
        assert made(make("archive", "drops", "--strip", "-o", "drops/x.tar.gz")) == [
            Path("drops/x.tar.gz"),
            Path("drops/x-symbols.zip"),
        ]
    assert "symbols" not in run("tar", "tf", "drops/x.tar.gz").stdout


def test_a_zip_and_a_tarball_of_one_name_both_get_their_symbols():
    with_debug_info()
    outputs = "".join(f'[[output]]\nkind = "archive"\nid = "{id_}"\nfile = "x.{id_}"\n' for id_ in ("zip", "tgz"))
    Path("pkg.toml").write_text(f'inputs = "drops/*"\nstrip = true\n{outputs}')
    for _ in range(2):
        names = {path.name for path in made(make("build"))}
        assert names == {"x.zip", "x-symbols.zip", "x.tgz", "x.tgz-symbols.zip"}


def test_a_rerun_without_strip_removes_the_symbols_zip():
    with_debug_info()
    strip("wheel")
    [wheel] = made(make("wheel", "drops/*", "--name", "engine"))
    assert [each["name"] for each in json.loads(Path("dist/release.json").read_text())["artifacts"]] == [wheel.name]
    assert not list(Path("dist").glob("*-symbols.zip"))


def test_allow_keeps_a_files_debug_information():
    build_tree("-g")
    assert set(repaired(make("archive", "tree", "--strip", "--allow", "debug-symbols:libhelper.so"))) == {
        "tree/lib/libengine.so"
    }


def test_a_library_of_only_data_is_stripped_too():
    built("drops/linux-x64/libengine.so", "const int table[2] = {1, 2};", "-g", "-nostdlib")
    assert len(made(strip("archive", "--strict"))) == 2
    pkg("check", "dist", "--strict")


def test_a_programs_debug_file_is_not_taken_for_a_program():
    built("drops/linux-x64/bin/tool", "int main(void) { return 0; }", "-g")
    _, symbols = made(strip("archive", "--strict"))
    assert list(read_zip(symbols)) == ["linux-x64/bin/tool.debug"]
    assert [each["binaries"] for each in pkg("check", symbols, "--strict", "--json").json["packages"]] == [0]


def test_the_new_debug_file_replaces_one_that_lay_beside_the_library():
    binary = with_debug_info()
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", binary, f"{binary}.debug")
    for file in made(strip("archive", "--strict")):
        run("unzip", "-q", file, "-d", "top")
    assert "Line 3" in source_line("top/linux-x64/libengine.so").stdout


def test_a_library_without_debug_information_gets_no_symbols_zip():
    helper("drops/linux-x64/libengine.so")
    assert len(made(strip("archive"))) == 1


def test_the_symbols_zip_passes_check_test_and_release():
    with_debug_info()
    _, symbols = made(strip("archive"))
    pkg("check", "dist", "--strict")
    assert len(pkg("test", "--json").json["packages"]) == 1
    pkg("release", "--to", "dir:site")
    assert list(Path("site").rglob(symbols.name))
