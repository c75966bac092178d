"""Input past a limit, or of a kind that must not be packed, is refused by name within a cap on memory and CPU time."""

import gzip
import io
import os
import resource
import struct
import tarfile
import zipfile
from pathlib import Path

import pytest

from packager.core import limits
from tests.support.cli import pkg
from tests.support.files import write_tree, write_zip, zip_bytes
from tests.support.tools import run

_CENTRAL = b"PK\x01\x02"


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (400 * 2**20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
    resource.setrlimit(resource.RLIMIT_FSIZE, (64 * 2**20,) * 2)


def claiming(name, size, count=1):
    """A zip whose directory says that each entry unpacks to `size` bytes."""
    with zipfile.ZipFile("in.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(count):
            archive.writestr(f"{number}/{name}", bytes(100_000))
        for info in archive.infolist():
            info.file_size = size


def many_entries():
    data = zip_bytes({"a": ""})
    start, end = data.index(_CENTRAL), data.index(b"PK\x05\x06")
    directory = data[start:end] * (limits.ENTRIES + 1)
    closing = struct.pack("<4s4H2LH", b"PK\x05\x06", 0, 0, 0xFFFF, 0xFFFF, len(directory), start, 0)
    Path("in.zip").write_bytes(data[:start] + directory + closing)


def nested():
    content = zip_bytes({"a.txt": "a"})
    for _ in range(limits.NESTING + 1):
        content = zip_bytes({"inner.zip": content})
    Path("in.zip").write_bytes(content)


def overlapping():
    with zipfile.ZipFile("in.zip", "w") as archive:
        archive.writestr("a", "content")
        archive.writestr("b", "content")
        archive.getinfo("b").header_offset = 0


def encrypted():
    write_tree(".", {"secret.txt": "x"})
    run("zip", "-qm", "--password", "test", "in.zip", "secret.txt")


def tarball(name, **attributes):
    def make():
        info = tarfile.TarInfo(name)
        for attribute, value in attributes.items():
            setattr(info, attribute, value)
        Path("in.tar.gz").write_bytes(gzip.compress(info.tobuf(tarfile.PAX_FORMAT) + bytes(1024)))

    return make


def links(**targets):
    def make():
        write_tree("in", {"a.txt": "a"})
        for name, target in targets.items():
            Path("in", name).symlink_to(target)

    return make


def cut_short(name, whole):
    return lambda: Path(name).write_bytes(whole()[:-30])


def small_tarball():
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.add(__file__, "a.py")
    return buffer.getvalue()


def pipe():
    os.mkfifo(write_tree("in", {"a.txt": "a"}) / "pipe")


REFUSED = {
    "entries": (many_entries, "more than 500,000 entries"),
    "unpacked-size": (lambda: claiming("a", limits.UNPACKED_SIZE + 1), "past a limit"),
    "ratio": (lambda: claiming("a", 10**9, count=9), "more than 200 times its size"),
    "ratio-of-a-tarball": (tarball("a", size=9 * 10**9), "more than 200 times its size"),
    "larger-than-it-says": (lambda: claiming("a", 10), "larger than its archive says"),
    "nesting": (nested, "nested 4 deep"),
    "name-length": (lambda: write_zip("in.zip", {"a/" * 600 + "a": ""}), "past the limit of 1024 bytes"),
    "manifest-size": (lambda: claiming("META-INF/MANIFEST.MF", 10**9), "a metadata file may have 32.0 MB"),
    "pom-size": (lambda: claiming("x.pom", 10**8), "a metadata file may have 32.0 MB"),
    "all-metadata": (lambda: claiming("x.pom", 3 * 10**7, count=9), "all metadata files may have 256.0 MB"),
    "climbs-out": (lambda: write_zip("in.zip", {"a/../../b": ""}), "climbs out"),
    "climbs-out-with-backslashes": (lambda: write_zip("in.zip", {"..\\b": ""}), "climbs out"),
    "absolute": (tarball("/etc/b"), "absolute"),
    "absolute-on-windows": (lambda: write_zip("in.zip", {"C:\\b": ""}), "absolute"),
    "link-out-of-a-folder": (links(out="../elsewhere"), "leads outside"),
    "link-out-of-a-tarball": (tarball("a", type=tarfile.SYMTYPE, linkname="/elsewhere"), "leads outside"),
    "link-loop": (links(one="two", two="one"), "loop"),
    "pipe": (pipe, "device, pipe or socket"),
    "device": (tarball("null", type=tarfile.CHRTYPE), "device, pipe or socket"),
    "encrypted": (encrypted, "encrypted"),
    "overlapping": (overlapping, "overlaps"),
    "zip-cut-short": (cut_short("in.zip", lambda: zip_bytes({"a": "a"})), "cut short"),
    "tarball-cut-short": (cut_short("in.tar.gz", small_tarball), "cut short"),
}


@pytest.mark.parametrize(("make", "words"), REFUSED.values(), ids=REFUSED)
def test_refused(make, words):
    make()
    [name] = os.listdir()
    refused = pkg("archive", name, "--version", "1.0", "--jobs", "2", status=1, preexec_fn=capped).stderr
    assert words in refused
    assert name in refused
    assert os.listdir() == [name]
