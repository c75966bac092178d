"""The oldest system that a binary runs on: its C and C++ runtimes, its operating system and its CPU."""

import re
from collections import defaultdict
from collections.abc import Collection

from msgspec.structs import replace

from packager.binaries.facts import Binary, Version, version_key
from packager.core.platforms import Platform
from packager.core.regex import Regex
from packager.linking.loader import PlacedBinary
from packager.linking.package_view import PackageView
from packager.model.tree import Tree

FIRST_ARM_MACOS = (11, 0)
_GLIBC_LOADER = Regex(r"ld-linux.*\.so\.\d+|ld(?:64)?\.so\.\d+")

CPU, MSVC = "CPU", "MSVC runtime"
SYMBOL_FAMILIES = {"glibc": "GLIBC", "GLIBCXX": "GLIBCXX", "CXXABI": "CXXABI", "libgcc": "GCC"}
"""The floors that come from ELF symbol versions, and the prefix of those versions."""
_LIBGCC_EVERYWHERE = (4, 8, 0)
_SYSTEM_NAMES = {
    "osx": "macOS",
    "android": "Android API",
    "win": "Windows",
    "ios": "iOS",
    "tvos": "tvOS",
    "watchos": "watchOS",
    "visionos": "visionOS",
    "maccatalyst": "Mac Catalyst",
}
_MSVC_RUNTIME = Regex(r"(?:vcruntime|msvcp|concrt|vcomp|vccorlib|vcamp|mfc)140\w*\.dll", re.IGNORECASE)


def binary_floors(binary: Binary, shipped: Collection[str | None] = ()) -> dict[str, str]:
    """Every minimum that decides whether a binary loads, such as `{"glibc": "2.28", "CPU": "x86-64-v3"}`.

    `shipped` has the SONAMEs of the package's own libraries. A C++ runtime among them asks nothing of the system.
    """
    from_system = replace(binary, needs=tuple(need for need in binary.needs if need.name not in shipped))
    floors = {name: from_system.floor(prefix) for name, prefix in SYMBOL_FAMILIES.items()} | {
        "glibc": binary.glibc,
        _SYSTEM_NAMES.get(binary.platform.device.os, binary.platform.os): binary.minimum_os,
        MSVC: _msvc_runtime(binary),
        CPU: binary.cpu_level,
    }
    if version_key(floors["libgcc"] or "0") <= _LIBGCC_EVERYWHERE:
        del floors["libgcc"]
    return {name: version for name, version in floors.items() if version}


def shipped_libraries(tree: Tree) -> dict[Platform, set[str | None]]:
    """The SONAMEs of each platform's libraries."""
    names: dict[Platform, set[str | None]] = defaultdict(set)
    for entry in tree.entries:
        for binary in entry.blob.native:
            names[binary.platform].add(binary.soname)
    return names


def imports_msvc_libraries(binary: Binary) -> bool:
    """Whether it imports more of the MSVC runtime than `vcruntime140.dll`, such as the C++ standard library."""
    names = (need.name.lower() for need in binary.needs)
    return any(_MSVC_RUNTIME.fullmatch(name) and not name.startswith("vcruntime") for name in names)


def _msvc_runtime(binary: Binary) -> str | None:
    """Microsoft requires a runtime that is at least as new as the toolset, whose version is the linker's.

    A copy in the package does not lower this floor, since the process may have loaded an older one, as a JDK does.
    """
    is_dynamic = any(_MSVC_RUNTIME.fullmatch(need.name) for need in binary.needs)
    return binary.linker if is_dynamic and (binary.linker or "").startswith("14.") else None


def system_versions(view: PackageView) -> dict[PlacedBinary, set[str]]:
    """The symbol versions that each binary needs from the system, and not from the package.

    A process has loaded the system's glibc before it loads any library. So versions needed from a copy of glibc in the
    package count too, unless the package starts its own programs with its own dynamic loader.
    """
    own_glibc = _runs_on_own_glibc(view)
    shipped = {placed.binary.soname for placed in view.binaries}
    versions: dict[PlacedBinary, set[str]] = defaultdict(set)
    for each in view.imports:
        name = each.need.name
        already_loaded = not own_glibc and (name == "libc.so.6" or _GLIBC_LOADER.fullmatch(name))
        if each.outcome == "system" or (each.outcome == "found" and already_loaded):
            # The parts of one glibc call each other through its private interface.
            internal = {"GLIBC_PRIVATE"} if own_glibc and name in shipped else set()
            versions[each.importer].update(set(each.need.versions) - internal)
    return versions


def needs_newer_macos(binary: Binary, oldest: Version) -> bool:
    oldest = max(oldest, FIRST_ARM_MACOS) if binary.platform.arch == "arm64" else oldest
    return binary.platform.os == "osx" and minimum_macos(binary) > (*oldest, 0, 0)[:3]


def minimum_macos(binary: Binary) -> Version:
    """The oldest macOS that a binary runs on, padded to three numbers. `(0, 0, 0)` if it names none."""
    return (*version_key(binary.macos or "0"), 0, 0)[:3]


def _runs_on_own_glibc(view: PackageView) -> bool:
    """Whether the package has a program, and a dynamic loader to start it with."""
    binaries = [placed.binary for placed in view.binaries]
    has_loader = any(_GLIBC_LOADER.fullmatch(binary.soname or "") for binary in binaries)
    return has_loader and any(binary.role == "executable" for binary in binaries)
