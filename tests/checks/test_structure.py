"""conflict, bad-archive and too-large."""

import shutil
import stat
import zipfile
from pathlib import Path

import pytest

from packager.checks.runner import check_plans, check_size
from packager.model.entry import Entry
from packager.model.plan import Plan
from packager.model.policy import Policy
from packager.model.tree import Tree
from tests.support.cli import pkg
from tests.support.files import read_zip, write_zip
from tests.support.packages import Said, core, folder, jar, said, tarball, user, wheel
from tests.support.real import cached
from tests.support.tools import run


def plan(*entries):
    return Plan(tree=Tree(name="out.zip", container="zip", entries=entries), kind="archive")


def test_different_bytes_for_one_path_conflict_and_equal_ones_do_not():
    first, same, other = (Entry.made("a.txt", text) for text in ("one", "one", "two"))
    Said(check_plans([plan(first, other)], Policy(), [])).only("error conflict", "a.txt: differs in")
    assert check_plans([plan(first, same)], Policy(), []) == []


def test_backslashes_fail_a_jar_and_are_read_past_in_a_zip():
    files = {"lib\\core.dll": core("win-x64")}
    said(jar(files)).only("error bad-archive", "backslashes")
    said(write_zip("out.zip", files)).only("warning bad-archive", "backslashes")


def test_a_name_that_stands_twice_is_reported():
    package = write_zip("out.zip", {"a.txt": "one"})
    with zipfile.ZipFile(package, "a") as archive, pytest.warns(UserWarning, match="Duplicate"):
        archive.writestr("a.txt", "two")
    said(package).only("warning bad-archive", "twice")


@pytest.mark.parametrize(
    ("platform", "severity"), [("win-x64", "error"), ("osx-arm64", "error"), ("linux-x64", "warning")]
)
def test_names_that_differ_only_in_case_fail_where_the_system_cannot_tell_them_apart(platform, severity):
    package = write_zip("out.zip", {"include/Mark.h": "a", "include/mark.h": "b", "core": core(platform)})
    said(package).only(f"{severity} bad-archive", "only in letter case")


def test_a_path_cannot_be_a_file_and_a_folder():
    said(write_zip("out.zip", {"lib": "a", "lib/x/a.txt": "b"})).only("error bad-archive", "both a file and a folder")


def test_a_dangling_link_is_an_error_for_a_library_and_a_warning_for_the_rest():
    files = {"lib/libcore.so.1": core()}
    said(tarball(files, {"lib/libcore.so": "libcore.so.2"})).only("error bad-archive", "link to libcore.so.2")
    said(tarball(files, {"docs": "share/docs"})).only("warning bad-archive", "share/docs")
    assert said(tarball(files, {"lib64": "lib", "lib/libcore.so": "../lib64/libcore.so.1"})) == []


def test_a_link_in_a_jar_would_reach_users_as_text():
    package = jar({"libcore.so.1": core()})
    link = zipfile.ZipInfo("libcore.so")
    link.create_system, link.external_attr = 3, (stat.S_IFLNK | 0o777) << 16
    with zipfile.ZipFile(package, "a") as archive:
        archive.writestr(link, "libcore.so.1")
    said(package).only("error bad-archive", "as a text file")


def signed_files():
    def sign(made):
        store = ["-keystore", made / "keys.p12", "-storepass", "test-only"]
        run(
            "keytool", "-genkeypair", *store, "-alias", "test", "-keyalg", "EC", "-dname", "CN=test", "-validity", 36500
        )
        package = jar({"a.txt": "one", f"{'long/' * 20}b.txt": "two"}, made / "signed.jar")
        run("jarsigner", *store, "-digestalg", "SHA-256", package, "test")

    return read_zip(cached("checks-signed-jar", sign) / "signed.jar")


def edited_manifest(files, old, new):
    return {"META-INF/MANIFEST.MF": files["META-INF/MANIFEST.MF"].replace(old, new, 1)}


AFTER_SIGNING = {
    "nothing": (lambda files: {}, set()),
    "a-file-replaced": (lambda files: {"a.txt": "other"}, {"error bad-archive"}),
    "a-main-attribute-added": (lambda files: edited_manifest(files, b"\r\n", b"\r\nA: b\r\n"), {"error bad-archive"}),
    "a-signed-section-changed": (
        lambda files: edited_manifest(files, b"a.txt\r\n", b"a.txt\r\nA: b\r\n"),
        {"error bad-archive"},
    ),
    "a-section-added": (lambda files: edited_manifest(files, b"Name:", b"Name: x/\r\nA: b\r\n\r\nName:"), set()),
    "a-file-added": (lambda files: {"c.txt": "three"}, {"warning bad-archive"}),
}


@pytest.mark.parametrize("change", AFTER_SIGNING)
def test_a_signature_is_broken_exactly_when_jarsigner_says_so(change):
    edit, kinds = AFTER_SIGNING[change]
    files = signed_files()
    package = write_zip("signed.jar", files | edit(files))
    assert said(package).kinds == kinds
    assert (run("jarsigner", "-verify", package, check=False).returncode != 0) == ("error bad-archive" in kinds)


def test_a_package_over_the_limit_is_an_error_that_lists_its_largest_files():
    package = wheel({"core/small.txt": "a", "core/libcore.so": core()}, "linux_x86_64")
    size = package.stat().st_size
    said(package, max_size=size - 1).only("error too-large", "1 B over", "are core/libcore.so (")
    assert said(package, max_size=size) == []


def test_the_limit_is_for_each_package_and_not_for_their_folder():
    first = jar({"libcore.so": core()}, "dist/a.jar")
    shutil.copy(first, "dist/b.jar")
    assert said("dist", max_size=first.stat().st_size) == []
    said(folder({"a": "12345", "b": "12345"}), max_size="9B").only("error too-large", "is 10 B")


def test_a_written_plan_is_held_to_the_limit():
    planned, expect = plan(Entry.made("a.txt", "one")), Policy(max_size=1000)
    Said(check_size("out.zip", 1001, planned, expect)).only("error too-large", "a.txt")
    assert check_size("out.zip", 1000, planned, expect) == []


@pytest.mark.parametrize("name", ["NUL", "aux.h", "Com1.pb.h", "what?.h", "a:b", "con/a.h", 'say "x"'])
def test_a_name_that_windows_refuses_is_an_error_only_in_a_package_for_windows(name):
    windows, linux = {"core/core.dll": core("win-x64")}, {"core/libcore.so": core()}
    files = {f"core/{name}": "text"}
    said(wheel(windows | files, "win_amd64")).only("error bad-archive", name.partition("/")[0], "Windows")
    said(write_zip("out.zip", windows | files)).only("error bad-archive", "Windows")
    said(wheel(files, "any")).only("warning bad-archive", "Windows")
    assert said(wheel(linux | files, "linux_x86_64")) == said(jar(windows | files)) == []


def test_names_that_only_resemble_reserved_ones_pass_and_a_final_dot_is_a_warning():
    files = {"core.dll": core("win-x64"), "auxiliary.h": "", "null/com10.h": "", "x.aux": "", ".con": ""}
    assert said(write_zip("out.zip", files)) == []
    said(write_zip("out.zip", files | {"etc./a": "", "etc./b": ""})).only("warning bad-archive", "etc.: ends in a dot")


def test_a_packaging_command_refuses_a_reserved_name():
    drop = folder({"core.dll": core("win-x64"), "aux.h": ""})
    assert pkg("archive", drop, "-o", "out.zip", "--json", status=1).rules() == {"bad-archive"}


def test_a_path_that_passes_260_characters_once_installed_on_windows_is_a_warning():
    files = {f"core/{'folder/' * 24}a.h": ""}
    said(wheel(files | {"core/core.dll": core("win-x64")}, "win_amd64")).only("warning bad-archive", "260")
    assert said(wheel(files | {"core/libcore.so": core()}, "linux_x86_64")) == []


def with_an_absolute_link():
    tree = folder({"lib/libcore.so.1": core(), "lib/libuser.so": user("linux-x64", rpath="/build")})
    (tree / "lib/libz.so").symlink_to("/nowhere/libz.so.1")
    return tree


def test_an_absolute_link_is_a_finding_and_the_rest_is_examined():
    tree = with_an_absolute_link()
    assert said(tree).kinds == {"error bad-archive", "warning absolute-rpath"}
    said(tree, allow=("bad-archive:libz.so",)).only("warning absolute-rpath")
    inspected = pkg("inspect", tree, "--json")
    assert (len(inspected.json["binaries"]), inspected.rules("warning")) == (2, {"bad-archive"})


@pytest.mark.parametrize(
    "command",
    [["archive"], ["merge-jars", "--layout", "jna"], ["wheel"], ["nuget"]],
    ids=lambda command: command[0],
)
def test_a_packaging_command_reports_an_absolute_link_once_and_it_can_be_left_out(command):
    arguments = [*command, with_an_absolute_link(), "--name", "core", "--version", "1.0.0", "--json"]
    findings = pkg(*arguments, status=1).json["findings"]
    assert [(each["rule"], each["path"]) for each in findings if each["severity"] == "error"] == [
        ("bad-archive", "lib/libz.so")
    ]
    pkg(*arguments, "--exclude", "libz.so")
    pkg(*arguments, "--allow", "bad-archive:lib/libz.so")


def test_a_link_to_a_drop_elsewhere_is_not_lost_among_zipped_drops():
    write_zip("drops/linux-x64.zip", {"libcore.so": core()})
    Path("drops/win-x64.zip").symlink_to(write_zip("elsewhere.zip", {"core.dll": core("win-x64")}).resolve())
    refused = pkg("merge-jars", "drops", "--layout", "jna", "-o", "fat.jar", status=1)
    assert "the link win-x64.zip leads outside" in refused.stderr
