"""floor-too-high, and the tag that a wheel's binaries earn."""

import ctypes
import os
import re
from pathlib import Path

import pytest

from packager.containers.scan import Scanner
from packager.ecosystems.python.platform_tag import compute_platform_tag, tag_is_true
from packager.ecosystems.table import known_formats
from tests.support.binaries import universal
from tests.support.compiled import library
from tests.support.packages import core, folder, for_musl, jar, needing, said, user, versioned, wheel
from tests.support.real import cached
from tests.support.tools import run


def for_macos(version, arch="arm64"):
    return core(f"osx-{arch}", target=f"{'aarch64' if arch == 'arm64' else 'x86_64'}-macos.{version}")


def tag_of(files):
    with Scanner(known_formats()) as scanner:
        (tree,) = scanner.scan([str(folder(files))])
    return compute_platform_tag(tree.entries)


def test_a_glibc_above_the_declared_one_is_an_error():
    package = jar({"linux-x64/libcore.so": needing("2.29")})
    said(package, glibc="2.17").only("error floor-too-high", "GLIBC_2.29", "glibc 2.17, which --glibc promises")
    assert said(package, glibc="2.29") == said(package) == []


def test_versions_are_compared_as_numbers():
    assert said(folder({"libcore.so": needing("2.2.5")}), glibc="2.17") == []


def test_glibcxx_raises_the_floor_above_what_glibc_alone_would():
    files = {"core/libcore.so": needing("2.14", "3.4.21")}
    said(wheel(files, "manylinux2014_x86_64")).only("error floor-too-high", "GLIBCXX_3.4.21", "manylinux_2_24")
    assert said(wheel(files, "manylinux_2_24_x86_64")) == []


def test_the_lowest_of_a_wheels_tags_counts():
    package = wheel({"core/libcore.so": needing("2.29")}, "manylinux_2_17_x86_64.manylinux_2_31_x86_64")
    said(package).only("error floor-too-high", "the tag manylinux_2_17_x86_64")


def test_a_cxx_runtime_inside_the_wheel_raises_no_floor():
    runtime = versioned("stdcxx", "GLIBCXX_3.4.21", soname="libstdc++.so.6")
    files = {"core/libuser.so": user("linux-x64", runtime, rpath="$ORIGIN"), "core/libstdc++.so.6": runtime}
    assert said(wheel(files, "manylinux2014_x86_64")) == []


@pytest.mark.parametrize("name", ["ABI_GNU2_TLS", "ABI_GNU_TLS", "ABI_DT_X86_64_PLT"])
def test_an_abi_name_of_glibc_needs_the_release_that_brought_it(name):
    files = {"libcore.so": needing(name)}
    said(folder(files), glibc="2.41").only("error floor-too-high", f"GLIBC_{name}", "manylinux_2_42")
    assert said(folder(files), glibc="2.42") == []
    assert tag_of(files) == "manylinux_2_42_x86_64"


@pytest.mark.parametrize("version", ["GLIBC_PRIVATE", "GLIBC_ABI_FUTURE", "GLIBCXX_FUTURE", "CXXABI_FUTURE_1"])
def test_an_unknown_version_of_the_c_or_cxx_library_meets_no_floor(version):
    soname = "libc.so.6" if version.startswith("GLIBC_") else "libstdc++.so.6"
    files = {"libcore.so": user("linux-x64", versioned("system", version, soname=soname))}
    for glibc in ("2.17", "2.99"):
        said(folder(files), glibc=glibc).only("error floor-too-high", version, "no known release")
    said(wheel(files, "manylinux_2_28_x86_64")).only("error floor-too-high", version)
    assert said(folder(files)) == []
    assert tag_of(files) == "linux_x86_64"


def test_a_weak_import_from_the_private_interface_of_glibc_loads_anywhere_and_raises_no_floor():
    script = "GLIBC_2.2.5 { global: getpid; }; GLIBC_PRIVATE { global: c_value; };"
    flags = [
        "--version-script",
        cached("version-script-private", lambda made: (made / "map").write_text(script)) / "map",
    ]
    exports = "EXPORT int getpid(void) { return 1; }\nEXPORT int c_value(void) { return 1; }"
    libc = library("c", "linux-x64", soname="libc.so.6", flags=flags, source=exports)
    imports = "int getpid(void);\n__attribute__((weak)) int c_value(void);\n"
    built = user("linux-x64", libc, source=imports + "EXPORT int user_value(void) { return c_value ? 0 : getpid(); }")
    assert "c_value@GLIBC_PRIVATE" in run("readelf", "-W", "--dyn-syms", built).stdout
    assert ctypes.CDLL(str(built)).user_value() == os.getpid()
    assert said(folder({"libuser.so": built}), glibc="2.17") == []


def test_a_copy_of_glibc_beside_a_library_lowers_no_floor():
    libc = versioned("c", "GLIBC_2.34", soname="libc.so.6")
    files = {"core/libuser.so": user("linux-x64", libc, rpath="$ORIGIN"), "core/libc.so.6": libc}
    said(wheel(files, "manylinux2014_x86_64")).only("error floor-too-high", "GLIBC_2.34")
    assert tag_of(files) == "manylinux_2_34_x86_64"


def test_a_program_that_ships_with_its_own_glibc_and_loader_may_use_their_private_interface():
    needed = map(Path, re.findall(r"/\S+", run("ldd", "/bin/true").stdout))
    runtime = {path.name: path.read_bytes() for path in needed}
    assert b"GLIBC_PRIVATE" in runtime["libc.so.6"]
    assert said(folder(runtime | {"true": Path("/bin/true").read_bytes()}), glibc="2.99") == []
    said(folder(runtime, "no-program"), glibc="2.99").only("error floor-too-high", "GLIBC_PRIVATE")


@pytest.mark.parametrize(
    ("built_for", "tag", "declared", "kinds"),
    [
        pytest.param("14.0", "macosx_13_0_arm64", None, {"error floor-too-high"}, id="a-later-major"),
        pytest.param("13.4", "macosx_13_0_arm64", None, {"warning floor-too-high"}, id="a-minor-no-tag-can-say"),
        pytest.param("13.4", "macosx_13_0_arm64", "13", {"error floor-too-high"}, id="a-minor-that-was-declared"),
        pytest.param("13.4", "macosx_14_0_arm64", "13.4", set(), id="exactly-the-declared-one"),
        pytest.param("11.0", "macosx_11_0_arm64", "10.15", set(), id="arm64-began-with-11"),
    ],
)
def test_the_oldest_macos(built_for, tag, declared, kinds):
    assert said(wheel({"core/libcore.dylib": for_macos(built_for)}, tag), macos=declared).kinds == kinds


def test_a_tag_for_a_macos_that_never_existed_is_named():
    package = wheel({"core/libcore.dylib": for_macos("15.5")}, "macosx_16_0_arm64")
    said(package).only("warning bad-metadata", "macOS 16, which never existed")


def test_before_macos_11_a_tag_says_the_minor_too():
    package = wheel({"core/libcore.dylib": for_macos("10.15", "x64")}, "macosx_10_13_x86_64")
    said(package).only("error floor-too-high", "MACOSX_DEPLOYMENT_TARGET=10.13")


EARNED = {
    "manylinux_2_24_x86_64": (lambda: needing("2.14", "3.4.21"), "manylinux2014_x86_64"),
    "manylinux_2_31_x86_64": (lambda: needing("2.29"), "manylinux_2_28_x86_64"),
    "manylinux_2_17_aarch64": (lambda: core("linux-arm64"), "manylinux_2_17_x86_64"),
    "musllinux_1_2_x86_64": (for_musl, "manylinux_2_17_x86_64"),
    "macosx_14_0_arm64": (lambda: for_macos("13.4"), "macosx_13_0_arm64"),
    "macosx_15_0_arm64": (lambda: for_macos("15.0"), "macosx_14_0_arm64"),
    "macosx_26_0_arm64": (lambda: for_macos("26.0"), "macosx_15_0_arm64"),
    "macosx_10_15_universal2": (lambda: universal(for_macos("10.15", "x64"), for_macos("11.0")), "any"),
    "win_arm64": (lambda: core("win-arm64"), "win_amd64"),
}


@pytest.mark.parametrize("tag", EARNED)
def test_the_earned_tag_is_true_and_a_wider_one_is_not(tag):
    make, false_tag = EARNED[tag]
    with Scanner(known_formats()) as scanner:
        (tree,) = scanner.scan([str(folder({"libcore.so": make()}))])
    assert compute_platform_tag(tree.entries) == tag
    assert tag_is_true(tag, tree.entries)
    assert not tag_is_true(false_tag, tree.entries)
    assert said(wheel({"libcore.so": make()}, tag)) == []
