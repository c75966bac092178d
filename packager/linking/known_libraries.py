"""Libraries that a package need not hold: each system's own, and well-known runtimes."""

import fnmatch
import functools
import re
import tomllib
from typing import Any

import msgspec
from msgspec.structs import replace

from packager.core.file_names import file_name
from packager.core.platforms import Platform
from packager.core.resources import package_folder


class Runtime(msgspec.Struct, frozen=True):
    """A well-known set of libraries that users install themselves, as listed in `runtimes.toml`."""

    name: str
    files: list[str]
    host: bool = False
    """It belongs to the running program or to the machine, so a bundled copy would do harm."""
    debug: bool = False
    scarce: bool = False
    """Packages leave it out on purpose, though few machines have it."""
    systems: list[str] | None = None
    """The only systems that have it, if others have libraries of the same names."""


def has_rules(platform: Platform) -> bool:
    """Whether `pkg` knows this platform's system libraries, without which it cannot check its binaries."""
    return platform.device.os in shipped_table("system_libraries")


def is_system(library: str, platform: Platform) -> bool:
    return _is_listed(platform.device.os, (library if platform.is_apple else file_name(library)).lower())


def is_always_from_system(dll: str) -> bool:
    """Whether Windows ignores a package's copy of this DLL. It prefers such a copy for its other DLLs."""
    return _is_listed("known-dlls", file_name(dll).lower())


def _is_listed(key: str, name: str) -> bool:
    names, globs = _system_libraries(key)
    return name in names or f"{name}.dll" in names or globs.match(name) is not None


@functools.cache
def find_runtime(library: str) -> Runtime | None:
    for runtime in (Runtime(**table) for table in shipped_table("runtimes")["runtime"]):
        for pattern in runtime.files:
            if match := re.fullmatch(pattern, file_name(library), re.IGNORECASE):
                return replace(runtime, name=runtime.name.format(*match.groups()))
    return None


def find_runtime_on(platform: Platform, library: str) -> Runtime | None:
    """Like `find_runtime`, but None for a runtime that this platform's system does not have."""
    runtime = find_runtime(library)
    return runtime if runtime and (runtime.systems is None or platform.os in runtime.systems) else None


@functools.cache
def shipped_table(name: str) -> dict[str, Any]:
    """Read one of the TOML files in this package."""
    return tomllib.loads((package_folder(__package__) / f"{name}.toml").read_text(encoding="utf-8"))


@functools.cache
def _system_libraries(system: str) -> tuple[frozenset[str], re.Pattern[str]]:
    words = shipped_table("system_libraries").get(system, "").lower().split()
    names = frozenset(word if "." in word else f"{word}.dll" for word in words if "*" not in word)
    return names, re.compile("|".join(fnmatch.translate(word) for word in words if "*" in word) or "(?!)")
