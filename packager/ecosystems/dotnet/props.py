"""MSBuild files for the two kinds of project that do not read `runtimes/`: .NET Framework and Visual C++."""

import re
from collections.abc import Iterable, Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement

from packager.core.platforms import Platform
from packager.core.templates import fill
from packager.ecosystems.dotnet.parts import xml_entry
from packager.model.entry import Entry
from packager.model.layout import NugetLayout

_HERE = "$(MSBuildThisFileDirectory)"
MSBUILD = "http://schemas.microsoft.com/developer/msbuild/2003"
_ANY_CPU = "('$(PlatformTarget)' == '' Or '$(PlatformTarget)' == 'AnyCPU')"
_FRAMEWORK_RUNS_AS = {
    "x64": f"'$(PlatformTarget)' == 'x64' Or ({_ANY_CPU} And '$(Prefer32Bit)' != 'true')",
    "x86": f"'$(PlatformTarget)' == 'x86' Or ({_ANY_CPU} And '$(Prefer32Bit)' == 'true')",
}


def props_files(package: str, platforms: Iterable[Platform], nuget_layout: NugetLayout) -> Iterator[Entry]:
    """The `.props` files that a package needs. Each is named after the package, or NuGet would not import it."""
    architectures = [platform.arch for platform in platforms if platform.os == "win"]
    if architectures:
        for folder in ("build", "buildTransitive"):
            yield xml_entry(f"{folder}/{package}.props", _framework_props(architectures, nuget_layout.framework_folder))
    if nuget_layout.headers or (architectures and nuget_layout.import_libraries):
        yield xml_entry(f"build/native/{package}.props", _visual_cpp_props(architectures, nuget_layout))


def _framework_props(architectures: Sequence[str], folder: str) -> Element:
    root = Element("Project", xmlns=MSBUILD)
    for arch in architectures:
        # MSBuild evaluates item conditions after all properties, so these can test the consuming project's.
        condition = "'$(TargetFrameworkIdentifier)' == '.NETFramework'"
        if "{arch}" not in folder:
            runs_as = _FRAMEWORK_RUNS_AS.get(arch, f"'$(PlatformTarget)' == '{arch}'")
            condition += f" And ({runs_as})"
        names = re.findall(r"[^/\\]+", fill(folder, {"arch": arch}))
        link = "\\".join([*map(_escape_msbuild, names), "%(Filename)%(Extension)"])
        group = SubElement(root, "ItemGroup", Condition=condition)
        item = SubElement(group, "None", Include=f"{_HERE}../runtimes/win-{arch}/native/*.dll")
        for tag, text in {"Link": link, "CopyToOutputDirectory": "PreserveNewest", "Visible": "false"}.items():
            SubElement(item, tag).text = text
    return root


def _visual_cpp_props(architectures: Sequence[str], nuget_layout: NugetLayout) -> Element:
    root = Element("Project", xmlns=MSBUILD)
    if nuget_layout.headers:
        compiler = SubElement(SubElement(root, "ItemDefinitionGroup"), "ClCompile")
        SubElement(compiler, "AdditionalIncludeDirectories").text = f"{_HERE}include;%(AdditionalIncludeDirectories)"
    for arch in architectures:
        native = f"{_HERE}../../runtimes/win-{arch}/native"
        condition = f"'$(Platform)' == '{'Win32' if arch == 'x86' else arch}'"
        if nuget_layout.import_libraries:
            linker = SubElement(SubElement(root, "ItemDefinitionGroup", Condition=condition), "Link")
            SubElement(linker, "AdditionalLibraryDirectories").text = f"{native};%(AdditionalLibraryDirectories)"
        group = SubElement(root, "ItemGroup", Condition=condition)
        SubElement(group, "ReferenceCopyLocalPaths", Include=f"{native}/*.dll")
    return root


def _escape_msbuild(text: str) -> str:
    """Escape the characters that MSBuild would expand."""
    return re.sub(r"[%$@;'*?]", lambda special: f"%{ord(special[0]):02X}", text)
