"""Which platform a file's place in a package, or the package's name, says that it is for."""

import re
from dataclasses import dataclass

from packager.archives.tree import Entry
from packager.binaries.facts import Binary
from packager.checks.subject import Subject
from packager.checks.wheel_tags import promise_of, tags_in
from packager.core.file_names import file_name, folder_of
from packager.core.platforms import Platform, named_in, spelled

_RUNTIME_FOLDER = re.compile(r"runtimes/([^/]+)/native(?:/|$)", re.IGNORECASE)
_SYSTEM_VERSION = re.compile(r"^(win|osx|ubuntu|alpine)(?:\.[\d.]+|7|81?|10)(?=-)")
# Words that people use more loosely than `Platform` does, and what else they turn out to mean.
_LOOSE_WORDS = {
    "x86": r"x86(?!-?64)|i[3-6]86|ia32|(?<!\d)32(?!\d)",
    "x64": r"x86-?64|amd64|x64|(?<!arm)(?<!arm-)(?<!aarch)(?<!aarch-)(?<!\d)64(?!\d)",
    "arm": r"arm(?!-?64)",
    "arm64": r"arm-?64|aarch-?64|armv8",
    "ppc64le": r"ppc-?64",
    "ppc64": r"ppc-?64(?!-?(?:le|el))",
    "linux-musl": r"musl|alpine",
    "android": r"android|bionic",
}


@dataclass(frozen=True, slots=True)
class Place:
    name: str
    """The platform as the path spells it."""
    platforms: tuple[Platform, ...]
    is_certain: bool
    """A loader is known to read it so; else `pkg` only goes by the words."""

    def suits(self, binary: Binary) -> bool:
        return any(map(binary.runs_on, self.platforms))


def place_of(subject: Subject, path: str) -> Place | None:
    """What the innermost folder that names a platform says of this file."""
    if (slot := subject.slot(path)) and slot.platforms:
        return Place(slot.token, slot.platforms, is_certain=True)
    if identifier := runtime_identifier(subject, path):
        platforms = spelled(_SYSTEM_VERSION.sub(r"\1", identifier.lower()))
        return Place(identifier, platforms, is_certain=True) if platforms else None
    names = folder_of(path).split("/")
    for start in reversed(range(len(names))):
        for name in dict.fromkeys([names[start], "/".join(names[start : start + 2])]):
            if platforms := _named(name):
                return Place(name, platforms, is_certain=False)
    return None


def runtime_identifier(subject: Subject, path: str) -> str | None:
    """The `linux-x64` of a NuGet package's `runtimes/linux-x64/native/`."""
    match = _RUNTIME_FOLDER.match(path) if subject.tree.kind == "nupkg" else None
    return match[1] if match else None


def claimed_platforms(subject: Subject) -> tuple[Platform, ...]:
    """What the package as a whole says that it is for, in a wheel's tags or in any other name."""
    if subject.tree.kind == "wheel":
        return tuple(sorted({each for tag in tags_in(subject.tree.name) for each in promise_of(tag).platforms}))
    return _named(subject.tree.stem)


def tells_own_platform(path: str, binary: Binary, unlike: Platform) -> bool:
    """Whether a path has a word for what sets this binary apart, as `attach_x86.dll` has in an x64 wheel."""
    own = binary.platform
    plain = re.sub(r"[_./\s]", "-", path.lower())
    if own in named_in(file_name(path)):
        return True
    if own.os != unlike.os:
        differs_by_libc = unlike.os == "linux" and own.os in _LOOSE_WORDS
        return re.search(_LOOSE_WORDS[own.os], plain) is not None if differs_by_libc else _has_own_suffix(path, own)
    return re.search(_LOOSE_WORDS.get(own.arch, re.escape(own.arch)), plain) is not None


def platforms_served(subject: Subject, entry: Entry) -> tuple[Platform, ...]:
    """Where a library can be used; for a file that is only named as one, where it was meant to be."""
    place = place_of(subject, entry.path)
    meant = place.platforms if place else claimed_platforms(subject) or subject.tree.stated
    if not (binaries := entry.blob.native):
        return meant
    suited = tuple(each for each in meant if any(binary.runs_on(each) for binary in binaries))
    slot = subject.slot(entry.path)
    if (place and place.is_certain) or (meant and subject.tree.kind == "wheel") or slot:
        return suited if not slot or slot.platforms else ()
    return suited if suited and binaries[0].any_system else entry.blob.platforms


def _named(name: str) -> tuple[Platform, ...]:
    platforms = named_in(name)
    # By itself `win32` is as often the name of Windows as of its 32-bit kind.
    if platforms == (Platform("win", "x86"),) and not re.search(r"x86|i[3-6]86|win(?:dows)?[-_/]32", name.lower()):
        return ()
    return platforms


def _has_own_suffix(path: str, platform: Platform) -> bool:
    """`attach_x86.dll` in a Linux wheel is one of a set, since it names an architecture."""
    name = re.sub(r"[_.\s]", "-", file_name(path).lower())
    return re.search(_LOOSE_WORDS.get(platform.arch, re.escape(platform.arch)), name) is not None
