"""A command imports only what it uses, since start-up is a good part of a small job."""

import subprocess
import sys

import pytest

from tests.support.compiled import library
from tests.support.ecosystems import drop
from tests.support.jars import write_drops

SLOW = {"azure", "build", "cyclonedx", "github", "pysequoia", "requests", "rich", "tenacity", "twine", "zstandard"}
READERS = {"elftools", "macholib", "pefile"}
NOT_FOR_PACKAGING = [
    *SLOW,
    "elftools",
    "email",
    "html",
    "importlib.metadata",
    "importlib.resources",
    "packaging",
    "packager.api",
    "packager.cli.version",
    "packager.config",
    "packager.destinations",
    "packager.ecosystems.smoke",
    "packager.publish",
    "packager.signatures",
    "packager.transforms.repair",
    "packager.transforms.replacing",
    *(
        f"packager.ecosystems.{other}.{part}"
        for other in ("android", "dotnet", "npm", "python")
        for part in ("options", "plan", "rules")
    ),
]
# `-X importtime` would miss the modules that `importlib.import_module` loads.
LISTING_MODULES = """
import atexit, sys
before = set(sys.modules)
atexit.register(lambda: print(*sys.modules.keys() - before))
from packager.__main__ import main
main()
"""


def imported_by(*arguments):
    command = [sys.executable, "-c", LISTING_MODULES, *map(str, arguments)]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[-1].split())


def test_help_imports_nothing_slow():
    imported = imported_by("--help")
    assert "click" in imported
    assert not imported & (SLOW | READERS | {"msgspec", "packaging", "zlib_ng"})


@pytest.mark.parametrize(
    ("platform", "readers"), [("linux-x64", []), ("osx-x64", ["macholib"]), ("win-x64", ["pefile"])]
)
def test_only_the_reader_of_the_format_at_hand_is_imported(platform, readers):
    assert imported_by("inspect", library("core", platform)) & (SLOW | READERS) == set(readers)


def test_archive_imports_only_what_it_uses():
    drops = [drop(platform) for platform in ("linux-x64", "osx-arm64", "win-x64")]
    imported = imported_by("archive", *drops, "--name", "engine", "--version", "1.0")
    assert "packager.ecosystems.archive.plan" in imported
    assert not imported & {*NOT_FOR_PACKAGING, "packager.ecosystems.java.plan", "packager.ecosystems.java.rules.jni"}


def test_merge_jars_imports_only_what_it_uses():
    write_drops()
    imported = imported_by("merge-jars", "drops/*")
    assert "packager.ecosystems.java.plan" in imported
    assert not imported & {
        *NOT_FOR_PACKAGING,
        "packager.ecosystems.archive.options",
        "packager.ecosystems.archive.plan",
    }
