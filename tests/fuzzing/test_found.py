"""What `fuzz.py` has found, each reduced to its cause."""

from packager.archives.blob import Blob
from packager.archives.jar_manifest import JarManifest


def test_a_second_name_in_a_manifest_section_does_not_rename_it():
    manifest = b"Manifest-Version: 1.0\r\n\r\nName: a/\r\nSealed: true\r\nName: b/\r\n\r\n"
    assert JarManifest.parse(Blob.of(manifest)).encode() == manifest
