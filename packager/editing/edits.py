"""The changes to make to one binary, collected as data and applied at once."""

from collections.abc import Mapping

import msgspec

from packager.binaries.facts import Binary

_TESTED_ELF_SYSTEMS = ("linux", "linux-musl", "android")
_TESTED_ELF_CPUS = ("x86", "x64", "arm", "arm64", "ppc64le", "s390x", "riscv64")


class Edits(msgspec.Struct, frozen=True, kw_only=True):
    """The changes to an ELF file, or to one slice of a Mach-O file. A field left at its default changes nothing."""

    search_paths: tuple[str, ...] | None = None
    """All the search paths that it is to have, in order. An empty tuple removes them."""
    search_paths_inherited: bool = False
    """Whether an ELF file gets them as RPATH and not as RUNPATH."""
    soname: str | None = None
    """The new SONAME or install name."""
    imports: Mapping[str, str] = {}
    """The new name of each import that is renamed, by its old name."""
    clear_exec_stack: bool = False


class CannotEditError(Exception):
    """An edit is not safe for this file. The message completes "cannot repair FILE: ...", and `cure` is the hint."""

    def __init__(self, reason: str, cure: str) -> None:
        super().__init__(reason)
        self.cure = cure


def is_tested_platform(binary: Binary) -> bool:
    """Other ELF platforms have tables that an edit may break, such as MIPS's tag that is relative to its own place."""
    platform = binary.platform
    return binary.format == "macho" or (platform.os in _TESTED_ELF_SYSTEMS and platform.arch in _TESTED_ELF_CPUS)
