"""`pkg download --extract`."""

import io
import os
import tarfile
from pathlib import Path

import pytest

from tests.publish.builds import LATER, packaged, publish
from tests.publish.stores import InFolder
from tests.steps.published.releases import download, refusal
from tests.support.cli import pkg
from tests.support.ecosystems import chain, python
from tests.support.files import write_tree, zip_bytes


def tarball(*entries):
    """Each entry is a name with a file's bytes, or with the text of a link's target."""
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, value in entries:
            info = tarfile.TarInfo(name)
            if isinstance(value, str):
                info.type, info.linkname = tarfile.SYMTYPE, value
            else:
                info.size, info.mode = len(value), 0o4755 if name.endswith(".sh") else 0o644
            archive.addfile(info, None if isinstance(value, str) else io.BytesIO(value))
    return content.getvalue()


def unpacked(folder="got"):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).glob("*/**/*") if not path.is_dir())


def test_a_library_loads_through_its_links_from_the_unpacked_tarball():
    pkg("archive", chain("links"), "--version", "1.0", "--file", "x.tar.gz", "--root", "x")
    pkg("release", "--to", "dir:site")
    (folder,) = pkg("download", "dir:site@latest", "-o", "got", "--extract", "--json").json["extracted"]
    assert (folder, Path(folder, "libx.so").is_symlink()) == ("got/x", True)
    assert python("import ctypes; print(ctypes.CDLL('got/x/libx.so').x_value())") == "7"


@pytest.mark.windows
def test_each_archive_gets_a_folder_of_its_name_and_packages_stay_packed():
    files = {
        "a.zip": zip_bytes({"a/one": "1"}),
        "b.zip": zip_bytes({"engine/two": "2"}),
        "c.zip": zip_bytes({"inner.zip": zip_bytes({"three": "3"})}),
        "d.tgz": tarball(("four", b"4"), ("link", "four")),
        "e.jar": zip_bytes({"five": "5"}),
    }
    publish(packaged(files), to=InFolder.to)
    pkg("download", "dir:site@newest", "-o", "got", "--extract")
    assert unpacked() == ["a/one", "b/engine/two", "c/inner.zip", "d/four", "d/link"]
    assert Path("got/d/link").read_text() == "4"


def test_programs_stay_executable_and_get_no_other_rights():
    publish(packaged({"a.tgz": tarball(("run.sh", b"true"), ("data", b""))}), to=InFolder.to)
    download(InFolder, extract=True)
    assert [os.access(f"got/a/{name}", os.X_OK) for name in ("run.sh", "data")] == [True, False]
    assert not Path("got/a/run.sh").stat().st_mode & 0o7000


@pytest.mark.parametrize(
    "entries",
    [
        [("../../outside", b"x")],
        [("/outside", b"x")],
        [("link", "../..")],
        [("link", "/etc")],
        [("link", "."), ("link/file", b"x")],
        [("sub/file", b"x"), ("link", "sub"), ("link/up", "../../..")],
        [("twice", b"x"), ("twice", b"y")],
        [("twice", b"x"), ("twice", "elsewhere")],
        [("file", b"x"), ("file/below", b"y")],
    ],
)
def test_an_archive_that_could_write_elsewhere_is_refused_and_leaves_nothing(entries):
    publish(packaged({"a.tgz": tarball(("fine", b"x"), *entries)}), to=InFolder.to)
    assert "a.tgz" in refusal(InFolder, extract=True)
    assert sorted(path.name for path in Path("got").iterdir()) == [".pkg-release.json", "SHA256SUMS", "a.tgz"]
    assert not list(Path().rglob("outside"))


def test_a_link_keeps_the_top_folder_that_it_passes_through():
    publish(packaged({"a.tgz": tarball(("a/file", b"x"), ("a/link", "../a/file"))}), to=InFolder.to)
    download(InFolder, extract=True)
    assert Path("got/a/a/link").read_bytes() == b"x"


def test_only_a_folder_that_pkg_has_unpacked_is_replaced():
    publish(packaged({"a.zip": zip_bytes({"old": ""})}), to=InFolder.to)
    download(InFolder, extract=True)
    publish(packaged({"a.zip": zip_bytes({"new": ""})}, "later", LATER), to=InFolder.to)
    download(InFolder, extract=True)
    assert unpacked() == ["a/new"]
    write_tree("mine", {"a/work": "mine"})
    assert "which exists" in refusal(InFolder, extract=True, out="mine")
    assert unpacked("mine") == ["a/work"]


def test_two_archives_for_one_folder_are_refused_with_a_hint_that_works():
    publish(packaged({"a.zip": zip_bytes({"x": ""}), "a.tgz": tarball(("y", b""))}), to=InFolder.to)
    assert "--include a.tgz" in refusal(InFolder, extract=True)
    download(InFolder, extract=True, include=["a.tgz"])
    assert unpacked() == ["a/y"]
