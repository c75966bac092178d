"""Installing `pkg` needs no compiler on any supported system."""

import re
import tomllib
from itertools import product

import pytest
from packaging.markers import Marker, default_environment
from packaging.requirements import Requirement
from packaging.tags import compatible_tags, cpython_tags
from packaging.utils import parse_wheel_filename

from tests.support.tools import CACHE, ROOT, run

# `sys_platform` and `platform_machine`, by the platform tags of the wheels that install there.
SYSTEMS = {
    "manylinux_*_x86_64": ("linux", "x86_64"),
    "manylinux_*_aarch64": ("linux", "aarch64"),
    "musllinux_*_x86_64": ("linux", "x86_64"),
    "musllinux_*_aarch64": ("linux", "aarch64"),
    "macosx_*_(x86_64|universal2)": ("darwin", "x86_64"),
    "macosx_*_(arm64|universal2)": ("darwin", "arm64"),
    "win_amd64": ("win32", "AMD64"),
    "win_arm64": ("win32", "ARM64"),
}
MINORS = range(11, 16)
LAST_MINOR_FOR_7Z = 14


def resolved(*options):
    """For all systems at once. Like pip, uv takes the newest version even if that has no wheel."""
    settings = ["--universal", "--python-version", "3.11", "--format", "pylock.toml", "--cache-dir", CACHE / "uv"]
    lock = run("uv", "pip", "compile", ROOT / "pyproject.toml", "--quiet", "--system-certs", *settings, *options)
    return tomllib.loads(lock.stdout)["packages"]


def is_needed(package, system, minor):
    name, machine = SYSTEMS[system]
    environment = default_environment() | {
        "sys_platform": name,
        "platform_machine": machine,
        "os_name": "nt" if name == "win32" else "posix",
        "python_version": f"3.{minor}",
        "python_full_version": f"3.{minor}.0",
    }
    return "marker" not in package or Marker(package["marker"]).evaluate(environment)


def has_wheel(package, system, minor):
    accepted = [*cpython_tags((3, minor), [f"cp3{minor}"], ["any"]), *compatible_tags((3, minor), platforms=["any"])]
    pythons = {(tag.interpreter, tag.abi) for tag in accepted}
    platform = re.compile("any|" + system.replace("*", r"\d+_\d+"))
    names = (wheel.get("name") or wheel["url"].rpartition("/")[2] for wheel in package.get("wheels", ()))
    tags = (tag for name in names for tag in parse_wheel_filename(name)[3])
    return any((tag.interpreter, tag.abi) in pythons and platform.fullmatch(tag.platform) for tag in tags)


@pytest.mark.parametrize("constraints", [[], ["--constraint", ROOT / ".ci/constraints.txt"]], ids=["newest", "pinned"])
def test_every_dependency_has_a_wheel_for_every_system(constraints):
    packages = resolved("--extra", "7z", "--extra", "azure-identity", "--extra", "s3", *constraints)
    of_7z = {"pybcj", "pyppmd", "inflate64", "brotli", "pycryptodomex", "psutil"}
    lacking = [
        (package["name"], package["version"], system, f"3.{minor}")
        for package, system, minor in product(packages, SYSTEMS, MINORS)
        if is_needed(package, system, minor) and not has_wheel(package, system, minor)
        if minor <= LAST_MINOR_FOR_7Z or package["name"] not in of_7z
    ]
    assert {"cryptography", "pysequoia", "py7zr"} <= {package["name"] for package in packages}
    assert lacking == []


def test_urllib3_1_is_ruled_out():
    declared = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    (urllib3,) = (each for each in declared if each.name == "urllib3")
    assert "1.26.20" not in urllib3.specifier
