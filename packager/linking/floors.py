"""The oldest system that a binary runs on: the symbol versions that it needs from Linux, and its minimum macOS."""

import re
from collections import defaultdict

from packager.binaries.facts import Binary, Version, version_key
from packager.linking.loader import PlacedBinary
from packager.linking.package_view import PackageView

FIRST_ARM_MACOS = (11, 0)
_GLIBC_LOADER = re.compile(r"ld-linux.*\.so\.\d+|ld(?:64)?\.so\.\d+")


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
