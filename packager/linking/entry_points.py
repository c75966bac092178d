"""The binaries that a package's users load. Whatever those do not import is a plug-in or a helper, and optional."""

import re
from collections import defaultdict
from collections.abc import Sequence

from packager.core.file_names import file_name, library_name, matches
from packager.core.platforms import Platform
from packager.core.regex import Regex
from packager.linking.known_exports import hosts_of
from packager.linking.loader import PlacedBinary
from packager.linking.package_loader import PackageLoader
from packager.linking.resolution import Resolution
from packager.model.layout import Layout

_PLUG_IN_FOLDER = Regex(r"(?:^|/)(?:plug-?ins|qml)/", re.IGNORECASE)
_OTHER_SUFFIX = Regex(r"(?!.*\.(?:so|dll|dylib|jnilib|pyd|node)).*\.[a-z]\w*", re.IGNORECASE)


def entry_points(
    binaries: Sequence[PlacedBinary], resolution: Resolution, loader: PackageLoader, layout: Layout | None
) -> list[PlacedBinary]:
    ordinary = [placed for placed in binaries if not _is_named_as_plug_in(placed)]
    if not loader.format.is_package:
        return ordinary  # Nothing in a plain archive says which of these its users load.
    modules = [placed for placed in binaries if loader.format.host in hosts_of(placed)]
    with_modules = {placed.binary.platform for placed in modules}
    by_platform: dict[Platform, list[PlacedBinary]] = defaultdict(list)
    for placed in (each for each in ordinary if each.binary.platform not in with_modules):
        by_platform[placed.binary.platform].append(placed)
    return [
        *modules,
        *(
            each
            for each in binaries
            if loader.format.is_command(each.path) or _is_named_by_loader(each, loader, layout)
        ),
        *(placed for own in by_platform.values() for placed in _without_modules(own, resolution)),
    ]


def _is_named_as_plug_in(placed: PlacedBinary) -> bool:
    """Whether it is in a folder for plug-ins, or has the suffix of another host's modules, as `.mexa64` is MATLAB's."""
    has_own_suffix = placed.binary.role == "library" and _OTHER_SUFFIX.fullmatch(file_name(placed.path))
    return bool(has_own_suffix or _PLUG_IN_FOLDER.search(placed.path))


def _is_named_by_loader(placed: PlacedBinary, loader: PackageLoader, layout: Layout | None) -> bool:
    named = library_name(placed.path)
    if layout and named and matches(named.name, [*layout.required, *layout.companions]):
        return True
    return loader.is_fixed(placed) and loader.extracts(placed.path)


def _without_modules(binaries: list[PlacedBinary], resolution: Resolution) -> list[PlacedBinary]:
    """The entry points of a platform whose libraries are loaded by name, as ctypes, JNA and P/Invoke do.

    Beside libraries, a program that uses none of them is a helper.
    """
    programs = [placed for placed in binaries if placed.binary.role == "executable"]
    if not (libraries := [placed for placed in binaries if placed.binary.role == "library"]):
        return programs
    return [
        *libraries,
        *(placed for placed in programs if any(each.provider for each in resolution.imports_of(placed))),
    ]
