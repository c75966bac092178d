import os
import sys
from pathlib import Path

import pytest

from tests.jars.fixtures import CLASS, manifest, write_drops
from tests.support.compiled import file_name, library
from tests.support.files import write_tree, write_zip
from tests.support.github import GitHub


@pytest.fixture
def github(repository, monkeypatch):
    """A stand-in that has the checkout's commit, and a shell's environment that leads to it and to `pkg`."""
    with GitHub() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture(autouse=True)
def _pkg_on_the_path(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def workspace(repository):
    """The files that the manual's examples speak of."""
    write_drops()
    Path("drops").rename("java-drops")
    for platform in ("linux-x64", "osx-arm64", "win-x64"):
        built = {f"lib/{file_name('engine', platform)}": library("engine", platform), "include/engine.h": ""}
        write_tree(f"drops/{platform}", built)
    for name, platform in (("a.jar", "linux-x64"), ("b.jar", "linux-arm64")):
        write_zip(name, manifest() | {"X.class": CLASS, f"{platform}/libx.so": library("x", platform)})
    write_tree(".", {"LICENSE": "Terms", "README.md": "Engine", "build/full/a.h": "full", "build/lite/a.h": "lite"})
