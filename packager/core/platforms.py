"""Platforms, and the many ways that people spell them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from packager.core.errors import UsageError
from packager.core.text import split_list

_SYSTEMS = {
    "linux-musl": r"linux-musl|musllinux(?:-\d-\d)?|alpine|musl",
    "android": r"(?:linux-)?android",
    "linux": r"manylinux(?:-2-\d+|\d+)?|linux|ubuntu",
    "osx": r"macosx(?:-\d+-\d+)?|mac-?os(?:-?x)?|osx|darwin|mac",
    "win": r"windows|win32|win64|win",
    "ios": r"ios",
    "freebsd": r"freebsd",
    "openbsd": r"openbsd",
    "netbsd": r"netbsd",
    "dragonfly": r"dragonfly(?:bsd)?",
    "solaris": r"solaris|sunos|illumos",
    "aix": r"aix",
}
_UNIVERSAL = "universal"
_ARCHITECTURES = {
    "x64": r"x86-?64|amd64|x64|64",
    "x86": r"x86-32|x86|i[3-6]86|386|ia32|32",
    "arm64": r"aarch-?64|arm-?64(?:-v8a)?|armv8",
    "arm": r"armeabi(?:-v7a)?|armv[5-7]l?|armhf|armel|arm32|arm",
    "ppc64le": r"(?:ppc|powerpc)64(?:le|el)",
    "ppc64": r"(?:ppc|powerpc)64",
    "ppc": r"ppc|powerpc",
    "s390x": r"s390x",
    "riscv64": r"riscv64",
    "loongarch64": r"loongarch64|loong64",
    "mips64": r"mips64(?:el|le)?",
    "sparc64": r"sparc64|sparcv9",
    "sparc": r"sparc",
    _UNIVERSAL: r"universal2?",
}
_ANY_SYSTEM = "|".join(_SYSTEMS.values())
_ANY_ARCHITECTURE = "|".join(_ARCHITECTURES.values())
_LIBC = r"(?:-(?P<libc>musl|gnu|glibc|msvc))?"
_SPELLINGS = [
    rf"(?P<system>{_ANY_SYSTEM})-?(?P<arch>{_ANY_ARCHITECTURE}){_LIBC}",
    rf"(?P<arch>{_ANY_ARCHITECTURE})-(?:(?:unknown|pc|apple)-)?(?P<system>{_ANY_SYSTEM}){_LIBC}",
]


@dataclass(frozen=True, order=True, slots=True)
class Platform:
    """An operating system (`linux`, `linux-musl`, `osx`, `win`, ...) and an architecture (`x64`, `arm64`, ...)."""

    os: str
    arch: str

    def __str__(self) -> str:
        return f"{self.os}-{self.arch}"

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read one platform in any common spelling."""
        platforms = spelled(text)
        if len(platforms) != 1:
            hint = "write it like linux-x64, linux-musl-arm64, osx-arm64 or win-x64"
            raise UsageError(f"`{text}` is not a platform", hint=hint)
        return cls(platforms[0].os, platforms[0].arch)


def spelled(text: str) -> tuple[Platform, ...]:
    """What the whole of `text` names: no platform, one, or the two of a universal macOS build."""
    return _search(text, "^{}$")


def named_in(name: str) -> tuple[Platform, ...]:
    """The platform somewhere in a name or path, such as `onnxruntime-java-linux-x64-gpu`."""
    return _search(name, "(?<![a-z0-9]){}(?![a-z0-9])")


def parse_platforms(lists: Iterable[str]) -> tuple[Platform, ...]:
    """Read lists as people type them: split at commas, semicolons or white space."""
    words = [word for text in lists for word in split_list(text)]
    return tuple(sorted({platform for word in words for platform in spelled(word) or [Platform.parse(word)]}))


def _search(text: str, frame: str) -> tuple[Platform, ...]:
    plain = re.sub(r"[_./\s]", "-", text.strip().lower())
    for spelling in _SPELLINGS:
        if match := re.search(frame.format(spelling), plain):
            system = _canonical(match["system"], _SYSTEMS)
            if system == "linux" and match["libc"] == "musl":
                system = "linux-musl"
            arch = _canonical(match["arch"], _ARCHITECTURES)
            return tuple(Platform(system, each) for each in (["arm64", "x64"] if arch == _UNIVERSAL else [arch]))
    return ()


def _canonical(word: str, table: dict[str, str]) -> str:
    return next(name for name, spellings in table.items() if re.fullmatch(spellings, word))
