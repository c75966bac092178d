"""`pkg` as strangers install it."""

import os
import shutil
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest

from tests.support import real
from tests.support.cli import pkg
from tests.support.compiled import file_name, library
from tests.support.files import read_zip, write_tree
from tests.support.repository import Repository
from tests.support.tools import ROOT, run

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]


@pytest.fixture
def source():
    """A copy of the checkout, without what git ignores."""
    for path in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).stdout.split("\0"):
        if (ROOT / path).is_file():
            Path("source", path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / path, Path("source", path))
    return Path("source").resolve()


def from_sdist(source):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", "built", source)
    [wheel] = Path("built").glob("*.whl")
    folders = {"packager": "packager", "layouts": "packager/layouts", "signing": "packager/signing"}
    expected = {
        f"{shipped}/{path.relative_to(source / folder).as_posix()}"
        for folder, shipped in folders.items()
        for path in (source / folder).rglob("*")
        if path.is_file()
    }
    assert {path for path in read_zip(wheel) if ".dist-info/" not in path} == expected
    pkg("check", wheel)
    return wheel


def from_git(source):
    repository = Repository(source)
    repository.git("add", ".")
    repository.commit()
    return f"git+{source.as_uri()}"


def small_libraries(platform):
    return write_tree(f"small/{platform}", {file_name("onnxruntime", platform): library("onnxruntime", platform)})


@pytest.mark.parametrize(
    ("requirement", "libraries"), [(from_sdist, small_libraries), (from_git, real.onnxruntime_libraries)]
)
@pytest.mark.slow
def test_installed_outside_the_checkout_it_runs_the_demo(source, requirement, libraries):
    run(*PIP, "install", "--no-index", "--no-deps", "--no-build-isolation", "--target", "site", requirement(source))
    shutil.copy(source / "examples/demo.py", "demo.py")
    shutil.rmtree(source)
    for platform in real.ONNXRUNTIME_WHEEL_TAGS:
        shutil.copytree(libraries(platform), Path("demo/drops", platform))
    # A bare environment that borrows the dependencies, but not the link to the checkout that lies beside them.
    run(sys.executable, "-m", "venv", "--without-pip", "bare")
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(Path("site").resolve()), sysconfig.get_path("purelib")])
    }
    python = Path("bare/bin/python").absolute()
    assert str(Path("site").resolve()) in run(python, "-c", "import packager; print(packager)", env=environment).stdout
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert run(python, "site/bin/pkg", "--version", env=environment).stdout == f"pkg {version}\n"
    assert f"## {version}\n" in (ROOT / "CHANGELOG.md").read_text()

    assert "$ pkg release" in run(python, "demo.py", "demo", env=environment).stdout
    [checksums] = Path("demo/site").glob("1.23.2-*/SHA256SUMS")
    verified = run("sha256sum", "--check", checksums.name, cwd=checksums.parent).stdout
    assert [verified.count(f".{suffix}: OK") for suffix in ("jar", "zip", "whl", "nupkg", "tgz")] == [1, 5, 5, 1, 6]
