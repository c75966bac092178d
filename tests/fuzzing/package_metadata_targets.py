"""Targets for the metadata of npm packages, AARs, XCFrameworks and NuGet packages, read through the rules."""

import importlib
import json
import plistlib

from packager.binaries.facts import Binary
from packager.checks.runner import run_checks
from packager.core.platforms import Platform
from packager.ecosystems.table import format_rules, known_formats
from packager.linking.package_view import PackageView
from packager.model.blob import Blob
from packager.model.entry import Entry
from packager.model.policy import Policy
from packager.model.tree import Tree

# `pkg` imports these on first use, which is too late to instrument them.
for rules in ("android", "dotnet", "npm"):
    importlib.import_module(f"packager.ecosystems.{rules}.rules")

FORMATS = known_formats()
PACKAGE_JSON = {
    "name": "@us/a-linux-x64-gnu",
    "os": ["linux", "!win32", "darwin"],
    "cpu": "x64",
    "libc": ["glibc"],
    "engines": {"node": "^18.17.0 || >=20 <30 || 14 - 16"},
    "optionalDependencies": {"b": "1"},
}
MANIFEST = (
    '<?xml version="1.0" encoding="utf-8"?><manifest xmlns:android="http://schemas.android.com/apk/res/android">'
    '<uses-sdk android:minSdkVersion="21"/></manifest>'
)
LIBRARY = {
    "LibraryIdentifier": "ios",
    "LibraryPath": "A.framework",
    "SupportedPlatform": "ios",
    "SupportedPlatformVariant": "simulator",
    "SupportedArchitectures": ["arm64", "x86_64"],
}
TARGETS_FILE = '<Project><A>$(B)/*.so</A><None Include="$(MSBuildThisFileDirectory)..\\**\\%(C)/*.dll;d"/></Project>'
MODULE = "prefab/modules/a/libs/android.a"


def target(name, library, platform, path, *seeds, others=None):
    """Check a package with one library, and the data at `path`. Whatever is read of it must be printable."""
    binary = Binary(format="macho" if platform.is_apple else "elf", platform=platform)
    code = Entry(library, Blob.of(b"x", library).with_facts(content=b"", binaries=(binary,)))

    def read(data):
        entries = (code, *(Entry.made(*each) for each in ((others or {}) | {path: data}).items()))
        found = FORMATS.recognise(name, [entry.path for entry in entries])
        view = PackageView(Tree(name=name, container=found.container, format=found, entries=entries))
        findings = run_checks([view], Policy(), format_rules())
        texts = [*found.dependencies(view.metadata), *found.runtime_floors(name, entries).values()]
        "".join([*texts, *(finding.path + finding.message for finding in findings)]).encode()
        return findings

    return read, lambda: [seed.encode() if isinstance(seed, str) else seed for seed in seeds]


def in_aar(path, seed):
    others = {"AndroidManifest.xml": MANIFEST}
    return target("a.aar", f"{MODULE}/liba.so", Platform("android", "x64"), path, seed, others=others)


TARGETS = {
    "package-json": target(
        "a.tgz", "package/a.node", Platform("linux", "x64"), "package/package.json", json.dumps(PACKAGE_JSON)
    ),
    "info-plist": target(
        "a.zip",
        "A.xcframework/ios/A.framework/A",
        Platform("iossimulator", "x64"),
        "A.xcframework/Info.plist",
        *(plistlib.dumps({"AvailableLibraries": [LIBRARY]}, fmt=form) for form in plistlib.PlistFormat),
    ),
    "android-manifest": in_aar("AndroidManifest.xml", MANIFEST),
    "prefab-json": in_aar("prefab/prefab.json", '{"name": "a", "dependencies": ["b"]}'),
    "abi-json": in_aar(f"{MODULE}/abi.json", '{"abi": "x86_64", "api": 21}'),
    "msbuild": target("a.nupkg", "bin/liba.so", Platform("linux", "x64"), "build/a.targets", TARGETS_FILE),
}
