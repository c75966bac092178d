"""`--repair` with `--bundle-from`, which together do the work of `auditwheel repair`."""

import re
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support.cli import pkg
from tests.support.compiled import library
from tests.support.ecosystems import finished_wheel, install, made, make, python, unpack
from tests.support.files import read_zip, write_tree
from tests.support.loaders import built, load_failure, shared
from tests.support.tools import run
from tests.transforms.repair.samples import dynamic, helper, importer, load_commands, sha256, unpacked

MODULE = """
#include <Python.h>
int engine(void);
static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "native"};
PyMODINIT_FUNC PyInit_native(void) {
    PyObject *module = PyModule_Create(&definition);
    PyModule_AddIntConstant(module, "value", engine());
    return module;
}
"""
CPYTHON = "cp{0}{1}-cp{0}{1}".format(*sys.version_info)
REPAIR = ["--repair", "--bundle-from", "outside"]


def wheel_with_outside_libraries(package="engine", value=41):
    """Its module needs `outside/libengine.so.2`, which needs a version of a symbol in `outside/libhelper.so`."""
    Path("versions").write_text("HELPER_1 { global: helper; };")
    bottom = helper("outside/libhelper.so", "-Wl,--version-script,versions", value=value)
    top = importer("outside/libengine.so.2", bottom, "-shared", "-Wl,-soname,libengine.so.2,--build-id=none")
    flags = [f"-I{sysconfig.get_path('include')}", top, f"-Wl,-rpath,{top.parent.absolute()}"]
    module = shared("glibc", MODULE, "native.so", *flags)
    return finished_wheel(f"{CPYTHON}-linux_x86_64", {f"{package}/deep/native.so": module})


def test_a_finished_wheel_gets_its_libraries_under_unique_names():
    result = make("wheel", wheel_with_outside_libraries(), *REPAIR, "--strict")
    shutil.rmtree("outside")
    [wheel] = made(result)
    bundled = sorted(path for path in read_zip(wheel) if ".libs/" in path)
    assert [re.sub("-[0-9a-f]{8}", "-X", path) for path in bundled] == [
        "engine.libs/libengine-X.so.2",
        "engine.libs/libhelper-X.so",
    ]
    unpack(wheel)
    install(wheel)
    assert python("from engine.deep import native; print(native.value)") == "42"
    assert [dynamic(f"site/{path}", "SONAME") for path in bundled] == [[Path(path).name] for path in bundled]
    tag = re.search(r'platform tag:\s+"(\w+)"', " ".join(run("auditwheel", "show", wheel).stdout.split()))[1]
    assert tag.startswith("manylinux")
    assert tag in wheel.name
    pkg("test")


def test_two_wheels_with_different_builds_of_one_library_load_their_own():
    engines = set()
    for name, value in (("first", 1), ("second", 2)):
        wheel = wheel_with_outside_libraries(name, value)
        engines.add(sha256("outside/libengine.so.2"))
        run("unzip", "-qo", made(make("wheel", wheel, *REPAIR, "-o", name))[0], "-d", "site")
    shutil.rmtree("outside")
    assert len(engines) == 1, "only the library at the end of the chain differs"
    assert python("import first.deep.native as a, second.deep.native as b; print(a.value, b.value)") == "2 3"


def test_a_library_that_is_imported_under_two_names_is_bundled_once():
    """conda's `libblas.so.3` and `liblapack.so.3` are links to one OpenBLAS."""
    stubs = [helper(f"stubs/lib{name}.so").absolute() for name in ("blas", "lapack")]
    engine = importer("libengine.so", stubs[0], "-Wl,--no-as-needed", stubs[1], "-g")
    helper("outside/libopenblas.so", "-g")
    for stub in stubs:
        Path("outside", stub.name).symlink_to("libopenblas.so")
    wheel = finished_wheel("py3-none-linux_x86_64", {"engine/libengine.so": engine})
    site = unpacked(make("wheel", wheel, *REPAIR, "--strip", "--strict"))
    assert len(list(site.glob("engine.libs/*"))) == 1
    assert load_failure("glibc", site / "engine/libengine.so") is None


def test_repairing_a_repaired_wheel_changes_nothing():
    [once] = made(make("wheel", wheel_with_outside_libraries(), *REPAIR))
    again = make("wheel", once, *REPAIR, "-o", "again")
    assert again.json["repairs"] == []
    assert sha256(made(again)[0]) == sha256(once)


def test_without_repair_a_bundled_library_is_copied_as_it_is():
    [wheel] = made(make("wheel", wheel_with_outside_libraries(), "--bundle-from", "outside"))
    assert read_zip(wheel)["engine/deep/libhelper.so"] == Path("outside/libhelper.so").read_bytes()


def test_a_program_among_a_wheels_scripts_gets_a_copy_that_it_can_find():
    provider = helper("outside/libhelper.so")
    program = built("tool", "int helper(void); int main(void) { return helper() - 41; }", provider.absolute())
    files = {"engine-0.1.data/scripts/tool": program, "engine/libengine.so": importer("libengine.so", provider)}
    install(*made(make("wheel", finished_wheel("py3-none-linux_x86_64", files), *REPAIR)))
    shutil.rmtree("outside")
    run(Path("site/bin/tool").absolute(), env={})
    assert load_failure("glibc", "site/engine/libengine.so") is None


def test_an_archive_gets_one_copy_under_its_own_name_and_none_in_bin():
    provider = helper("outside/libhelper.so")
    built("tree/bin/tool", "int helper(void); int main(void) { return helper() - 41; }", provider.absolute())
    importer("tree/lib/plugins/libengine.so", provider)
    top = unpacked(make("archive", "tree", "--root", "", *REPAIR, "--strict"))
    shutil.rmtree("outside")
    assert list(top.rglob("libhelper*")) == [top / "lib/libhelper.so"]
    run((top / "bin/tool").absolute(), env={})
    assert load_failure("glibc", top / "lib/plugins/libengine.so") is None


@pytest.mark.parametrize("command", [["wheel"], ["nuget"], ["merge-jars", "--layout", "javacpp", "--package", "a.b"]])
def test_packages_of_libraries_load_with_what_is_bundled(command, dotnet_on_path):
    importer("tree/libengine.so", helper("outside/libhelper.so"), f"-Wl,-rpath,{Path('outside').absolute()}")
    make(command[0], "tree", *command[1:], "--name", "engine", *REPAIR, "--strict")
    shutil.rmtree("outside")
    pkg("test")


def test_a_wheel_for_macos_gets_install_names_that_no_other_wheel_has():
    bottom = library("helper", "osx-arm64", soname="/opt/homebrew/lib/libhelper.dylib")
    top = library("engine", "osx-arm64", imports=[bottom], soname="@rpath/libengine.dylib")
    write_tree("outside", {each.name: each for each in (bottom, top)})
    module = library("native", "osx-arm64", imports=[top], flags=["-rpath", "/build/lib"])
    wheel = finished_wheel("py3-none-macosx_11_0_arm64", {"engine/deep/libnative.dylib": module})
    site = unpacked(make("wheel", wheel, *REPAIR, "--strict"))
    for name, user in (("engine", "engine/deep/libnative.dylib"), ("helper", "engine.libs/libengine.dylib")):
        install_name = f"@rpath/engine.libs/lib{name}.dylib"
        assert load_commands(site / f"engine.libs/lib{name}.dylib", "LC_ID_DYLIB") == [install_name]
        assert install_name in load_commands(site / user, "LC_LOAD_DYLIB")
        [search_path] = load_commands(site / user, "LC_RPATH")
        assert Path(search_path.replace("@loader_path", str((site / user).parent))).resolve() == site.resolve()
