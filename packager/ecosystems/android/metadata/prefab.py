"""Read and write the Prefab files of an AAR, which describe its libraries to the C++ builds of its users."""

import json
from collections.abc import Mapping

from packager.core.regex import Regex
from packager.ecosystems.shared.json_files import parse_object, printable, text_member

PACKAGE_PATH = "prefab/prefab.json"
LIBRARY_FOLDER = r"prefab/modules/(?P<module>[^/]+)/libs/(?P<folder>android\.(?P<id>[^/]+))/"
"""The pattern of a folder with one build of a module. Its `id` is the ABI only by convention."""
ABI_PATH = Regex(rf"{LIBRARY_FOLDER}abi\.json")
JSON_PATH = Regex(rf"prefab/(?:prefab|modules/[^/]+/module)\.json|{ABI_PATH.pattern}")
SHARED_STLS = {f"lib{stl}.so": stl for stl in ("c++_shared", "gnustl_shared", "stlport_shared")}
"""What `abi.json` calls each of the NDK's C++ runtimes, by its file name."""
_VERSION = Regex(r"[0-9]+(?:\.[0-9]+){0,3}")


def read_dependencies(content: bytes) -> list[str]:
    """The Prefab packages that a `prefab.json` depends on. Raises `ValueError` if it is no JSON object."""
    names = parse_object(content).get("dependencies")
    return [printable(name) for name in names if isinstance(name, str)] if isinstance(names, list) else []


def read_abi(content: bytes) -> str:
    """The ABI that an `abi.json` states. Raises `ValueError` if it is no JSON object."""
    return text_member(parse_object(content), "abi")


def read_stl(content: bytes) -> str:
    """The C++ runtime that an `abi.json` states. Raises `ValueError` if it is no JSON object."""
    return text_member(parse_object(content), "stl")


def prefab_version(version: str) -> str | None:
    """The numbers that a version starts with. Prefab takes nothing else, because CMake does not."""
    return match[0] if (match := _VERSION.match(version.removeprefix("v"))) else None


def invalid_version(content: bytes) -> str | None:
    """The version of a `prefab.json`, if Prefab refuses it. Raises `ValueError` if it is no JSON object."""
    version = text_member(parse_object(content), "version")
    return version if version and not _VERSION.fullmatch(version) else None


def with_version(content: bytes, old: str, new: str) -> bytes:
    """A `prefab.json` for the AAR's version `new`. Raises `ValueError` if it is no JSON object.

    A version that was not that of the AAR stays, since it is another project's.
    """
    members = parse_object(content)
    if members.get("version") != prefab_version(old) or prefab_version(old) == prefab_version(new):
        return content
    return encode(members | {"version": prefab_version(new)})


def encode(members: Mapping[str, object]) -> bytes:
    """Members that are None are left out."""
    return json.dumps({name: value for name, value in members.items() if value is not None}, indent=2).encode() + b"\n"
