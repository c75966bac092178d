"""What `pkg promote` refuses or warns of, and that a refusal leaves no output."""

import json
import sys
from pathlib import Path

import pytest

from tests.steps.promoting.builds import TIME, described, promote, record
from tests.support.cli import pkg
from tests.support.dotnet import dotnet
from tests.support.ecosystems import drop
from tests.support.files import read_zip, write_zip
from tests.support.jars import manifest, natives
from tests.support.output_folders import contents

JAR = ("merge-jars", "drops/*", "--layout", "jna", "--name", "engine", *TIME)
CHANGE_A_LIBRARY = """
import sys, zipfile
with zipfile.ZipFile(sys.argv[1]) as jar:
    files = [(name, jar.read(name)) for name in jar.namelist()]
with zipfile.ZipFile(sys.argv[1], "w") as jar:
    for name, content in files:
        jar.writestr(name, content + b"x\\n" * name.endswith(".so"))
"""


@pytest.fixture(autouse=True)
def _drop(repository):
    drop("linux-x64")


@pytest.mark.parametrize(
    "version",
    ["", "latest", "1.2.0.dev202612250800", "1.2.0-alpha0.202612250800", "v1.2.0-261225-0800", "v1.2.0-3-g9001c69"],
)
def test_a_version_that_no_release_can_have_is_refused(version):
    pkg(*JAR, "-o", "nightly")
    assert "give the release's own version" in promote("nightly", version=version, status=2).stderr


@pytest.mark.windows
def test_the_nightlys_own_folder_is_not_written_to(repository):
    pkg(*JAR, "--version", "1.18.0", "--nightly")
    before = contents("dist")
    assert "-o final" in promote("./dist/", "--clean", status=2).stderr
    promote("dist", "-o", "final", "--commit", repository.head)
    assert contents("dist") == before
    assert list(described("final")) == ["engine-1.18.0.jar"]


def test_another_build_is_never_mixed_in():
    pkg(*JAR, "-o", "nightly")
    pkg("archive", "drops/*")
    for version in ("v1.18.0", "v1.19.0"):
        before = contents("dist")
        assert "--clean" in promote("nightly", version=version, status=1).stderr
        assert contents("dist") == before
        promote("nightly", "--clean", version=version)
        assert contents("dist").keys() == {f"engine-{version[1:]}.jar", "release.json", "SHA256SUMS"}
    pkg("release", "--from", "nightly", "--prerelease", "--to", "dir:site")
    pkg("download", "dir:site@newest", "-o", "download")
    assert "published release" in promote("nightly", "-o", "download", "--clean", status=1).stderr


def test_a_changed_file_an_unknown_kind_and_another_commit_are_refused():
    pkg(*JAR, "-o", "nightly")
    assert "was built from" in promote("nightly", "--commit", "c" * 40, status=1).stderr
    assert "neither a release nor a folder" in promote("absent", status=1).stderr
    assert "neither release.json nor SHA256SUMS" in promote("drops", status=1).stderr
    manifest_file = Path("nightly/release.json")
    manifest_file.write_text(manifest_file.read_text().replace('"kind": "jar"', '"kind": "gem"'))
    assert "of the kind `gem`" in promote("nightly", status=1).stderr
    next(Path("nightly").glob("*.jar")).write_bytes(b"other")
    assert "has changed" in promote("nightly", status=1).stderr
    assert not Path("dist").exists()


def test_a_dirty_nightly_and_a_lower_version_get_warnings(repository):
    repository.git("add", "drops")
    pkg(*JAR, "-o", "nightly")
    said = promote("nightly", version="1.16.0").stderr
    assert "uncommitted changes" in said
    assert "1.16.0 is a lower version than 1.17.0" in said
    assert "has a tag already" in promote("nightly", "--clean", version="1.17.0").stderr
    pkg(*JAR, "--version", "2.0.0", "--nightly", "-o", "next")
    assert "warning" not in promote("next", "--clean", version="2.0.0-rc1").stderr


def test_an_error_that_the_nightly_was_allowed_does_not_block():
    write_zip("engine-1.0.jar", natives("linux-x64") | manifest(Comment="x" * 600))
    assert pkg("merge-jars", "engine-1.0.jar", "--json", status=1).rules() == {"bad-metadata"}
    pkg("merge-jars", "engine-1.0.jar", "--allow", "bad-metadata", "-o", "nightly")
    promote("nightly")
    first = contents("dist")
    promote("nightly")
    assert contents("dist") == first


@pytest.mark.parametrize(
    ("program", "refusal"),
    [
        (CHANGE_A_LIBRARY, "would not have the tested bytes"),
        (CHANGE_A_LIBRARY.replace('".so"', '".MF"'), "would have errors that the nightly does not"),
    ],
    ids=["binary", "metadata"],
)
def test_a_signer_that_changes_a_binary_or_breaks_the_metadata_is_caught(program, refusal):
    pkg(*JAR, "-o", "nightly")
    sign, verify = [sys.executable, "-c", program, "{file}"], [sys.executable, "-c", "", "{file}"]
    profile = f'format = 1\nstage = "package"\nsign = {json.dumps(sign)}\nverify = {json.dumps(verify)}'
    Path("signer.toml").write_text(profile)
    assert refusal in promote("nightly", "--sign-with", "signer.toml", status=1).stderr
    assert not Path("dist").exists()


def test_signed_packages_are_signed_again_or_refused(certificate):
    environment, signers = (
        certificate.jarsigner | certificate.nuget,
        ("--sign-with", "jarsigner", "--sign-with", "nuget"),
    )
    pkg(*JAR, "--sbom", *signers[:2], "-o", "nightly", env=environment)
    pkg("nuget", "drops/*", "--name", "Engine", *signers[2:], "-o", "nightly", env=environment)
    assert " ".join(signers) in promote("nightly", status=1).stderr
    assert "signs binaries" in promote("nightly", "--sign-with", "osslsigncode", status=2).stderr

    promote("nightly", *signers, env=environment)
    assert certificate.signed_jar("dist/engine-1.18.0.jar")
    dotnet("nuget", "verify", "Engine.1.18.0.nupkg", "--configfile", certificate.nuget_config, folder="dist")
    [jar] = [each for each in record("dist")["artifacts"] if each["kind"] == "jar"]
    assert jar["sha256"] in Path("dist/engine-1.18.0.jar.cdx.json").read_text()

    assert "signature is dropped" in promote("nightly", "--drop-signature", "-o", "unsigned").stderr
    pkg(*JAR, "--version", "v1.18.0", "-o", "direct")
    assert read_zip("unsigned/engine-1.18.0.jar") == read_zip("direct/engine-1.18.0.jar")
    assert ".signature.p7s" not in read_zip("unsigned/Engine.1.18.0.nupkg")
