"""The smoke test of a NuGet package: restore it into a new program, which loads its libraries."""

import shutil
from collections.abc import Iterable
from urllib.parse import unquote

from packager.core.file_names import library_name
from packager.ecosystems.dotnet.format import NUPKG
from packager.ecosystems.smoke.run import NotRunError, Package, SmokeRun, loaded, require

_ONLY_FEED = '<packageSources><clear/><add key="trial" value="feed"/></packageSources>'
_QUIET_AND_OFFLINE = {
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "true",
    "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false",
    "DOTNET_ADD_GLOBAL_TOOLS_TO_PATH": "false",
    "DOTNET_NOLOGO": "1",
    "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
    "MSBUILDDISABLENODEREUSE": "1",
    "NUGET_CERT_REVOCATION_MODE": "offline",
}


def smoke_test(run: SmokeRun) -> str:
    named = (library_name(unquote(entry.path)) for entry in reversed(run.libraries))
    # Importers go first, so that the test shows whether their imports are found without being loaded beforehand.
    names = list(dict.fromkeys(each.name for each in named if each and not each.version))
    if not names or not (coordinates := run.package.artifact.coordinates):
        raise NotRunError("it has no library to load here")
    if not shutil.which("dotnet"):
        raise NotRunError("dotnet is not on PATH")
    (run.scratch / "feed").mkdir()
    for package in (run.package, *parts(run.package, run.beside)):
        shutil.copyfile(package.path, run.scratch / "feed" / package.path.name)
    run.write("nuget.config", f"<configuration>{_ONLY_FEED}</configuration>")
    run.write("libraries.txt", "".join(f"{name}\n" for name in names))
    run.write_template("Load.cs", __package__)
    settings = _QUIET_AND_OFFLINE | {
        # Use an empty cache, or a package of the same version in the user's cache would be restored instead.
        "NUGET_PACKAGES": str(run.scratch / "packages"),
        "DOTNET_CLI_HOME": str(run.scratch),
        "PKG_TEST_ID": coordinates.name,
        "PKG_TEST_VERSION": coordinates.version,
    }
    if not run.attempt(["dotnet", "--list-sdks"], settings).output.strip():
        raise NotRunError("dotnet has no SDK")
    require(
        run.attempt(["dotnet", "build", run.write_template("Load.csproj", __package__), "--output", "out"], settings),
        "dotnet build",
    )
    run.load("dotnet", ["dotnet", "out/pkg.trial.dll"], settings)
    return f"restored, {loaded(names)} in .NET"


def parts(package: Package, beside: Iterable[Package]) -> list[Package]:
    """The packages in the output folder that a meta-package depends on."""
    if package.artifact.platforms or not (own := package.artifact.coordinates):
        return []
    wanted = {(name, own.version) for name in NUPKG.dependencies(package.tree.entries)}
    nupkgs = ((each, each.artifact.coordinates) for each in beside if each.artifact.kind == NUPKG.name)
    return [each for each, known in nupkgs if known and (known.name, known.version) in wanted]
