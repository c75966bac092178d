"""Platforms, and the many ways that people spell them."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from packager.core.errors import UsageError
from packager.core.regex import Regex
from packager.core.text import split_list

_SIMULATOR = "simulator"
_SIMULATED = ("ios", "tvos", "watchos", "visionos")
_ANDROID_ABIS = {"arm64": "arm64-v8a", "arm": "armeabi-v7a", "x86": "x86", "x64": "x86_64", "riscv64": "riscv64"}
_FORMER_ANDROID_ABIS = {"armeabi": "arm", "mips": "mips", "mips64": "mips64"}
_SYSTEMS = {
    "linux-musl": r"linux-?musl|musllinux(?:-\d-\d)?|alpine|musl",
    "android": r"(?:linux-)?android",
    "linux": r"manylinux(?:-2-\d+|\d+)?|linuxglibc|linux|ubuntu",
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
# As .NET spells them (`iossimulator-arm64`), and as an XCFramework's folders do (`ios-arm64-simulator`).
_APPLE = Regex(
    rf"(?:maccatalyst|(?P<device>{'|'.join(_SIMULATED)})(?:simulator)?)-(?P<arch>{_ANY_ARCHITECTURE})"
    r"(?:-simulator|-maccatalyst)?"
)


@dataclass(frozen=True, order=True, slots=True)
class Platform:
    """An operating system and an architecture (`x64`, `arm64`, ...), named as in .NET's runtime identifiers.

    Binaries for two systems cannot be mixed, so `linux-musl`, `iossimulator` and `maccatalyst` are systems of their
    own beside `linux`, `ios` and `osx`.
    """

    os: str
    arch: str

    def __str__(self) -> str:
        return f"{self.os}-{self.arch}"

    @property
    def device(self) -> "Platform":
        """The platform that a simulator stands in for. Any other platform is its own device."""
        return Platform(self.os.removesuffix(_SIMULATOR), self.arch) if self.os.endswith(_SIMULATOR) else self

    @property
    def is_apple(self) -> bool:
        return self.device.os in ("osx", "maccatalyst", *_SIMULATED)

    @property
    def android_abi(self) -> str | None:
        """The NDK's name for an Android platform, such as `arm64-v8a`."""
        return _ANDROID_ABIS.get(self.arch) if self.os == "android" else None

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read one platform in any common spelling."""
        platforms = spelled(text) or apple_platform(text)
        if len(platforms) != 1:
            hint = "write it like linux-x64, linux-musl-arm64, osx-arm64 or win-x64"
            raise UsageError(f"`{text}` is not a platform", hint=hint)
        return cls(platforms[0].os, platforms[0].arch)


BOTH_MACS = Platform("osx", "arm64"), Platform("osx", "x64")
"""The platforms of a universal macOS binary, sorted."""


def android_platform(abi: str) -> Platform | None:
    """The platform of one of the NDK's ABIs, such as `arm64-v8a`, or of one that it has dropped."""
    arch = {name: arch for arch, name in _ANDROID_ABIS.items()}.get(abi) or _FORMER_ANDROID_ABIS.get(abi)
    return Platform("android", arch) if arch else None


def spelled(text: str) -> tuple[Platform, ...]:
    """The platforms that the whole of `text` spells: none, one, or the two of a universal macOS build."""
    return _search(text, "^{}$")


def spelled_architecture(text: str) -> str | None:
    """The architecture that the whole of `text` spells. None for `32`, `64` and `universal`, which name none."""
    plain = text.lower().replace("_", "-")
    if plain.isdigit() or plain.startswith(_UNIVERSAL) or not re.fullmatch(_ANY_ARCHITECTURE, plain):
        return None
    return _canonical(plain, _ARCHITECTURES)


def named_in(name: str) -> tuple[Platform, ...]:
    """The platform somewhere in a name or path, such as `onnxruntime-java-linux-x64-gpu`."""
    return _search(name, "(?<![a-z0-9]){}(?![a-z0-9])")


def parse_platforms(lists: Iterable[str]) -> tuple[Platform, ...]:
    """Read lists as people type them: split at commas, semicolons or white space."""
    words = [word for text in lists for word in split_list(text)]
    return tuple(sorted({platform for word in words for platform in spelled(word) or [Platform.parse(word)]}))


@functools.lru_cache(maxsize=1024)
def _search(text: str, template: str) -> tuple[Platform, ...]:
    plain = re.sub(r"[_./\s]", "-", text.strip().lower())
    for spelling in _SPELLINGS:
        if match := re.search(template.format(spelling), plain):
            system = _canonical(match["system"], _SYSTEMS)
            if system == "linux" and match["libc"] == "musl":
                system = "linux-musl"
            arch = _canonical(match["arch"], _ARCHITECTURES)
            if system == "ios":
                system = _apple_variant(system, plain, arch)
            return tuple(Platform(system, each) for each in (["arm64", "x64"] if arch == _UNIVERSAL else [arch]))
    return ()


def _apple_variant(device: str, name: str, arch: str) -> str:
    """Whether a name means the device's system, its simulator or Mac Catalyst. No device has an Intel CPU."""
    if re.search(r"catalyst|macabi", name):
        return "maccatalyst"
    is_simulator = arch in ("x86", "x64") or re.search(r"simulator|(?<![a-z])sim(?![a-z])", name)
    return device + _SIMULATOR if is_simulator else device


def apple_platform(text: str) -> tuple[Platform, ...]:
    """Apple's further systems and simulators. Users can state them, but they are not looked for in names."""
    plain = re.sub(r"[_./\s]", "-", text.strip().lower())
    if not (match := _APPLE.fullmatch(plain)) or re.fullmatch(_ARCHITECTURES[_UNIVERSAL], match["arch"]):
        return ()
    arch = _canonical(match["arch"], _ARCHITECTURES)
    return (Platform(_apple_variant(match["device"], plain, arch), arch),)


def _canonical(word: str, table: dict[str, str]) -> str:
    if word in table:
        return word
    return next(name for name, spellings in table.items() if re.fullmatch(spellings, word))


def strictly_named_in(name: str) -> tuple[Platform, ...]:
    """Like `named_in`, but without the guesses that are too weak to base a finding on."""
    platforms = named_in(re.sub(r"-\d+(?:\.\d+)+", "", name))  # The 64 of `x-linux-64.0.1` is a version.
    # By itself, `win32` means any Windows as often as it means 32-bit Windows.
    if platforms == (Platform("win", "x86"),) and not re.search(r"x86|i[3-6]86|win(?:dows)?[-_/]32", name.lower()):
        return ()
    return platforms
