"""Parse a wheel's platform tag into the platforms and minimum system versions that it promises."""

import re

from packager.binaries.facts import Version
from packager.core.platforms import Platform, spelled
from packager.core.regex import Regex
from packager.ecosystems.python.metadata.names import Tags, WheelName
from packager.model.format import Promise

_OLD_MANYLINUX = {"manylinux1": "manylinux_2_5", "manylinux2010": "manylinux_2_12", "manylinux2014": "manylinux_2_17"}
_VERSIONED = Regex(r"(manylinux|musllinux|macosx|android)_(\d{1,3})(?:_(\d{1,3}))?_(\w+)")
_IOS = Regex(r"ios_(\d{1,3})_(\d{1,3})_(?P<machine>arm64|x86_64)_iphone(?:os|(?P<simulator>simulator))")
SKIPPED_MACOS = range(16, 26)
"""Major versions that never existed: macOS 26 followed 15."""


def promise_of(tag: str) -> Promise:
    if ios := _IOS.fullmatch(tag.lower()):
        return Promise(tag, (Platform.parse(f"ios{ios['simulator'] or ''}-{ios['machine']}"),))
    policy, _, machine = tag.lower().partition("_")
    if not (match := _VERSIONED.fullmatch(f"{_OLD_MANYLINUX.get(policy, policy)}_{machine}")):
        return Promise(tag, spelled(tag))
    system, version = match[1], (int(match[2]), int(match[3] or 0))
    # `intel`, `universal` and `fat64` are the old sets of architectures, of which only x86-64 is left.
    machine = "x86_64" if re.fullmatch(r"intel|universal|fat\d+", match[4]) else match[4]
    return Promise(
        tag,
        spelled(f"{system.replace('manylinux', 'linux')}-{machine}"),
        glibc=version if system == "manylinux" else None,
        macos=version if system == "macosx" else None,
        musl=version if system == "musllinux" else None,
    )


def mobile_floor(tag: str) -> Version | None:
    """The oldest iOS, or Android API level, that a tag promises. None for the tag of any other system."""
    if ios := _IOS.fullmatch(tag):
        return int(ios[1]), int(ios[2])
    match = _VERSIONED.fullmatch(tag)
    return (int(match[2]),) if match and match[1] == "android" else None


def platform_tags(file_name: str) -> list[str]:
    """The platform tags in a wheel's file name."""
    return name.tags.platform_tags if (name := WheelName.split(file_name)) else []


def platforms_of_tags(tags: Tags) -> tuple[Platform, ...]:
    return tuple(sorted({each for tag in tags.platform_tags for each in promise_of(tag).platforms}))
