"""What is known about one binary."""

import re
from dataclasses import dataclass
from typing import Literal

from packager.core.platforms import Platform

Role = Literal["library", "executable", "managed", "resources", "object", "debug"]
"""Only libraries and executables are loaded natively; `managed` is .NET code, `resources` a DLL without any code."""

Version = tuple[int, ...]

_WINDOWS_HYBRID = (Platform("win", "arm64"), Platform("win", "x64"))
_NUMBER = r"[0-9]{1,9}(?:\.[0-9]{1,9})*"

GLIBC_ABI_VERSIONS = {
    "GLIBC_ABI_DT_RELR": "GLIBC_2.36",
    "GLIBC_ABI_DT_X86_64_PLT": "GLIBC_2.42",
    "GLIBC_ABI_GNU2_TLS": "GLIBC_2.42",
    "GLIBC_ABI_GNU_TLS": "GLIBC_2.42",
}
"""Symbol versions that linkers add to require a feature of the dynamic loader, and the glibc that brought each."""


class DamagedBinaryError(Exception):
    """A file starts like a binary but is cut short or garbled; the message says how."""


@dataclass(frozen=True, slots=True)
class Need:
    """An imported library, named as the binary names it."""

    name: str
    binding: Literal["plain", "delay", "weak"] = "plain"
    versions: tuple[str, ...] = ()
    """The ELF symbol versions needed from it, such as `GLIBC_2.28`."""


@dataclass(frozen=True, slots=True)
class Cuda:
    """GPU architectures such as `86` and `90a`, in rising order."""

    sass: tuple[str, ...] = ()
    ptx: tuple[str, ...] = ()
    partial: tuple[str, ...] = ()
    """Architectures that only some of the binary's source files were compiled for, written `sm_86` or `compute_90`."""
    unknown: bool = False
    """Some of the GPU code is in a form that could not be read."""

    @property
    def targets(self) -> list[str]:
        """Every architecture as nvcc names it: `sm_86` for machine code, and `compute_90` for PTX."""
        return [*(f"sm_{arch}" for arch in self.sass), *(f"compute_{arch}" for arch in self.ptx)]


@dataclass(frozen=True, slots=True, kw_only=True)
class Binary:
    """An ELF or PE file, or one slice of a Mach-O file."""

    format: Literal["elf", "pe", "macho", "xcoff"]
    platform: Platform
    simulator: Platform | None = None
    """Set if it was built for a simulator. `platform` is then the device, after which most builds name its folder."""
    any_system: bool = False
    """An ELF file that names no C library and no OS. `infer_os` sets its `platform.os` from its surroundings."""
    hybrid: bool = False
    """ARM64EC or ARM64X code, which Windows on Arm loads into x64 processes too."""
    role: Role = "library"
    soname: str | None = None
    """The SONAME or install name."""
    needs: tuple[Need, ...] = ()
    search_paths: tuple[str, ...] = ()
    search_paths_inherited: bool = False
    """Whether the search paths also apply to indirect imports: true of RPATH and `LC_RPATH`, not of RUNPATH."""
    defined_versions: tuple[str, ...] = ()
    macos: str | None = None
    """The oldest macOS that it runs on, such as `13.4`."""
    version: str | None = None
    """From a PE version resource or Mach-O's current version."""
    debug_info: bool = False
    signed: bool = False
    exec_stack: bool = False
    lacks: tuple[str, ...] = ()
    """Hardening that it was built without: `RELRO`, `NX`, `ASLR`, `CFG`."""
    cuda: Cuda | None = None
    exports: frozenset[str] | None = None
    """The exported symbols. None unless the scan asked for them and they could be read."""

    @property
    def is_native(self) -> bool:
        """Whether the system loads this file as code, so that its platform matters."""
        return self.role in ("library", "executable")

    @property
    def glibc(self) -> str | None:
        return self.floor("GLIBC")

    @property
    def floors(self) -> dict[str, str]:
        """The oldest `glibc`, `GLIBCXX` and `macOS` that it runs with, as far as they apply."""
        floors = {"glibc": self.glibc, "GLIBCXX": self.floor("GLIBCXX"), "macOS": self.macos}
        return {name: version for name, version in floors.items() if version}

    def floor(self, family: str) -> str | None:
        """The highest version needed of a family of symbol versions, such as `GLIBCXX`."""
        # libgcc_s defines a `GLIBC_2.0` of its own, on musl too.
        needs = (need for need in self.needs if family != "GLIBC" or not need.name.startswith("libgcc_s"))
        needed = (GLIBC_ABI_VERSIONS.get(version, version) for need in needs for version in need.versions)
        numbers = [match[1] for version in needed if (match := re.fullmatch(rf"{family}_({_NUMBER})", version))]
        return max(numbers, key=version_key, default=None)

    def runs_on(self, platform: Platform) -> bool:
        """Whether the binary can run on that platform, as far as its headers show."""
        if self.any_system and not (platform.is_apple or platform.os in ("win", "aix")):
            return self.platform.arch == platform.arch
        return platform in (self.platform, self.simulator) or (self.hybrid and platform in _WINDOWS_HYBRID)


def version_key(version: str) -> Version:
    """A sort key that puts `2.5` before `2.17`."""
    return tuple(int(number) for number in version.split("."))


def architecture_key(architecture: str) -> tuple[int, str]:
    """A sort key that puts GPU architectures in the order `90`, `90a`, `100`."""
    return int(architecture.rstrip("af")), architecture
