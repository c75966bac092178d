"""Find Android's ABIs in the names of folders and files."""

import re

from packager.core.platforms import Platform, android_platform, named_in

_ABI = r"arm64[-_]v8a|armeabi(?:[-_]v7a)?|x86[-_]64|x86|riscv64"
_ABI_WORD = re.compile(rf"(?<![a-z0-9])(?:{_ABI})(?![a-z0-9])", re.IGNORECASE)
_BUILD_WORDS = re.compile(
    rf"(?:^|[-_.])(?:(?:android[-_.])?(?:{_ABI}|aarch64|arm64|armv7a?|arm|x64|i686)(?:-linux-android(?:eabi)?)?"
    r"|release|debug)(?=$|[-_.])",
    re.IGNORECASE,
)


def platforms_in(name: str) -> tuple[Platform, ...]:
    """The platform in one name: `android-arm64`, `linux-x64`, or an ABI without a system, as in `build-x86_64`."""
    if named := named_in(name):
        return named
    if not (abis := {word.lower() for word in _ABI_WORD.findall(name)}) or len(abis) > 1:
        return ()
    platform = android_platform(abis.pop().replace("_v", "-v").replace("-64", "_64"))
    return (platform,) if platform else ()


def without_abi(stem: str) -> str:
    """`engine-1.0` for `engine-1.0-arm64-v8a`, and `engine` for Gradle's `engine-x86-release`."""
    return _BUILD_WORDS.sub("", stem).lstrip("-_.")


def first_api_level(platform: Platform) -> int:
    """The oldest Android that has this ABI. No library for it can need less."""
    return {"arm64": 21, "x64": 21, "riscv64": 35}.get(platform.arch, 1)
