"""A CMake project becomes packages of every format that load, from its build tree and from a default install."""

import os
import re
import shutil
from pathlib import Path

import pytest

from tests.support.cli import pkg
from tests.support.ecosystems import made, make
from tests.support.files import write_tree
from tests.support.tools import run
from tests.transforms.repair.samples import sha256, unpacked

PROJECT = {
    "CMakeLists.txt": """
cmake_minimum_required(VERSION 3.15)
project(engine VERSION 1.2.3 LANGUAGES C)
include(GNUInstallDirs)
add_subdirectory(core)
add_library(engine SHARED engine.c)
set_target_properties(engine PROPERTIES VERSION 1.2.3 SOVERSION 1)
target_link_libraries(engine PUBLIC core)
include(GenerateExportHeader)
generate_export_header(engine EXPORT_FILE_NAME include/export.h)
set(headers ${PROJECT_SOURCE_DIR}/include/ ${PROJECT_BINARY_DIR}/include/)
target_include_directories(engine PUBLIC "$<BUILD_INTERFACE:${headers}>" $<INSTALL_INTERFACE:include>)
add_executable(tool tool.c)
target_link_libraries(tool engine)

install(TARGETS core engine tool EXPORT engine)
install(DIRECTORY ${headers} TYPE INCLUDE)
install(EXPORT engine FILE engineConfig.cmake NAMESPACE engine:: DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/engine)
export(EXPORT engine FILE engineConfig.cmake NAMESPACE engine::)
configure_file(engine.pc.in engine.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/engine.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
""",
    "core/CMakeLists.txt": """
add_library(core SHARED core.c)
set_target_properties(core PROPERTIES VERSION 1.2.3 SOVERSION 1)
""",
    "core/core.c": '#include <stdlib.h>\nint core_value(void) { return atoi(getenv("X") ? getenv("X") : "41"); }\n',
    "engine.c": "int core_value(void);\nint engine_value(void) { return core_value() + 1; }\n",
    "include/engine.h": '#include "export.h"\nENGINE_EXPORT int engine_value(void);\n',
    "tool.c": '#include <stdio.h>\n#include "engine.h"\nint main(void) { printf("%d", engine_value()); }\n',
    "engine.pc.in": """prefix=@CMAKE_INSTALL_PREFIX@
libdir=${prefix}/@CMAKE_INSTALL_LIBDIR@
includedir=${prefix}/include

Name: engine
Description: An engine
Version: @PROJECT_VERSION@
Libs: -L${libdir} -lengine
Cflags: -I${includedir}
""",
}
CONSUMER = """
cmake_minimum_required(VERSION 3.15)
project(consumer C)
find_package(engine REQUIRED)
add_executable(consumer main.c)
target_link_libraries(consumer engine::engine)
"""
# This loader neither loads the imports first nor keeps versions in file names, so only repair connects the two.
LAYOUT = 'format = 1\n[jar]\npath = "native/{platform}/{file}"\n[jar.platforms]\nlinux-x64 = "linux-x64"\n'
COMMANDS = {
    "zip": ["archive", "--root", ""],
    "wheel": ["wheel"],
    "nupkg": ["nuget"],
    "JavaCPP's JAR": ["merge-jars", "--layout", "javacpp", "--package", "org.example"],
    "JAR": ["merge-jars", "--layout", "own.toml"],
}


@pytest.fixture(scope="module")
def trees(tmp_path_factory):
    """Copies of the build tree and the install tree. The folders that they were made in are gone."""
    work, kept = tmp_path_factory.mktemp("work"), tmp_path_factory.mktemp("kept")
    source, prefix = write_tree(work / "source", PROJECT), f"-DCMAKE_INSTALL_PREFIX={work / 'install'}"
    run("cmake", "-S", source, "-B", work / "build", prefix, "-DCMAKE_BUILD_TYPE=RelWithDebInfo")
    run("cmake", "--build", work / "build")
    run("cmake", "--install", work / "build")
    for name in ("build", "install", "source"):
        shutil.move(work / name, kept / name)
    return kept


def package(trees, tree, kind, *options, **more):
    Path("own.toml").write_text(LAYOUT)
    headers = ["--add", f"{trees / 'source/include'}=include"] if (tree, kind) == ("build", "zip") else []
    command, *own = COMMANDS[kind]
    return make(command, trees / tree, "--name", "engine", *own, *headers, *options, **more)


@pytest.mark.parametrize("tree", ["build", "install"])
@pytest.mark.parametrize("kind", COMMANDS)
def test_every_format_passes_the_test(trees, tree, kind, dotnet_on_path):
    result = package(trees, tree, kind, "--repair", "--strip")
    assert not {"absolute-rpath", "unreachable-dependency", "debug-symbols"} & result.rules("warning")
    assert [path.name for path in made(result)][1:] == [made(result)[0].stem + "-symbols.zip"]
    [tested] = pkg("test", "--json").json["packages"]
    assert [each["result"] for each in tested["runs"]] == ["passed"]
    pkg("check", "dist")


@pytest.mark.parametrize("tree", ["build", "install"])
@pytest.mark.parametrize("kind", ["zip", "nupkg", "JAR"])
def test_without_repair_they_fail_and_the_findings_say_so(trees, tree, kind, dotnet_on_path):
    result = package(trees, tree, kind, "--allow", "broken-config")
    [finding] = [each for each in result.json["findings"] if each["rule"] == "unreachable-dependency"]
    assert "--repair" in finding["message"]
    assert result.json["repairs"] == []
    assert "libcore.so.1" in pkg("test", status=1).stderr


def test_the_generated_headers_are_not_taken_for_those_of_the_source(trees):
    result = make("archive", trees / "build", "--repair", status=1)
    assert re.search(r"--add /\S+/source/include/?=include ", result.stderr)


@pytest.mark.parametrize("tree", ["build", "install"])
def test_the_program_cmake_and_pkg_config_work_on_the_unpacked_zip(trees, tree):
    top = unpacked(package(trees, tree, "zip", "--repair"), "some folder").absolute()
    assert run(top / {"build": "tool", "install": "bin/tool"}[tree], env={}).stdout == "42"

    consumer = write_tree("consumer", {"CMakeLists.txt": CONSUMER, "main.c": PROJECT["tool.c"]})
    run("cmake", "-S", consumer, "-B", "built", f"-DCMAKE_PREFIX_PATH={top}")
    run("cmake", "--build", "built")
    assert run(Path("built/consumer").absolute(), env={}).stdout == "42"

    top = top.rename("moved").absolute()
    environment = os.environ | {"PKG_CONFIG_LIBDIR": str(next(top.rglob("engine.pc")).parent)}
    flags = run("pkg-config", "--cflags", "--libs", "engine", env=environment).stdout.split()
    search = [f"-Wl,-rpath,{flag[2:]}" for flag in flags if flag.startswith("-L")]
    run("gcc", consumer / "main.c", "-o", "linked", *flags, *search)
    assert run(Path("linked").absolute(), env={}).stdout == "42"


@pytest.mark.parametrize("tree", ["build", "install"])
@pytest.mark.parametrize("kind", COMMANDS)
def test_repair_is_reproducible_and_never_changes_an_input(trees, tree, kind):
    before = {path: sha256(path) for path in trees.rglob("*") if path.is_file()}
    options = ["--repair", "--strip", "--time", "2026-12-25T08:00Z"]
    first, second = (package(trees, tree, kind, *options, "-o", f"by-{jobs}", "--jobs", jobs) for jobs in (1, 4))
    assert list(map(sha256, made(first))) == list(map(sha256, made(second)))
    assert first.json["repairs"] == second.json["repairs"] != []
    assert before == {path: sha256(path) for path in before}


@pytest.mark.parametrize("tree", ["build", "install"])
@pytest.mark.parametrize("kind", ["zip", "wheel", "JAR"])
def test_repairing_twice_changes_nothing(trees, tree, kind):
    options = ["--repair", "--strip", "--clear-execstack"]
    once, command = made(package(trees, tree, kind, *options))[0], COMMANDS[kind]
    again = make(command[0], once, *command[1:], *options, "-o", "again")
    assert again.json["repairs"] == []
    assert list(map(sha256, made(again))) == [sha256(once)]
