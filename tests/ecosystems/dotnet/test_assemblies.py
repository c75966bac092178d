"""Managed assemblies in `lib/`."""

import shutil
from pathlib import Path

import pytest

from packager.ecosystems.dotnet.metadata.frameworks import parse_framework
from tests.ecosystems.dotnet.packages import contents, dependencies, managed_package, nuget
from tests.support.dotnet import ENGINE_VALUE, consume, managed_build
from tests.support.ecosystems import HERE, drop, make
from tests.support.files import write_tree


def assembly(name="Engine.Managed", **options):
    return next(managed_build(name, **options).glob(f"*/{name}.dll"))


def test_a_build_gives_its_assembly_and_documentation_under_its_framework():
    package = managed_package()

    assert contents(package) == ["lib/net8.0/Engine.Managed.dll", "lib/net8.0/Engine.Managed.xml"]
    assert dependencies(package) == {"net8.0": {}}


def test_one_package_may_have_the_assemblies_and_the_libraries():
    nuget(drop(value=42), managed_build(), "--name", "Engine", "--managed")

    assert consume("dist", "Engine", "1.2.3", ENGINE_VALUE) == "42"


def test_an_assembly_among_native_libraries_is_taken_only_when_asked_for():
    result = make("nuget", drop(more={"Engine.Managed.dll": assembly()}), "--name", "Engine")

    assert contents(result.json["artifacts"][0]["path"]) == [f"runtimes/{HERE}/native/libengine.so"]
    assert any("--managed" in each["message"] for each in result.json["findings"])


@pytest.mark.parametrize(
    ("path", "folder"),
    [("loose/E.dll", "net8.0"), ("NET9.0/E.DLL", "net9.0"), ("net8.0-windows/E.dll", "net8.0-windows7.0")],
)
def test_the_framework_is_that_of_the_folder_or_else_the_assemblys_own(path, folder):
    write_tree("build", {path: assembly()})

    assert contents(nuget("build", "--name", "E")) == [f"lib/{folder}/E.dll"]


@pytest.mark.parametrize("folder", ["net6.0", "netstandard2.0", "net48"])
def test_a_folder_whose_users_cannot_load_the_assembly_is_refused(folder):
    write_tree("build", {f"{folder}/E.dll": assembly()})

    assert "is compiled for net8.0" in make("nuget", "build", "--name", "E", status=1).stdout


def test_a_newer_frameworks_folder_also_has_what_was_built_only_for_an_older_one():
    """A project gets only one folder."""
    extra = assembly("Extra", code="public static class Extra {}")
    write_tree("build", {"net8.0/Engine.Managed.dll": assembly(), "net9.0/Extra.dll": extra})

    assert contents(nuget("build", "--name", "E")) == [
        "lib/net8.0/Engine.Managed.dll",
        "lib/net9.0/Engine.Managed.dll",
        "lib/net9.0/Extra.dll",
    ]


def test_a_whole_project_folder_gives_the_assembly_and_not_its_reference_assembly():
    project = shutil.copytree(managed_build().parents[1], "project", ignore=shutil.ignore_patterns(".*"))
    assert list(Path(project).glob("obj/**/ref/*.dll"))
    nuget(project, drop(value=42), "--name", "Engine", "--managed")

    assert consume("dist", "Engine", "1.2.3", ENGINE_VALUE) == "42"


def test_an_assembly_for_one_architecture_gets_a_warning():
    result = make("nuget", managed_build(PlatformTarget="x64"), "--name", "E")

    assert result.rules("warning") == {"wrong-platform"}


def test_managed_without_an_assembly_is_refused():
    assert "no managed assembly" in make("nuget", drop(), "--name", "E", "--managed", status=1).stdout


@pytest.mark.parametrize(
    ("spelling", "folder"),
    [
        (".NETStandard,Version=v2.0", "netstandard2.0"),
        (".NETFramework,Version=v4.6.2", "net462"),
        (".NETFramework4.8", "net48"),
        (".NETCoreApp,Version=v3.1", "netcoreapp3.1"),
        (".NETCoreApp,Version=v10.0", "net10.0"),
        ("net8.0-Android34.0", "net8.0-android34.0"),
        ("net48-debug", "None"),
        ("network", "None"),
    ],
)
def test_a_framework_has_the_folder_that_nuget_gives_it(spelling, folder):
    assert str(parse_framework(spelling)) == folder
