import shutil
import sys
from pathlib import Path

import pytest

from tests.support import real
from tests.support.cli import pkg
from tests.support.compiled import library
from tests.support.ecosystems import ELSEWHERE, HERE, OWN_FOLDER, drop, finished_wheel, made, make
from tests.support.files import write_tree

AT_LOAD = "void {0}(int); __attribute__((constructor)) static void start(void) {{ {0}({1}); }}"


def tried(*arguments, **options):
    return pkg("test", "--json", *arguments, **options).json


def results(document):
    return {each["kind"]: (each["result"], each["message"]) for each in document["packages"]}


def needing_an_absent_library():
    return [drop(imports=[library("absent", HERE)], flags=OWN_FOLDER), "--external", "absent"]


def test_onnx_runtime_loads_from_a_wheel_an_archive_and_a_nupkg(dotnet_on_path):
    for command in ("wheel", "archive", "nuget"):
        make(command, real.onnxruntime_libraries(HERE), "--name", "ort")

    assert results(tried()) == {
        "wheel": ("passed", "installed, imported ort, loaded 2 libraries"),
        "archive": ("passed", "loaded 2 libraries through the system's loader"),
        "nupkg": ("passed", "restored, loaded 2 libraries in .NET"),
    }


def test_the_output_says_which_platforms_ran_and_which_were_only_inspected():
    make("archive", drop(), drop(ELSEWHERE), drop("osx-arm64"))

    assert pkg("test").stdout.splitlines()[-2:] == [f"ran: {HERE}", f"only inspected: osx-arm64, {ELSEWHERE}"]
    by_platform = {(*each["ran"], *each["inspected"]): each["result"] for each in tried()["packages"]}
    assert by_platform == {(HERE,): "passed", (ELSEWHERE,): "inspected", ("osx-arm64",): "inspected"}


def test_running_nothing_is_no_success():
    make("wheel", drop(ELSEWHERE))

    document = tried(status=1)
    assert (document["ran"], document["inspected"]) == ([], [ELSEWHERE])
    assert document["error"]["message"] == f"nothing ran on {HERE}"


def test_a_package_whose_runtime_is_not_installed_is_only_inspected():
    make("nuget", drop(), "--name", "Engine")

    assert results(tried(env={"PATH": Path.cwd()}, status=1)) == {"nupkg": ("inspected", "dotnet is not on PATH")}


def test_a_meta_package_is_restored_with_its_parts(dotnet_on_path):
    make("nuget", drop(), drop(ELSEWHERE), "--name", "Engine", "--per-platform")

    [meta] = tried("--only", "Engine.1.*")["packages"]
    assert (meta["result"], meta["ran"], meta["inspected"]) == ("passed", [HERE], [ELSEWHERE])


@pytest.mark.parametrize("command", ["archive", "wheel", "nuget"])
def test_a_library_that_does_not_load_fails_with_the_loaders_words(command, dotnet_on_path):
    make(command, *needing_an_absent_library(), "--name", "engine")

    result = pkg("test", status=1)
    assert result.stdout.startswith("failed ")
    assert "libabsent.so: cannot open shared object file" in result.stderr


def test_a_placeholder_that_was_let_through_fails_and_a_linker_script_does_not():
    files = {"lib/libempty.so": "", "lib/libscript.so": "INPUT(libengine.so)"}
    make("archive", drop(more=files), "--allow", "not-a-library")

    assert "libempty.so: file too short" in pkg("test", status=1).stderr
    assert tried("--skip", "empty")["ran"] == [HERE]


def test_a_library_that_this_machine_cannot_load_can_be_skipped():
    write_tree(f"drops/{HERE}", {"lib/libplain.so": library("plain", HERE)})
    make("archive", *needing_an_absent_library())

    message = "loaded 1 library through the system's loader; left out libengine.so"
    assert results(tried("--skip", "engine")) == {"archive": ("passed", message)}


@pytest.mark.parametrize(
    ("call", "says"),
    [
        pytest.param(("raise", 11), "was ended by signal 11", id="a-crash"),
        pytest.param(("_exit", 0), "ended before everything was loaded", id="a-quiet-exit"),
        pytest.param(("sleep", 600), "was stopped at the time limit", id="a-hang"),
    ],
)
def test_a_library_that_takes_its_process_with_it_fails(call, says):
    make("archive", drop(source=AT_LOAD.format(*call)))

    result, message = results(tried("--timeout", 2 if call[0] == "sleep" else 600, status=1))["archive"]
    assert result == "failed"
    assert says in message


def test_a_wheel_whose_dependency_is_not_installed_still_has_its_libraries_loaded():
    files = {"engine/__init__.py": "import numpy", "engine/libe.so": library("e", HERE)}
    make("wheel", finished_wheel("py3-none-any", files, metadata="Requires-Dist: numpy\n"))

    message = "installed, loaded 1 library; engine is not imported without numpy (--with-dependencies)"
    assert results(tried()) == {"wheel": ("passed", message)}


def test_the_wheel_of_onnx_runtime_passes_though_its_extension_hides_that_numpy_is_missing():
    make("wheel", real.onnxruntime_wheel(HERE))

    result, message = results(tried())["wheel"]
    assert result == "passed"
    assert "loaded 3 libraries; onnxruntime is not imported without numpy" in message


@pytest.mark.slow
def test_a_wheel_that_imports_what_it_does_not_require_fails():
    make("wheel", finished_wheel("py3-none-any", {"engine/__init__.py": "import numpy"}))

    assert "No module named 'numpy'" in pkg("test", status=1).stderr


def test_a_wheel_for_another_python_is_only_inspected():
    make("wheel", finished_wheel("cp36-cp36m-linux_x86_64", {"engine/libe.so": library("e", HERE)}))

    result, message = results(tried(status=1))["wheel"]
    assert result == "inspected"
    assert "--python" in message


def test_your_own_command_gets_a_copy_and_its_content_as_whole_arguments():
    [archive] = made(make("archive", drop(value=9), "--file", "a b;$(c)", "--root", ""))
    before = archive.read_bytes()
    smoke = """import ctypes, pathlib, sys
assert ctypes.CDLL(sys.argv[2] + "/lib/libengine.so").engine_value() == 9
assert pathlib.Path(sys.argv[1]).name == "a b;$(c).zip"
pathlib.Path(sys.argv[1]).write_bytes(b"")"""
    write_tree(".", {"smoke.py": smoke})

    assert tried("--", sys.executable, "smoke.py", "{file}", "{folder}")["ran"] == [HERE]
    assert archive.read_bytes() == before


def test_your_own_command_fails_by_its_status_and_never_sees_the_signing_key():
    make("archive", drop())
    command = [sys.executable, "-c", "import os; print(os.environ.get('PKG_SIGNING_KEY', 'no key')); exit(3)"]

    [outcome] = tried("--", *command, env={"PKG_SIGNING_KEY": "secret"}, status=1)["packages"]
    assert outcome["message"].endswith("exited with status 3")
    assert outcome["output"] == ["no key"]


def test_a_folder_can_be_tried_after_it_has_moved_but_not_after_a_file_has_changed():
    [archive] = made(make("archive", drop()))
    shutil.move("dist", "downloaded [1]")

    assert tried("--from", "downloaded [1]")["ran"] == [HERE]
    Path("downloaded [1]", archive.name).write_bytes(b"other")
    assert f"{archive.name} has changed" in pkg("test", "--from", "downloaded [1]", status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        pytest.param(["dist"], "--from", id="a-folder-in-place-of-a-command"),
        pytest.param(["--only", "*.jar"], "no package matches", id="a-choice-of-nothing"),
        pytest.param(["--junit", __file__], "there is no JAR to test", id="junit-without-a-jar"),
    ],
)
def test_a_request_that_would_try_nothing_is_wrong_usage(arguments, says):
    make("archive", drop())

    assert says in pkg("test", *arguments, status=2).stderr
