"""A released version 1.2.0 of `engine` in each format, and fixes for it."""

from pathlib import Path

from tests.support.cli import pkg
from tests.support.compiled import file_name, library
from tests.support.ecosystems import OWN_FOLDER
from tests.support.files import read_zip, write_tree

LINUX = "linux-x64"
PLATFORMS = (LINUX, "osx-arm64", "win-x64")
OPTIONS = {
    "merge-jars": ["--layout", "jna", "--name", "engine", "--group", "org.example"],
    "wheel": ["--name", "engine"],
    "nuget": ["--name", "Engine", "--description", "Runs things."],
    "archive": ["--name", "engine", "--file", "{name}-{version}-{platform}", "--root", "{name}-{version}"],
}
FOR_LINUX = {"merge-jars": "*.jar", "wheel": "*linux*.whl", "nuget": "*.nupkg", "archive": "*linux-x64.zip"}


def engine(value, platform=LINUX, **options):
    return library("engine", platform, value=value, **options)


def importing(value, *imports):
    return engine(value, imports=imports, flags=OWN_FOLDER)


def write_drops(more=()):
    """Each has `engine`, whose value is 1, and `other`, which no fix mentions."""
    for platform in PLATFORMS:
        files = {f"lib/{file_name(name, platform)}": library(name, platform) for name in ("engine", "other")}
        write_tree(f"drops/{platform}", {**files, "include/engine.h": "old"})
    write_tree("drops", dict(more))


def release(*commands, options=()):
    for command in commands:
        pkg(command, "drops/*", *OPTIONS[command], *options, "--version", "1.2.0", "-o", "old")


def hotfix(command, *arguments, status=0):
    return pkg(command, *arguments, "--version", "1.2.1", "--json", status=status)


def refusal(command, *arguments):
    error = hotfix(command, *arguments, status=1).json["error"]
    assert not list(Path().glob("dist/*"))
    return "\n".join([error["message"], *error["details"], error["hint"]])


def for_linux(command, folder="dist"):
    [package] = Path(folder).glob(FOR_LINUX[command])
    return package


def paths_with(package, content):
    return sorted(path for path, each in read_zip(package).items() if each == content.read_bytes())


def said(result, severity="note"):
    findings = result.json["findings"]
    return "\n".join(f"{each['path']} {each['message']}" for each in findings if each["severity"] == severity)
