"""Read the `Info.plist` of an XCFramework, which says which platforms each of its folders is for.

An XCFramework is a folder that may be in any archive or package, so it is no `Format`.
"""

import functools
import posixpath
from typing import Any

import msgspec

from packager.core.platforms import Platform
from packager.core.regex import Regex

INFO_PLIST = Regex(r"^Info\.plist$|\.xcframework/Info\.plist$")
_SUFFIX = ".xcframework"
_SYSTEMS = {"macos": "osx", "ios": "ios", "tvos": "tvos", "watchos": "watchos", "xros": "visionos"}
_ARCHITECTURES = {
    **{name: name for name in ("arm64", "arm64e", "arm64_32")},
    **dict.fromkeys(("armv6", "armv7", "armv7s", "armv7k"), "arm"),
    **dict.fromkeys(("x86_64", "x86_64h"), "x64"),
    "i386": "x86",
}


class AvailableLibrary(msgspec.Struct, frozen=True):
    folder: str
    path: str
    """The path of the library or the framework, from the top of the XCFramework."""
    platforms: tuple[Platform, ...]
    """It leaves out the systems and architectures that `pkg` does not know."""


def xcframework_of(path: str, tree_stem: str) -> str | None:
    """The innermost XCFramework that holds this path, with a `/` at its end.

    Empty if that is the tree itself, and None if there is none.
    """
    if (start := path.rfind(f"{_SUFFIX}/")) >= 0:
        return path[: start + len(_SUFFIX) + 1]
    return "" if tree_stem.endswith(_SUFFIX) else None


@functools.lru_cache(maxsize=64)
def read_libraries(content: bytes) -> tuple[AvailableLibrary, ...]:
    """The `AvailableLibraries` of an XML or binary property list. Raises `ValueError` if there are none to read."""
    import plistlib

    try:
        plist = plistlib.loads(content.lstrip())
    except Exception as error:  # On damaged input, plistlib raises many types besides its own.
        raise ValueError(f"is not a valid property list ({error})") from error
    libraries = plist.get("AvailableLibraries") if isinstance(plist, dict) else None
    if not (libraries and isinstance(libraries, list)):
        raise ValueError("lists no AvailableLibraries")
    return tuple(_read_library(each if isinstance(each, dict) else {}) for each in libraries)


def _read_library(members: dict[str, Any]) -> AvailableLibrary:
    folder, path, system = (_text(members, key) for key in ("LibraryIdentifier", "LibraryPath", "SupportedPlatform"))
    names = members.get("SupportedArchitectures")
    if not (names and isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise ValueError("lists a library without SupportedArchitectures")
    variant = _text(members, "SupportedPlatformVariant") if "SupportedPlatformVariant" in members else ""
    known = _SYSTEMS.get(system) if variant in ("", "simulator", "maccatalyst") else None
    architectures = dict.fromkeys(filter(None, map(_ARCHITECTURES.get, names))) if known else {}
    os = variant if variant == "maccatalyst" else f"{known}{variant}"
    platforms = tuple(Platform(os, arch) for arch in architectures)
    return AvailableLibrary(folder, posixpath.normpath(f"{folder}/{path}"), platforms)


def _text(members: dict[str, Any], key: str) -> str:
    if not (isinstance(value := members.get(key), str) and value):
        raise ValueError(f"lists a library without {key}")
    return value
