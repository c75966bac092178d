"""What `fuzz.py` has found, each reduced to its cause."""

import pytest

from packager.archives.blob import Blob
from packager.archives.jar_manifest import JarManifest
from packager.archives.pom import read_coordinates, with_coordinates
from packager.core.errors import PkgError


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
