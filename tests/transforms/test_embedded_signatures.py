"""Signatures inside binaries and packages, made and judged by the real programs."""

import hashlib
import json
import sys
from pathlib import Path

import pytest

from tests.support import real
from tests.support.certificate import PASSWORD, Certificate
from tests.support.cli import pkg
from tests.support.compiled import library
from tests.support.dotnet import dotnet
from tests.support.files import read_zip, write_tree, write_zip
from tests.support.output_folders import contents
from tests.support.tools import run

DLL, SO = "win32-x86-64/demo.dll", "linux-x86-64/libdemo.so"
JAR = Path("dist/demo-1.2.3.jar")
MERGE = ("merge-jars", "drops/*", "--layout", "jna", "--version", "1.2.3")


@pytest.fixture
def drops():
    """The DLL lies inside the base JAR."""
    base = {"META-INF/MANIFEST.MF": "Manifest-Version: 1.0\n", "Demo.class": "code", DLL: library("demo", "win-x64")}
    write_zip("drops/windows/demo-1.2.3.jar", base)
    write_tree("drops/linux", {SO: library("demo", "linux-x64")})


def unpacked(package, path):
    return write_tree("unpacked", {"it.dll": read_zip(package)[path]}) / "it.dll"


def hashes(sbom):
    """Of the package, and of each binary by its name."""
    document = json.loads(Path(sbom).read_text())
    components = {"package": document["metadata"]["component"]} | {
        each["name"]: each for each in document["components"]
    }
    return {name: each["hashes"][0]["content"] for name, each in components.items() if "hashes" in each}


def sha256(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def test_a_dll_is_signed_inside_the_base_jar_then_the_jar_then_all_files(drops, certificate, key):
    inputs = contents("drops/windows")
    signers = ("--sign-with", "jarsigner", "--sign-with", "osslsigncode")  # Their order is not the user's concern.
    made = pkg(*MERGE, *signers, "--sbom", "--debug", env=certificate.jarsigner | certificate.osslsigncode)
    pkg("sign", env=key.env)

    assert certificate.signed_dll(dll := unpacked(JAR, DLL))
    assert not certificate.signed_dll(library("demo", "win-x64"))
    assert certificate.signed_jar(JAR)
    assert read_zip(JAR)[SO] == library("demo", "linux-x64").read_bytes()
    assert pkg("check", JAR, "--strict", "--json").rules() == set()
    assert hashes(f"{JAR}.cdx.json").items() >= {"package": sha256(JAR), "demo.dll": sha256(dll)}.items()
    pkg("verify", "--key", key.public)
    assert contents("drops/windows") == inputs
    assert "running jarsigner" in made.stderr
    assert PASSWORD not in made.stdout + made.stderr


def test_a_dll_is_signed_inside_a_wheel_whose_record_is_true(certificate):
    write_tree("windows", {"demo.dll": library("demo", "win-x64")})
    signed = ("--sign-with", "osslsigncode", "--sbom")
    pkg("wheel", "windows", "--name", "demo", "--version", "1.2.3", *signed, env=certificate.osslsigncode)

    (wheel,) = Path("dist").glob("*.whl")
    run(sys.executable, "-m", "wheel", "unpack", wheel, "--dest", "unpacked")
    (dll,) = Path("unpacked").rglob("demo.dll")
    assert certificate.signed_dll(dll)
    assert hashes(next(Path("unpacked").rglob("*.cdx.json"))) == {"demo.dll": sha256(dll)}
    assert pkg("check", wheel, "--strict", "--json").rules() == set()


def test_the_dlls_of_a_finished_wheel_are_signed_anew(certificate):
    signed = ("--sign-with", "osslsigncode")
    result = pkg(
        "wheel", real.onnxruntime_wheel("win-x64"), "--version", "1.23.2", *signed, env=certificate.osslsigncode
    )

    (wheel,) = Path("dist").glob("*.whl")
    run(sys.executable, "-m", "wheel", "unpack", wheel, "--dest", "unpacked")
    binaries = [path for path in Path("unpacked").rglob("*") if path.suffix in (".dll", ".pyd")]
    assert [certificate.signed_dll(path) for path in binaries] == [True] * 3
    assert "onnxruntime.dll was signed already" in result.stderr
    assert pkg("check", wheel, "--json").rules() == set()


def test_pkg_sign_signs_a_jar_once_and_brings_its_records_in_line(drops, certificate, key):
    pkg(*MERGE, "--sbom")
    assert not certificate.signed_jar(JAR)
    pkg("sign", "--with", "jarsigner", env=key.env | certificate.jarsigner)

    assert certificate.signed_jar(JAR)
    assert hashes(f"{JAR}.cdx.json")["package"] == sha256(JAR)
    pkg("verify", "--key", key.public)
    assert pkg("sign", "--with", "jarsigner", "--json", env=key.env | certificate.jarsigner).json["written"] == []


def test_dotnet_accepts_a_signed_nupkg(certificate):
    write_tree("windows", {"demo.dll": library("demo", "win-x64")})
    pkg("nuget", "windows", "--name", "Demo", "--version", "1.2.3")
    signed = pkg("sign", "--with", "nuget", "--debug", env=certificate.nuget)

    package = Path("dist/Demo.1.2.3.nupkg").resolve()
    trust = ["--certificate-fingerprint", certificate.fingerprint, "--configfile", certificate.nuget_config]
    assert "Signature type: Author" in dotnet("nuget", "verify", package, *trust, folder=".").stdout
    assert pkg("check", package, "--json").rules() == set()
    pkg("verify")
    assert "--certificate-password ***" in signed.stderr
    assert PASSWORD not in signed.stdout + signed.stderr


def test_the_config_asks_for_both_stages(drops, certificate, key):
    Path("pkg.toml").write_text(CONFIG)
    pkg("build", "--version", "1.2.3", env=key.env | certificate.osslsigncode)
    assert certificate.signed_dll(unpacked(JAR, DLL))
    pkg("verify", "--key", key.public)


CONFIG = """
format = 1

[[output]]
kind = "jar"
inputs = ["drops/*"]
layout = "jna"
sign-with = ["osslsigncode"]

[sign]
"""


def test_a_signature_that_does_not_verify_leaves_the_earlier_build_intact(drops, certificate):
    pkg(*MERGE)
    before = contents("dist")
    stranger = Certificate.make(write_tree("stranger", {}), "a stranger")
    distrust = certificate.osslsigncode | {"OSSLSIGNCODE_CA_FILE": stranger.pem}
    said = pkg(*MERGE, "--sign-with", "osslsigncode", env=distrust, status=1).stderr
    assert "the signature that osslsigncode made of demo.dll does not verify" in said
    assert contents("dist") == before


def test_a_wrong_password_is_shown_in_the_signers_words_and_changes_nothing(drops, certificate, key):
    pkg(*MERGE)
    before = contents("dist")
    wrong = key.env | certificate.jarsigner | {"JARSIGNER_PASSWORD": "not-the-password"}
    said = pkg("sign", "--with", "jarsigner", "--debug", env=wrong, status=1).stderr
    assert "jarsigner could not sign demo-1.2.3.jar" in said
    assert "password was incorrect" in said
    assert "not-the-password" not in said
    assert contents("dist") == before


def test_a_password_as_windows_saves_it_works_like_a_clean_one(drops, certificate):
    padded = {name: f"\ufeff{value} \r\n" for name, value in certificate.osslsigncode.items()}
    pkg(*MERGE, "--sign-with", "osslsigncode", env=padded)
    assert certificate.signed_dll(unpacked(JAR, DLL))


def test_a_signer_with_nothing_to_sign_says_so(certificate):
    write_tree("linux", {"libdemo.so": library("demo", "linux-x64")})
    result = pkg("archive", "linux", "--version", "1.2.3", "--sign-with", "osslsigncode", env=certificate.osslsigncode)
    assert "warning: osslsigncode found nothing to sign" in result.stderr


@pytest.mark.parametrize("option", [("--python-source", "src"), ("--add", "src/demo")], ids=lambda option: option[0])
def test_a_library_among_the_python_sources_ships_signed(certificate, option):
    write_tree("src/demo", {"__init__.py": "", "helper.dll": library("helper", "win-x64")})
    inputs = write_tree("win-x64", {"demo.dll": library("demo", "win-x64")})
    pkg("wheel", inputs, *option, "--sign-with", "osslsigncode", "--version", "1.2.3", env=certificate.osslsigncode)
    (wheel,) = Path("dist").glob("*.whl")
    assert all(certificate.signed_dll(unpacked(wheel, path)) for path in ("demo/helper.dll", "demo/lib/demo.dll"))
    pkg("check", wheel)


def test_what_a_signer_has_made_of_a_binary_is_checked_before_it_ships():
    core = library("core", "linux-x64")
    write_tree(
        ".", {"other.so": library("demo", "linux-x64", imports=[core]), "in/libdemo.so": library("demo", "linux-x64")}
    )
    swapping = f'sign = ["cp", "{Path("other.so").absolute()}", "{{file}}"]\nverify = ["test", "-s", "{{file}}"]'
    Path("swap.toml").write_text(f'format = 1\nstage = "binary"\n{swapping}')
    refused = pkg("archive", "in", "--sign-with", "swap.toml", "--version", "1.2.3", "--json", status=1)
    assert (refused.rules(), Path("dist").exists()) == ({"unmet-dependency"}, False)
