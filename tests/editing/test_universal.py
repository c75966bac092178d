"""Joining files, judged by `llvm-lipo`."""

import io
from pathlib import Path

import pytest

from packager.editing.edits import CannotEditError
from packager.editing.universal import write_universal
from tests.editing import macho_samples as samples
from tests.editing.macho_judges import lipo, thin_slices
from tests.support.compiled import library
from tests.support.files import as_bytes
from tests.support.static import object_file, static

KINDS = {
    "zig-library": lambda platform: library("core", platform),
    "lld-library": samples.linked_library,
    "lld-bundle": lambda platform: samples.linked(platform, "-bundle"),
    "lld-program": samples.linked_program,
    "object": object_file,
    "static-library": static,
    "apple-library": samples.onnxruntime,
}


def joined(x64, arm64):
    output = io.BytesIO()
    write_universal({"arm64": io.BytesIO(as_bytes(arm64)), "x64": io.BytesIO(as_bytes(x64))}, output)
    return output.getvalue()


@pytest.mark.parametrize("sample", KINDS.values(), ids=KINDS)
def test_the_bytes_are_those_of_llvm_lipo(sample):
    x64, arm64 = sample("osx-x64"), sample("osx-arm64")
    assert joined(x64, arm64) == lipo(x64, arm64)


def test_the_slices_of_a_published_file_give_that_file():
    published = samples.onnxruntime_universal()
    assert joined(*thin_slices(published)) == published


def test_slices_for_further_cpus_come_along():
    folder = "org/fusesource/jansi/internal/native/Mac"
    x86, x64, arm64 = (
        samples.from_maven("org.fusesource.jansi:jansi:2.4.1", f"{folder}/{arch}/libjansi.jnilib")
        for arch in ("x86", "x86_64", "arm64")
    )
    intel = lipo(x86, x64)
    assert joined(intel, arm64) == lipo(intel, arm64)


@pytest.mark.parametrize(
    ("other", "kind"),
    [("lld-bundle", "a bundle"), ("lld-program", "a program"), ("static-library", "a static library")],
)
def test_files_of_different_kinds_are_refused(other, kind):
    with pytest.raises(CannotEditError, match=f"one is {kind} and the other a library"):
        joined(KINDS[other]("osx-x64"), library("core", "osx-arm64"))


def test_a_file_too_large_for_the_header_is_refused():
    (path := Path("sparse")).write_bytes(library("core", "osx-x64").read_bytes())
    with path.open("r+b") as x64, library("core", "osx-arm64").open("rb") as arm64:
        x64.truncate(2**32 - 4096)
        with pytest.raises(CannotEditError, match="4 GiB"):
            write_universal({"x64": x64, "arm64": arm64}, io.BytesIO())
