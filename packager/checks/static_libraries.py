"""`wrong-platform` for static libraries and import libraries."""

import re
from collections.abc import Iterator, Sequence

from packager.binaries.static_library import StaticLibrary
from packager.core.file_names import file_name, folder_of, is_litter
from packager.core.finding import Finding, Severity
from packager.core.platforms import Platform, strictly_named_in
from packager.core.regex import Regex
from packager.core.rule_ids import RuleId
from packager.core.text import listed
from packager.linking.known_libraries import has_rules
from packager.linking.package_view import PackageView
from packager.linking.places import architecture_folder, place_of, tells_own_platform
from packager.model.format import Place

_Libraries = dict[str, StaticLibrary]
"""By path."""

# A folder with one of these names may be for the whole family.
_FAMILIES = {"x64": "x86", "arm64": "arm", "arm64e": "arm64", "ppc64le": "ppc64"}
_LIBRARY_FOLDER = Regex(r"(?:lib(?:32|64|s)?/)?[^/]+", re.IGNORECASE)


def wrong_platforms(view: PackageView) -> Iterator[Finding]:
    libraries = _static_libraries(view)
    declared = view.declared_platforms if libraries else ()
    for path, library in libraries.items():
        place = place_of(view, path)
        if place and not any(map(library.suits, place.platforms)):
            yield from _compare_with_folder(view, libraries, path, place)
        elif not place and (named := _platforms_in_name(view, path)) and not _has_architecture(library, named):
            yield _misplaced(path, library, named, "its name says", is_certain=True)
        elif declared:
            yield from _compare_with_declared(view, libraries, path, declared, f"{view.format.platform_source} says")
        elif not place:
            yield from _compare_with_architecture(path, library)


def stated_platforms(view: PackageView) -> Iterator[Finding]:
    """Check an input against the platforms that were stated for it with `PLATFORM=INPUT`."""
    libraries = _static_libraries(view)
    for path in libraries:
        yield from _compare_with_declared(view, libraries, path, view.tree.stated, "its input was stated to be for")


def _static_libraries(view: PackageView) -> _Libraries:
    found = ((path, entry.blob.static_library) for path, entry in view.files.items())
    return {path: library for path, library in found if library and library.targets and not is_litter(path)}


def _compare_with_folder(view: PackageView, libraries: _Libraries, path: str, place: Place) -> Iterator[Finding]:
    """A library deep inside a platform's folder may be a cross compiler's, which is for another platform on purpose."""
    library, promised = libraries[path], place.platforms[0]
    start = path.rindex(place.name) if place.name in path else 0
    if not place.is_certain and _is_named_for_own_platform(path[start:], library, promised):
        return
    folder, _, below = path.rpartition(f"{place.name}/")
    is_certain = (
        place.is_certain
        or _LIBRARY_FOLDER.fullmatch(below) is not None
        or not _code_for(view, libraries, promised, f"{folder}{place.name}/")
    )
    yield _misplaced(path, library, place.platforms, f"`{place.name}` is for", is_certain=is_certain)


def _compare_with_architecture(path: str, library: StaticLibrary) -> Iterator[Finding]:
    """Check a library against a name like `lib/x64/`, which has an architecture but no system."""
    if not (named := architecture_folder(path)):
        return
    folder, arch = named
    for own in (target.arch for target in library.targets):
        is_named_so = tells_own_platform(path, Platform("linux", own), Platform("linux", arch))
        if is_named_so or own == arch or _FAMILIES.get(own) == file_name(folder).lower():
            return
    message = _message(library, f"`{file_name(folder)}` is for {arch}")
    is_certain = _LIBRARY_FOLDER.compiled.fullmatch(path, len(folder) + 1) is not None
    yield Finding(RuleId.WRONG_PLATFORM, "error" if is_certain else "warning", path, message, cause=message)


def _compare_with_declared(
    view: PackageView, libraries: _Libraries, path: str, declared: Sequence[Platform], source: str
) -> Iterator[Finding]:
    """Where the platform has code of its own, a library for another may be unused, or be there for cross compiling.

    It is still an error if it has the name of a library for that platform, and nothing else can be linked in its place.
    """
    library = libraries[path]
    if not (unserved := next((each for each in declared if not library.suits(each)), None)):
        return
    own_code = _code_for(view, libraries, unserved)
    place = place_of(view, path)
    is_in_own_folder = place and place.platforms != tuple(declared) and any(map(library.suits, place.platforms))
    if own_code and (is_in_own_folder or _is_named_for_own_platform(path, library, unserved)):
        return
    namesakes = [other for other in own_code if _stem(other) == _stem(path)]
    is_counterpart = (
        any(folder_of(other) == folder_of(path) for other in namesakes)
        and not any(other in libraries for other in namesakes)
        and library.targets[0].has_format_of(unserved)
    )
    yield _misplaced(path, library, declared, source, is_certain=is_counterpart or not own_code)


def _code_for(view: PackageView, libraries: _Libraries, platform: Platform, folder: str = "") -> list[str]:
    """The paths of the binaries and the static libraries for a platform that are below `folder`."""
    shared = (placed.path for placed in view.binaries if placed.binary.runs_on(platform))
    static = (path for path, library in libraries.items() if library.suits(platform))
    return [path for path in (*shared, *static) if path.startswith(folder)]


def _stem(path: str) -> str:
    return file_name(path).partition(".")[0].lower()


def _platforms_in_name(view: PackageView, path: str) -> tuple[Platform, ...]:
    """A loose file is left out, because its name is also the package's."""
    return strictly_named_in(file_name(path)) if view.tree.container != "file" else ()


def _has_architecture(library: StaticLibrary, platforms: Sequence[Platform]) -> bool:
    architectures = {platform.arch.removesuffix("le") for platform in platforms}
    return any(target.arch.removesuffix("le") in architectures for target in library.targets)


def _is_named_for_own_platform(path: str, library: StaticLibrary, unlike: Platform) -> bool:
    for target in library.targets:
        if target.has_format_of(unlike) and target.arch == unlike.arch:
            continue  # Only Apple's systems can differ so, and the architecture in a path does not tell them apart.
        default = unlike.os if target.has_format_of(unlike) else "osx" if target.format == "macho" else "linux"
        own = Platform(target.os or default, target.arch)
        if tells_own_platform(path, own, unlike):
            return True
    return False


def _misplaced(
    path: str, library: StaticLibrary, expected: Sequence[Platform], source: str, *, is_certain: bool
) -> Finding:
    message = _message(library, f"{source} {listed(expected)}")
    severity: Severity = "error" if is_certain and any(map(has_rules, expected)) else "warning"
    return Finding(RuleId.WRONG_PLATFORM, severity, path, message, cause=message)


def _message(library: StaticLibrary, promise: str) -> str:
    return (
        f"is a static library for {listed(library.targets)}, but {promise}, whose users cannot link it; "
        "take it from that platform's build"
    )
