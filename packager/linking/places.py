"""Which platform a file's place in a package, or the package's name, says that it is for."""

import functools
import re
from dataclasses import dataclass

from packager.binaries.facts import Binary
from packager.core.file_names import file_name, folder_of
from packager.core.platforms import Platform, named_in, spelled
from packager.ecosystems.python.platform_tag import promise_of, tags_in
from packager.linking.package_view import PackageView
from packager.model.tree import Entry

_RUNTIME_FOLDER = re.compile(r"runtimes/([^/]+)/native(?:/|$)", re.IGNORECASE)
_SYSTEM_VERSION = re.compile(r"^(win|osx|ubuntu|alpine)(?:\.[\d.]+|7|81?|10)(?=-)")
# Words for a platform as people use them, which is more loosely than `Platform` does.
_ARCHITECTURE_WORDS = {
    "x86": r"x86(?!-?64)|i[3-6]86|ia32|(?<!\d)(?<!\d-)32(?!\d)",
    "x64": r"x86-?64|amd64|x64",
    "arm": r"(?<![a-z])arm(?!-?64)",
    "arm64": r"arm-?64|aarch-?64|armv8",
    "ppc64le": r"ppc-?64",
    "ppc64": r"ppc-?64(?!-?(?:le|el))",
}
_LIBC_WORDS = {"linux-musl": r"musl|alpine", "android": r"android|bionic"}


@dataclass(frozen=True, slots=True)
class Place:
    name: str
    """The platform as the path spells it."""
    platforms: tuple[Platform, ...]
    is_certain: bool
    """A loader is known to read it so; else `pkg` only goes by the words."""

    def suits(self, binary: Binary) -> bool:
        return any(map(binary.runs_on, self.platforms))


def place_of(view: PackageView, path: str) -> Place | None:
    """What the loader takes this file for, or else the innermost folder that names a platform."""
    if (place := loaders_place(view, path)) or runtime_identifier(view, path):
        return place
    return _place_by_words(folder_of(path))


def loaders_place(view: PackageView, path: str) -> Place | None:
    if (slot := view.slot(path)) and slot.platforms:
        return Place(slot.token, slot.platforms, is_certain=True)
    identifier = runtime_identifier(view, path) or ""
    platforms = spelled(_SYSTEM_VERSION.sub(r"\1", identifier.lower())) if identifier else ()
    return Place(identifier, platforms, is_certain=True) if platforms else None


def runtime_identifier(view: PackageView, path: str) -> str | None:
    """The `linux-x64` of a NuGet package's `runtimes/linux-x64/native/`."""
    match = _RUNTIME_FOLDER.match(path) if view.tree.kind == "nupkg" else None
    return match[1] if match else None


def declared_platforms(view: PackageView) -> tuple[Platform, ...]:
    """What the package as a whole says that it is for, in a wheel's tags or in any other name."""
    if view.tree.kind != "wheel":
        return platforms_named(view.tree.stem)
    tags = tags_in(view.tree.name)
    if view.systems == {"linux-musl"}:
        # A plain `linux_x86_64` says nothing of the C library.
        tags = [re.sub("^linux_", "musllinux_1_2_", tag) for tag in tags]
    return tuple(sorted({platform for tag in tags for platform in promise_of(tag).platforms}))


def tells_own_platform(path: str, binary: Binary, unlike: Platform) -> bool:
    """Whether a path has a word for what sets this binary apart, as `attach_x86.dll` has in an x64 wheel."""
    own = binary.platform
    words = _ARCHITECTURE_WORDS.get(own.arch, re.escape(own.arch))
    if unlike.os == "linux" and own.os in _LIBC_WORDS:
        words = _LIBC_WORDS[own.os]
    elif own.os != unlike.os:
        path = file_name(path)  # The folders are those of the other system.
    elif (own.arch, unlike.arch) == ("x64", "x86"):
        words += "|64"
    return own in named_in(file_name(path)) or re.search(words, re.sub(r"[_./\s]", "-", path.lower())) is not None


def platforms_served(view: PackageView, entry: Entry) -> tuple[Platform, ...]:
    """Where a library can be used; for a file that is only named as one, where it was meant to be."""
    place = place_of(view, entry.path)
    meant = place.platforms if place else declared_platforms(view) or view.tree.stated
    if not (binaries := entry.blob.native):
        return meant
    suited = tuple(each for each in meant if any(binary.runs_on(each) for binary in binaries))
    if place and place.is_certain:
        return suited
    if view.slot(entry.path) and view.jar and view.jar.extracts:
        return ()  # In a folder that the loader never reads.
    if view.tree.kind == "wheel" and (claimed := declared_platforms(view)):
        return tuple(each for each in claimed if any(binary.runs_on(each) for binary in binaries))
    return suited if suited and binaries[0].any_system else entry.blob.platforms


@functools.lru_cache(maxsize=1024)
def _place_by_words(folder: str) -> Place | None:
    names = folder.split("/")
    for start in reversed(range(len(names))):
        for name in dict.fromkeys([names[start], "/".join(names[start : start + 2])]):
            if platforms := platforms_named(name):
                return Place(name, platforms, is_certain=False)
    return None


def platforms_named(name: str) -> tuple[Platform, ...]:
    platforms = named_in(re.sub(r"-\d+(?:\.\d+)+", "", name))  # The 64 of `x-linux-64.0.1` is a version.
    # By itself `win32` is as often the name of Windows as of its 32-bit kind.
    if platforms == (Platform("win", "x86"),) and not re.search(r"x86|i[3-6]86|win(?:dows)?[-_/]32", name.lower()):
        return ()
    return platforms
