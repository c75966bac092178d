"""One project in all four formats, as a nightly and as the same build packaged directly with its final version."""

import json
import tarfile
from pathlib import Path

from tests.support.cli import pkg
from tests.support.compiled import file_name, library
from tests.support.files import read_zip, write_tree

PLATFORMS = ("linux-x64", "osx-arm64", "win-x64")
TIME = ("--time", "2026-12-25T08:00Z")
TRACES = (b"202612250800", b"20261225.800", b"261225-0800")
CONFIG = """
inputs = ["drops/*"]
name = "engine"
sbom = true

[[output]]
kind = "archive"
file = "{name}-{describe}[-{platform}]"

[[output]]
kind = "archive"
id = "tarballs"
format = "tar.gz"
file = "{name}-sdk-{platform}-{version}"
root = "{name}-{version}"

[[output]]
kind = "jar"
layout = "jna"
group = "org.example"
classifiers = true

[[output]]
kind = "wheel"
variant = "lite"

[[output]]
kind = "nuget"
name = "Example.Engine"
per-platform = true
"""


def write_project(config=CONFIG):
    for platform in PLATFORMS:
        built = {f"lib/{file_name('engine', platform)}": library("engine", platform, value=7), "include/engine.h": "h"}
        write_tree(f"drops/{platform}", built)
    Path("pkg.toml").write_text(config)


def build(folder, *options):
    pkg("build", *TIME, "--out", folder, *options)
    return Path(folder)


def promote(source, *options, version="v1.18.0", **keywords):
    return pkg("promote", source, "--version", version, "--json", *options, **keywords)


def record(folder):
    return json.loads(Path(folder, "release.json").read_text())


def described(folder):
    """What `release.json` says of each file, without where it came from."""
    keys = ("kind", "platforms", "sha256", "published", "coordinates", "belongs_to")
    return {each["name"]: {key: each[key] for key in keys} for each in record(folder)["artifacts"]}


def members(path):
    if path.name.endswith((".tar.gz", ".tgz")):
        with tarfile.open(path) as archive:
            return {each.name: archive.extractfile(each).read() for each in archive if each.isfile()}
    return read_zip(path) if path.suffix in (".zip", ".jar", ".whl", ".nupkg") else {path.name: path.read_bytes()}


def traces(folder):
    """The names and contents in a folder's packages that hold the nightly's time."""
    names = [each["name"] for each in record(folder)["artifacts"]]
    files = ((f"{name}/{path}", data) for name in names for path, data in members(Path(folder, name)).items())
    return [path for path, data in files if any(each in data or each in path.encode() for each in TRACES)]
