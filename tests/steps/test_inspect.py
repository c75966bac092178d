"""`pkg inspect`."""

from pathlib import Path

import pytest

from packager import inspect
from tests.support import real
from tests.support.binaries import JNA, SQLITE, fat_binary, gpu_library, member, universal
from tests.support.cli import pkg
from tests.support.compiled import library
from tests.support.files import write_tree, write_zip, zip_bytes
from tests.support.static import static

WIDE = {"COLUMNS": 120}


def words(text):
    return [" ".join(line.split()) for line in text.splitlines()]


@pytest.mark.windows
def test_the_table_has_each_platforms_libraries_floors_and_needs():
    lines = words(pkg("inspect", real.onnxruntime_jar(), env=WIDE).stdout)
    assert lines[:2] == ["onnxruntime-1.23.2.jar", "PLATFORM LIBRARY SIZE NEEDS AT LEAST"]
    assert "linux-x64 libonnxruntime.so 22.3 MB glibc 2.27, GLIBCXX 3.4.22, CXXABI 1.3.11" in lines
    assert "osx-arm64 libonnxruntime.dylib 35.1 MB macOS 13.4" in lines
    assert "win-x64 onnxruntime.dll 14.2 MB MSVC runtime 14.40" in lines
    assert lines[-3:] == ["users bring: the MSVC runtime", "the package needs at least Java 8", "also 4 debug files"]


@pytest.mark.windows
def test_json_has_the_promised_members_and_null_where_they_do_not_apply():
    core = library("core", "linux-x64")
    write_tree("out", {"libuser.so": library("user", "linux-x64", imports=[core])})
    (binary,) = pkg("inspect", "out", "--json").json["binaries"]
    promised = {"path": "libuser.so", "platform": "linux-x64", "format": "elf", "soname": "libuser.so"}
    promised |= {"needs": ["libcore.so"], "glibc": None, "macos": None, "cuda": None, "users_bring": ["libcore.so"]}
    assert {name: binary[name] for name in promised} == promised


@pytest.mark.windows
def test_a_universal_file_is_one_item_for_each_slice():
    Path("libcore.dylib").write_bytes(universal(library("core", "osx-x64"), library("core", "osx-arm64")))
    binaries = pkg("inspect", "libcore.dylib", "--json").json["binaries"]
    assert [(each["platform"], each["macos"]) for each in binaries] == [("osx-arm64", "11.0"), ("osx-x64", "11.0")]


@pytest.mark.windows
def test_gpu_architectures_and_the_cuda_version_are_shown():
    user = library("user", "win-x64", imports=[library("cublasLt64_12", "win-x64")])
    kernels = gpu_library("win-x64", fat_binary("sm_75", "sm_90a", "compute_90") + fat_binary("sm_75", "compute_90"))
    write_tree("out", {"user.dll": user, "kernels.dll": kernels})
    lines = words(pkg("inspect", "out", env=WIDE).stdout)
    assert "GPU: machine code 75 90a; PTX 90; only some kernels have sm_90a" in lines
    assert "users bring: CUDA 12" in lines


def test_what_the_package_holds_is_not_for_users_to_bring():
    core = library("core", "win-x64")
    write_tree("out", {"user.dll": library("user", "win-x64", imports=[core]), "CORE.DLL": core})
    assert [binary.users_bring for binary in inspect("out").binaries] == [(), ()]


def test_only_linux_has_a_linux_desktop():
    binaries = inspect(real.npm("usb@2.14.0")).binaries
    needing = {each.platform: each.users_bring for each in binaries if "libudev.so.1" in each.needs}
    assert len(binaries) == 13
    assert "a Linux desktop" in needing["linux-x64"]
    assert needing["android-arm"] == ("libudev.so.1", "the NDK's C++ runtime")


@pytest.mark.parametrize(
    ("package", "host", "brought"),
    [("lib-1.0-cp312-abi3-win_amd64.whl", "python3", ()), ("lib.jar", "jvm", ()), ("lib.zip", "python3", ("Python",))],
)
def test_a_packages_own_host_is_not_for_users_to_bring(package, host, brought):
    files = {"user.dll": library("user", "win-x64", imports=[library(host, "win-x64")])}
    assert [binary.users_bring for binary in inspect(write_zip(package, files)).binaries] == [brought]


@pytest.mark.windows
def test_check_and_inspect_agree_on_static_libraries():
    write_tree("out", {"liba.a": static("linux-x64"), "libb.a": static("linux-x64")})
    assert pkg("inspect", "out").stdout == "out: 2 static library files\n"
    assert pkg("check", "out").stdout == "out: 2 static library files\npassed with no findings\n"
    assert [other.role for other in inspect("out").others] == ["static", "static"]
    (package,) = pkg("check", "out", "--json").json["packages"]
    assert (package["binaries"], package["static_libraries"], package["unexamined"]) == (0, 2, 0)
    write_zip("out/pure.jar", {"A.class": "code"})
    assert all("out: 2 static library files\n" in pkg(command, "out").stdout for command in ("check", "inspect"))


@pytest.mark.windows
def test_a_platform_without_rules_is_listed_and_said_to_be_unchecked():
    lines = words(pkg("inspect", real.maven(JNA), env={"COLUMNS": 400}).stdout)
    assert "aix-ppc64 libjnidispatch.a 657.3 kB" in lines
    assert lines[-1].startswith("unchecked, since pkg has no rules for them: aix-ppc, aix-ppc64, dragonfly-x64")


@pytest.mark.windows
def test_equal_names_get_the_folder_that_tells_them_apart():
    write_tree("out", {f"lib/{variant}/libcore.so": library("core", "linux-x64") for variant in ("avx", "noavx")})
    assert [line.split()[1] for line in words(pkg("inspect", "out").stdout)[2:]] == [
        "avx/libcore.so",
        "noavx/libcore.so",
    ]


@pytest.mark.windows
def test_a_narrow_terminal_cuts_nothing():
    wide, narrow = (pkg("inspect", real.onnxruntime_wheel("linux-x64"), env={"COLUMNS": n}).stdout for n in (200, 72))
    assert sorted(narrow.replace(",", "").split()) == sorted(wide.replace(",", "").split())
    assert max(map(len, narrow.splitlines()[1:])) <= 72 < max(map(len, wide.splitlines()[1:]))


@pytest.mark.parametrize(
    ("package", "path", "neighbour", "platform"),
    [
        ("lib.zip", "libcore.so", None, "linux-x64"),
        ("lib.zip", "freebsd/x86_64/libcore.so", None, "freebsd-x64"),
        ("lib.zip", "win-x64/libcore.so", None, "linux-x64"),
        ("lib-1.0-py3-none-musllinux_1_2_x86_64.whl", "lib/libcore.so", None, "linux-musl-x64"),
        ("lib.zip", "libcore.so", "Linux-Musl/x86_64", "linux-musl-x64"),
    ],
    ids=["linux-by-default", "by-its-folder", "never-by-a-folder-that-cannot-be", "by-the-tag", "by-its-neighbours"],
)
def test_the_system_of_an_elf_file_without_a_c_library(package, path, neighbour, platform):
    files = {path: library("core", "linux-x64")}
    if neighbour:
        files["libother.so"] = member(real.maven(SQLITE), f"org/sqlite/native/{neighbour}/libsqlitejdbc.so")
    assert {binary.platform for binary in inspect(write_zip(package, files)).binaries} == {platform}


def test_packages_in_a_folder_or_a_ci_artifact_are_opened():
    jar = zip_bytes({"libcore.so": library("core", "linux-x64")})
    write_tree("dist", {"lib.jar": jar, "lib.pom": "<project/>"})
    write_zip("artifact.zip", {"other.jar": jar})
    inspection = inspect("dist", Path("artifact.zip"))
    assert sorted(inspection.packages) == sorted(binary.package for binary in inspection.binaries)
    assert sorted(inspection.packages) == ["lib.jar", "other.jar"]


@pytest.mark.windows
def test_a_package_without_binaries_says_so():
    assert pkg("inspect", write_zip("pure.jar", {"A.class": "code"})).stdout == "pure.jar: no native code\n"


@pytest.mark.windows
def test_a_damaged_file_is_a_warning():
    Path("libcore.so").write_bytes(library("core", "linux-x64").read_bytes()[:500])
    result = pkg("inspect", "libcore.so")
    assert result.stderr.startswith("warning: libcore.so is damaged: ")
    assert result.stdout == "libcore.so: no native code, only 1 damaged file\n"


@pytest.mark.windows
def test_a_missing_path_is_an_error_that_names_it():
    assert "nothing matches `absent.jar`" in pkg("inspect", "absent.jar", status=1).stderr


@pytest.mark.windows
def test_github_gets_the_table_as_a_step_summary():
    pkg("inspect", library("core", "osx-arm64"), env={"GITHUB_STEP_SUMMARY": "summary.md"})
    assert "| `osx-arm64` | `libcore.dylib` |" in Path("summary.md").read_text()
