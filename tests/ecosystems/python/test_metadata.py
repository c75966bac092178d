"""bad-metadata, for wheels."""

import pytest

from tests.support.files import write_zip
from tests.support.packages import core, said, wheel, wheel_files

INFO = "core-1.0.dist-info"
ANY = "core-1.0-py3-none-any.whl"


def pure_wheel(name=ANY, changed=None, without=()):
    files = wheel_files({"core.py": "x = 1\n"}, "any") | (changed or {})
    return write_zip(name, {path: content for path, content in files.items() if path not in without})


def with_record(edit):
    return pure_wheel(changed={f"{INFO}/RECORD": edit(wheel_files({"core.py": "x = 1\n"}, "any")[f"{INFO}/RECORD"])})


BAD = {
    "a-wheel-renamed-and-not-retagged": (lambda: pure_wheel("core-1.0-py3-none-win32.whl"), "renamed, not retagged"),
    "a-wheel-renamed-to-another-version": (lambda: pure_wheel("core-1.1-py3-none-any.whl"), "says `core 1.0`"),
    "a-version-that-is-none": (lambda: pure_wheel("core-3.1.1.-py3-none-any.whl"), "pip refuses this name"),
    "a-wheel-named-like-any-zip": (lambda: pure_wheel("core.whl"), "pip refuses this name"),
    "a-file-changed-after-its-record": (lambda: pure_wheel(changed={"core.py": "x = 2\n"}), "wrong digest or size"),
    "a-file-added": (lambda: pure_wheel(changed={"more.py": ""}), "does not list more.py"),
    "a-file-removed": (lambda: pure_wheel(without=["core.py"]), "lists the absent core.py"),
    "no-record": (lambda: pure_wheel(without=[f"{INFO}/RECORD"]), "RECORD: is missing"),
    "two-dist-infos": (lambda: pure_wheel(changed={"b-1.dist-info/METADATA": ""}), "needs one .dist-info"),
    "a-macos-tag-that-installs-nowhere": (lambda: wheel({}, "macosx_13_3_arm64"), "unless its minor is 0"),
    "a-module-for-another-python": (
        lambda: wheel({"c.cpython-311-x86_64-linux-gnu.so": core()}, "linux_x86_64", "cp312-cp312"),
        "is for cp311",
    ),
}
GOOD = {
    "a-wheel": pure_wheel,
    "a-name-and-version-spelled-otherwise": lambda: pure_wheel("Core-1.0.0-1-py3-none-any.whl"),
    "a-record-from-windows": lambda: with_record(lambda text: text.replace("\n", "\r\r\n")),
    "a-record-that-lists-folders": lambda: with_record(lambda text: f"{INFO}/,,\n{text}"),
    "a-vendored-dist-info": lambda: wheel({"core/_vendor/b-1.dist-info/METADATA": "Name: b\n"}, "any"),
    "a-module-for-its-python": lambda: wheel(
        {"c.cpython-311-x86_64-linux-gnu.so": core()}, "linux_x86_64", "cp311-cp311"
    ),
}


@pytest.mark.parametrize("case", BAD)
def test_metadata_that_is_invalid_or_disagrees_is_an_error(case):
    make, fragment = BAD[case]
    said(make()).only("error bad-metadata", fragment)


@pytest.mark.parametrize("case", GOOD)
def test_metadata_that_its_consumers_take_passes(case):
    assert said(GOOD[case]()) == []
