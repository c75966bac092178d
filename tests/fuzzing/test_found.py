"""What `fuzz.py` has found, each reduced to its cause."""

import tarfile
from pathlib import Path

import pytest

from packager.core.errors import PkgError
from packager.ecosystems.java.metadata.manifest import JarManifest
from packager.ecosystems.java.metadata.pom import read_coordinates, with_coordinates
from packager.model.blob import Blob
from tests.support.cli import pkg


def test_a_second_name_in_a_manifest_section_does_not_rename_it():
    manifest = b"Manifest-Version: 1.0\r\n\r\nName: a/\r\nSealed: true\r\nName: b/\r\n\r\n"
    assert JarManifest.parse(Blob.of(manifest)).encode() == manifest


def pom(elements):
    return Blob.of(f"<project><parent><groupId>g</groupId><version>1</version></parent>{elements}</project>".encode())


def test_an_empty_artifact_id_is_none():
    with pytest.raises(PkgError, match="lacks a groupId, an artifactId or a version"):
        read_coordinates(pom("<artifactId/>"))


@pytest.mark.parametrize("elements", ["<artifactId/><name/>", "<artifactId>a</artifactId><version/>"])
def test_a_pom_that_an_edit_would_miss_is_refused_and_not_left_with_its_old_name(elements):
    with pytest.raises(PkgError, match="renamed"):
        with_coordinates(pom(elements), "renamed", "2.0")


def tar_header(kind, size=0, edits=()):
    info = tarfile.TarInfo("a")
    info.type, info.size = kind, size
    header = bytearray(info.tobuf(tarfile.GNU_FORMAT))
    for offset, value in edits:
        header[offset] = value
    header[148:156] = b"%06o\0 " % tarfile.calc_chksums(header)[0]
    return bytes(header)


def pax(records):
    return tar_header(tarfile.XHDTYPE, len(records)) + records.ljust(512, b"\0") + tar_header(tarfile.REGTYPE)


GARBLED_TARS = {
    "a-record-longer-than-any-index": pax(b"9" * 30 + b" path=a\n"),
    "a-sparse-map-that-is-cut-off": tar_header(tarfile.GNUTYPE_SPARSE, edits=[(482, 1)]),
    "a-sparse-map-of-words": pax(b"24 GNU.sparse.map=a,b,c\n"),
}


@pytest.mark.parametrize("content", GARBLED_TARS.values(), ids=GARBLED_TARS)
def test_a_header_that_trips_tarfile_up_is_damage(content):
    Path("in.tar").write_bytes(content)
    assert "cut short or garbled" in pkg("archive", "in.tar", "-o", "x.zip", status=1).stderr
