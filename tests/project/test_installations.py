"""Every command and every direct dependency at work: on the newest Python, at the lowest versions, and on Windows."""

import base64
import json
import os
import subprocess
import time
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from packager.cli.main import COMMANDS
from packager.destinations.site.s3.parts import PART_SIZE
from tests.destinations.conftest import tls  # noqa: F401
from tests.destinations.samples import COMMIT, file, publish, tag, wheel
from tests.support import cli, installations
from tests.support.azurite import azurite
from tests.support.cli import pkg
from tests.support.compiled import library
from tests.support.ecosystems import drop, finished_wheel, made, make
from tests.support.files import read_zip, write_tree
from tests.support.github import UPLOAD, GitHub
from tests.support.github_repository import Refusal
from tests.support.jars import write_drops
from tests.support.minio import minio
from tests.support.pypi_server import pypi_server
from tests.support.tools import run
from tests.support.windows import pkg_on_windows
from tests.support.wine import windows_path

PYTHONS = {"newest": installations.on_newest_python, "lowest": installations.with_lowest_versions}
EXTRAS = [line for name in installations.EXTRAS for line in installations.PROJECT["optional-dependencies"][name]]
DECLARED = [
    each
    for each in map(Requirement, [*installations.PROJECT["dependencies"], *EXTRAS])
    if not each.marker or each.marker.evaluate()
]
IMPORT_NAMES = {
    "azure-identity": "azure.identity",
    "azure-storage-blob": "azure.storage.blob",
    "cyclonedx-python-lib": "cyclonedx",
    "pyelftools": "elftools",
    "PyGithub": "github",
    "zlib-ng": "zlib_ng",
}
# Each Python that starts with this as its `sitecustomize` lists what it has imported, and lets `pkg` raise no warning.
WATCHER = """
import atexit, os, sys, warnings
warnings.filterwarnings("error", category=DeprecationWarning, module=r"packager\\b")

@atexit.register
def list_modules():
    with open(f"{os.path.dirname(__file__)}/{os.urandom(8).hex()}.txt", "w") as file:
        file.write(" ".join(sys.modules))
"""
BACKEND = """
import shutil
def build_wheel(folder, config_settings=None, metadata_directory=None):
    shutil.copy("ready/engine-0.1-py3-none-any.whl", folder)
    return "engine-0.1-py3-none-any.whl"
"""
PLATFORMS = ["linux-x64", "osx-arm64", "win-x64"]

_claimed = set()


def uses(*dependencies, windows=True):
    """Run the test in each installation, and fail it unless `pkg` imported these."""
    _claimed.update(dependencies)
    names = [*PYTHONS, *[pytest.param("windows", marks=pytest.mark.wine)] * windows]
    return lambda test: pytest.mark.parametrize("dependencies", [dependencies], ids=[pytest.HIDDEN_PARAM])(
        pytest.mark.parametrize("installation", names, indirect=True)(test)
    )


@pytest.fixture
def installation(request, dependencies, monkeypatch, tmp_path_factory):
    """Where `pkg` runs. On this system, that Python's path."""
    watcher = write_tree(tmp_path_factory.mktemp("watcher"), {"sitecustomize.py": WATCHER})
    python = PYTHONS[request.param]() if request.param in PYTHONS else None
    monkeypatch.setenv("PYTHONPATH", str(watcher) if python else windows_path(watcher))
    if python:
        monkeypatch.setattr(cli, "PKG", [python, "-m", "packager"])
        yield python
    else:
        with pkg_on_windows():
            yield None
    lists = (path.read_text().split() for path in watcher.glob("*.txt"))
    # The tests' own servers are Python too.
    imported = {name for names in lists if "pypiserver" not in names for name in names}
    assert {IMPORT_NAMES.get(name, name) for name in dependencies} - imported == set()


def test_each_direct_dependency_has_a_test_here():
    assert _claimed == {each.name for each in DECLARED}


def test_each_command_is_run_here():
    source = Path(__file__).read_text("utf-8")
    assert [name for name in COMMANDS if f'pkg("{name}"' not in source and f'make("{name}"' not in source] == []


def test_the_lowest_installation_has_the_lower_bounds():
    listed = run("uv", "pip", "list", "--format", "json", "--python", installations.with_lowest_versions()).stdout
    installed = {each["name"]: Version(each["version"]) for each in json.loads(listed)}
    bounds = {each.name.lower(): bound for each in DECLARED for bound in each.specifier if bound.operator == ">="}
    assert len(bounds) == len(DECLARED)
    assert {name: installed[name] for name in bounds} == {name: Version(each.version) for name, each in bounds.items()}


def test_the_newest_installation_has_python_3_15():
    assert run(installations.on_newest_python(), "--version").stdout.startswith("Python 3.15.")


@uses("click", "msgspec", "macholib", "pefile", "pyelftools", "packaging", "deflate", "zlib-ng", "cyclonedx-python-lib")
def test_each_format_is_made_and_examined(installation):
    write_drops()
    [jar] = made(make("merge-jars", "drops/*", "--out", "java"))
    inputs = [drop(platform) for platform in PLATFORMS]
    assert len(made(make("wheel", *inputs, "--name", "engine"))) == 3
    [nupkg] = made(make("nuget", *inputs, "--name", "Engine"))
    assert "runtimes/win-x64/native/engine.dll" in read_zip(nupkg)
    assert len(made(make("npm", *inputs, "--name", "engine"))) == 4
    [aar] = made(make("aar", drop("android-arm64"), "--name", "engine"))
    assert "jni/arm64-v8a/libengine.so" in read_zip(aar)
    make("archive", *inputs, "--merge", "--name", "engine", "--format", "tar.gz", "--sbom")
    [sbom] = Path("dist").glob("*.cdx.json")
    assert "libengine.dylib" in sbom.read_text()

    assert pkg("check", "dist", jar, "--json").rules() == set()
    assert pkg("check", jar, "--require", "win-arm64", "--json", status=1).rules() == {"missing-platform"}
    shown = pkg("inspect", jar).stdout
    assert [platform for platform in PLATFORMS if platform in shown] == PLATFORMS
    content = library("engine", "linux-x64").read_bytes()
    Path("libalpha.so").write_bytes(content[:18] + (41).to_bytes(2, "little") + content[20:])
    assert "linux-alpha" in pkg("inspect", "libalpha.so").stdout  # pyelftools knows the names of rare machines.
    poorer = library("engine", "linux-x64", source="EXPORT int other(void) { return 1; }")
    assert "engine_value" in pkg("diff", library("engine", "linux-x64"), poorer, status=1).stdout


@uses()
def test_a_config_is_written_and_built(installation):
    drop("linux-x64")
    pkg("init", "drops/*")
    assert [path.exists() for path in made(make("build"))] == [True]
    assert pkg("version", "--from", "dist").stdout == "1.2.3\n"
    assert "output" in json.loads(pkg("schema").stdout)["properties"]
    assert "onnxruntime" in pkg("layouts").stdout


@uses("py7zr", "zstandard")
def test_a_7z_becomes_a_zstd_tarball(installation):
    run("7z", "a", Path("engine.7z").absolute(), "lib", cwd=drop("linux-x64"))
    [tarball] = made(make("archive", "engine.7z", "--format", "tar.zst", "--root", "top"))
    run("tar", "--zstd", "-xf", tarball)
    assert Path("top/lib/libengine.so").read_bytes() == library("engine", "linux-x64").read_bytes()
    assert "libengine.so" in pkg("inspect", tarball).stdout


@uses("abi3info")
def test_the_stable_abi_is_looked_up(installation):
    source = "int PyObject_GetBuffer(void);\nEXPORT int PyInit__core(void) { return PyObject_GetBuffer(); }"
    module = {"engine/_core.abi3.so": library("_core", "linux-x64", source=source)}
    result = pkg("check", finished_wheel("cp38-abi3-manylinux_2_28_x86_64", module), "--json", status=None)
    [finding] = [each for each in result.json["findings"] if each["rule"] == "python-abi"]
    assert "3.11" in json.dumps(finding)


@uses("build")
def test_a_wheel_is_built_from_source(installation):
    project = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    write_tree("project", {"pyproject.toml": project, "backend.py": BACKEND})
    finished_wheel("py3-none-any", {}, "project/ready")
    assert [path.name for path in made(make("wheel", "project"))] == ["engine-1.2.3-py3-none-any.whl"]


@uses("pip")
def test_a_wheel_is_installed_and_loaded(installation):
    make("wheel", drop() if installation else drop("win-x64"), "--name", "engine")
    assert [each["result"] for each in pkg("test", "--json").json["packages"]] == ["passed"]


@uses("pysequoia")
def test_files_are_signed_and_verified(installation, keyring, key):
    [archive] = made(make("archive", drop("linux-x64")))
    pkg("sign", env=key.env)
    assert keyring.signer_of(archive) == key.fingerprint
    pkg("verify", "--key", key.public)


@uses("PyGithub", "requests", "urllib3", "tenacity")
def test_a_release_on_github_survives_a_fault_and_is_pruned(installation):
    with GitHub() as github:
        faults = [Refusal(502, "Bad Gateway").answer]
        github.interfere = lambda request, act: faults.pop() if faults and request.operation == UPLOAD else act()
        for day in (1, 2):
            stamp = ["--version", "1.0", "--time", f"2026-12-0{day}T08:00Z", "--commit", COMMIT]
            pkg("release", file("a.zip"), "--prerelease", "--retry-delay", 0, *stamp, env=github.environment)
        pkg("verify", "--to", "github", "--tag", tag(2), env=github.environment)
        pkg("prune", "--keep", 1, env=github.environment)
        [release] = github.repository.releases
        assert (faults, release.read("a.zip")) == ([], b"content")


@uses("requests")
def test_a_nightly_is_downloaded_and_promoted(installation):
    for command in ("archive", "wheel", "nuget"):
        make(command, drop("linux-x64"), "--name", "engine", "--nightly", "--out", "nightly")
    with GitHub() as github:
        pkg("release", "--from", "nightly", "--prerelease", "--commit", COMMIT, env=github.environment)
        pkg("download", "github@newest", "--out", "got", "--extract", env=github.environment)
        assert list(Path("got").rglob("libengine.so"))
        promoted = pkg("promote", "github@newest", "--version", "1.2.3", "--json", env=github.environment)
    assert (len(made(promoted)), promoted.json["binaries"]) == (3, 3)


@uses("twine")
def test_a_wheel_is_uploaded_to_an_index(installation, tmp_path):
    built = wheel()
    with pypi_server(tmp_path / "index") as origin:
        publish(built, "--to", f"pypi:{origin}", env={"TWINE_PASSWORD": "not-a-token", "TWINE_REPOSITORY_URL": origin})
    assert Path("index", built.name).read_bytes() == built.read_bytes()


@uses("azure-storage-blob")
def test_a_release_is_stored_on_azure(installation):
    with azurite() as account:
        publish(file("a.zip"), "--to", "azure:builds", env=account.environment)
        pkg("verify", "--to", "azure:builds", "--tag", tag(), env=account.environment)
        assert account.container("builds").download_blob(f"{tag()}/a.zip").readall() == b"content"


@uses("boto3")
def test_a_release_is_stored_in_a_bucket(installation):
    with minio() as account:
        (client := account.client()).create_bucket(Bucket="builds")
        large = file("a.zip", bytes(PART_SIZE + 1))
        publish(large, "--to", "s3:builds", env=account.environment)
        pkg("verify", "--to", "s3:builds", "--tag", tag(), env=account.environment)
        assert client.get_object(Bucket="builds", Key=f"{tag()}/a.zip")["Body"].read() == large.read_bytes()


@uses("azure-identity", windows=False)
def test_an_identity_logs_in_to_azure(installation, tls, monkeypatch):  # noqa: F811
    # This leaves out the identity of the machine, which would ask the cloud's metadata address.
    monkeypatch.setenv("AZURE_TOKEN_CREDENTIALS", "AzureCliCredential")
    listing = "import azure.identity as a; print(*(type(c).__name__ for c in a.DefaultAzureCredential().credentials))"
    assert run(installation, "-E", "-c", listing).stdout.split() == ["AzureCliCredential"]
    later = int(time.time()) + 3600
    claims = {"iss": "https://sts.windows.net/x/", "aud": "https://storage.azure.com", "iat": 1, "nbf": 1, "exp": later}
    parts = [json.dumps(each).encode() for each in ({"alg": "none", "typ": "JWT"}, claims, "unsigned")]
    token = ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)
    az = file("az", f"#!/bin/sh\necho '{json.dumps({'accessToken': token, 'expires_on': later})}'\n")
    az.chmod(0o755)
    monkeypatch.setenv("PATH", str(az.parent.resolve()), prepend=os.pathsep)

    with azurite(tls) as account:
        settings = {"AZURE_STORAGE_ACCOUNT": account.url, "REQUESTS_CA_BUNDLE": tls[0]}
        publish(file("a.zip"), "--to", "azure:builds", "--azure-identity", env=settings)
        container = account.container("builds", connection_verify=tls[0])
        assert container.download_blob(f"{tag()}/a.zip").readall() == b"content"


@uses("rich", windows=False)
def test_a_terminal_gets_a_progress_bar(installation):
    at_once = "from packager.cli import bars, main; bars._SECONDS_BEFORE_BAR = 0; main.main()"
    screen, terminal = os.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal, "wb") as stderr:  # noqa: PTH123
        arguments = [installation, "-c", at_once, "archive", drop("linux-x64"), "--version", "1.0"]
        subprocess.run(arguments, stderr=stderr, env=os.environ | {"TERM": "xterm"}, timeout=600, check=True)
        assert "━".encode() in shown.read(2**16)
