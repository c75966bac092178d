"""What `jar uf` ships with exit 0 is refused, by name, and nothing is written."""

import os
import shlex
from pathlib import Path

import pytest

from tests.support.cli import pkg
from tests.support.compiled import library
from tests.support.drops import MANIFEST, NATIVE
from tests.support.files import read_zip, write_tree, write_zip
from tests.support.jars import BASE, MERGED, manifest, natives, write_base, write_drops
from tests.support.tools import run

CORE = f"{NATIVE}/linux-x64/libonnxruntime.so"
POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"


def corrupt_drop():
    path = write_zip("drops/more.zip", {"ai/onnxruntime/data.txt": "sound" * 99}, method=0)
    path.write_bytes(path.read_bytes().replace(b"sound", b"found", 1))


def loose_library_in_the_wrong_folder():
    write_tree("drops/linux-arm64", {Path(path).name: each for path, each in natives("linux-x64").items()})


REFUSED = {
    "a-clash-names-both-inputs": (
        lambda: write_tree("drops/linux", {"ai/onnxruntime/Ort.class": "another"}),
        *("conflict", ["drops/linux", BASE]),
    ),
    "a-binary-in-the-wrong-folder": (
        lambda: write_tree("drops/linux", {CORE: library("onnxruntime", "linux-arm64")}),
        *("wrong-platform", [CORE, "linux-arm64"]),
    ),
    "a-loose-binary-in-the-wrong-folder": (loose_library_in_the_wrong_folder, "wrong-platform", ["linux-aarch64"]),
    "an-lfs-pointer": (lambda: write_tree("drops/linux", {CORE: POINTER}), "not-a-library", [CORE]),
    "a-loose-lfs-pointer": (lambda: write_tree("drops/more", {"libx.so": POINTER}), "not-a-library", ["libx.so"]),
    "an-empty-drop": (lambda: Path("drops/arm").mkdir(), "missing-platform", ["drops/arm"]),
    "an-empty-zip": (lambda: write_zip("drops/arm.zip", {}), "missing-platform", ["drops/arm.zip"]),
    "a-drop-of-empty-folders": (
        lambda: Path(f"drops/arm/{NATIVE}/linux-aarch64").mkdir(parents=True),
        *("missing-platform", ["drops/arm"]),
    ),
    "a-drop-with-only-its-test-library": (
        lambda: write_tree(
            "drops/java-osx-x64", {"libcustom_op_library.dylib": library("custom_op_library", "osx-x64")}
        ),
        *("missing-platform", ["osx-x64"]),
    ),
    "no-jni-library": (
        lambda: Path(f"drops/linux/{NATIVE}/linux-x64/libonnxruntime4j_jni.so").unlink(),
        *("missing-library", ["onnxruntime4j_jni"]),
    ),
    "a-corrupt-entry": (corrupt_drop, "bad-archive", ["more.zip", "data.txt"]),
    "a-jar-of-another-build": (
        lambda: write_zip("drops/arm.jar", natives("linux-arm64") | manifest(Implementation_Version="1.3.0")),
        *("version-mismatch", ["1.3.0", "1.4.0"]),
    ),
}


@pytest.mark.parametrize(("spoil", "rule", "words"), REFUSED.values(), ids=REFUSED)
def test_refused(spoil, rule, words):
    write_drops()
    spoil()
    refused = pkg("merge-jars", "drops/*", "--json", status=1)
    assert rule in refused.rules()
    assert [word for word in words if word not in refused.stderr] == []
    assert os.listdir() == ["drops"]


def test_an_empty_drop_among_a_folder_of_drops_is_found_by_its_name():
    write_drops()
    Path("drops/onnxruntime-java-osx-x86_64").mkdir()
    assert "osx-x64" in pkg("merge-jars", "drops", status=1).stderr


def test_a_required_platform_must_come():
    write_drops()
    refused = pkg("merge-jars", "drops/*", "--require", "Linux-x86_64, win64;linux-aarch64", "--json", status=1)
    assert refused.rules() == {"missing-platform"}
    assert "linux-arm64" in refused.stderr


def test_a_stated_platform_is_checked():
    write_drops()
    refused = pkg("merge-jars", BASE, "linux-arm64=drops/linux", "--json", status=1)
    assert "wrong-platform" in refused.rules()


def test_the_last_line_of_a_refusal_lets_placeholders_through():
    write_base()
    write_tree("drops/linux-x64", dict.fromkeys(natives("linux-x64"), b""))
    hint = pkg("merge-jars", "drops/*", status=1).stderr.splitlines()[-1]
    pkg("merge-jars", "drops/*", *shlex.split(hint[hint.index("--") :]))
    assert read_zip(MERGED)[CORE] == b""


def test_a_signed_base_is_refused_until_its_signature_may_go():
    write_drops()
    store = ["-keystore", "keys.p12", "-storepass", "only-a-test"]
    run("keytool", "-genkeypair", "-keyalg", "EC", "-alias", "old", "-dname", "CN=Test", *store)
    run("jarsigner", *store, BASE, "old")
    assert "--drop-signature" in pkg("merge-jars", "drops/*", status=1).stderr
    assert not Path("dist").exists()
    pkg("merge-jars", "drops/*", "--drop-signature")
    merged = read_zip(MERGED)
    assert [path for path in merged if path.startswith("META-INF")] == [MANIFEST]
    assert b"Digest" not in merged[MANIFEST]
    assert "jar is unsigned" in run("jarsigner", "-verify", MERGED).stdout


@pytest.mark.parametrize("out", ["drops/win", BASE])
def test_the_base_is_never_overwritten(out):
    write_drops()
    before = Path(BASE).read_bytes()
    assert "an input would be replaced" in pkg("merge-jars", BASE, "drops/linux", "-o", out, status=1).stderr
    assert (os.listdir("drops/win"), Path(BASE).read_bytes()) == ([Path(BASE).name], before)
