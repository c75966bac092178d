"""The platform that a file's path in a package, or the package's name, declares for it."""

import functools
import re

from packager.binaries.facts import Binary
from packager.core.file_names import file_name, folder_of
from packager.core.platforms import Platform, named_in, strictly_named_in
from packager.linking.package_view import PackageView
from packager.model.entry import Entry
from packager.model.format import Place

# Words for architectures and C libraries in paths. They match more loosely than `Platform.parse` does.
_ARCHITECTURE_WORDS = {
    "x86": r"x86(?!-?64)|i[3-6]86|ia32|(?<!\d)(?<!\d-)32(?!\d)",
    "x64": r"x86-?64|amd64|x64",
    "arm": r"(?<![a-z])arm(?!-?64)",
    "arm64": r"arm-?64|aarch-?64|armv8",
    "ppc64le": r"ppc-?64",
    "ppc64": r"ppc-?64(?!-?(?:le|el))",
}
_LIBC_WORDS = {"linux-musl": r"musl|alpine", "android": r"android|bionic"}


def place_of(view: PackageView, path: str) -> Place | None:
    """The part of a path that declares a file's platform.

    That is the part which the package's loader chooses by, or else the innermost folder that names a platform.
    """
    if (place := loaders_place(view, path)) or view.format.platform_folder(path):
        return place
    return _place_from_folder_names(folder_of(path))


def loaders_place(view: PackageView, path: str) -> Place | None:
    """The part of a path by which the package's loader chooses this file. None if it reads it on no platform."""
    if (slot := view.slot(path)) and slot.platforms:
        return Place(slot.token, slot.platforms, is_certain=True)
    place = view.format.platform_folder(path)
    return place if place and place.platforms else None


def tells_own_platform(path: str, binary: Binary, unlike: Platform) -> bool:
    """Whether a path names how a binary's platform differs from `unlike`, as `attach_x86.dll` does in an x64 wheel."""
    own = binary.platform
    words = _ARCHITECTURE_WORDS.get(own.arch, re.escape(own.arch))
    if unlike.os == "linux" and own.os in _LIBC_WORDS:
        words = _LIBC_WORDS[own.os]
    elif own.os != unlike.os:
        path = file_name(path)  # The folders are named for the other system, so ignore them.
    elif (own.arch, unlike.arch) == ("x64", "x86"):
        words += "|64"
    return own in named_in(file_name(path)) or re.search(words, re.sub(r"[_./\s]", "-", path.lower())) is not None


def platforms_served(view: PackageView, entry: Entry) -> tuple[Platform, ...]:
    """The platforms whose users can load a library. For a file that is no valid binary, the declared platforms."""
    place = place_of(view, entry.path)
    meant = place.platforms if place else view.declared_platforms or view.tree.stated
    if not (binaries := entry.blob.native):
        return meant
    suited = entry.blob.fitting(meant)
    if place and place.is_certain:
        return suited
    if view.slot(entry.path) and view.loader and view.loader.extracts:
        return ()  # In a folder that the loader never reads.
    if view.format.has_platform_tags and view.declared_platforms:
        return entry.blob.fitting(view.declared_platforms)
    return suited if suited and binaries[0].any_system else entry.blob.platforms


@functools.lru_cache(maxsize=1024)
def _place_from_folder_names(folder: str) -> Place | None:
    names = folder.split("/")
    for start in reversed(range(len(names))):
        for name in dict.fromkeys([names[start], "/".join(names[start : start + 2])]):
            if platforms := strictly_named_in(name):
                return Place(name, platforms, is_certain=False)
    return None
