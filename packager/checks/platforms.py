"""`wrong-platform` and `unknown-platform`: is each binary where its users will look for it?"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from packager.checks.presence import stated_without_library
from packager.core.file_names import file_name
from packager.core.finding import Finding
from packager.core.platforms import Platform, named_in, spelled
from packager.core.text import count, listed
from packager.ecosystems.python.platform_tag import is_extension_module, tags_in
from packager.linking.known_libraries import has_rules
from packager.linking.loader import PlacedBinary
from packager.linking.package_view import PackageView
from packager.linking.places import (
    declared_platforms,
    place_of,
    platforms_named,
    runtime_identifier,
    tells_own_platform,
)
from packager.model.layout import JarLayout, Slot
from packager.model.tree import Entry, Tree

# Elsewhere one name may cover several ABIs, as `mips64` and `ppc` do.
_WELL_KNOWN = ("x64", "x86", "arm64", "arm", "ppc64le", "ppc64", "s390x", "riscv64", "loongarch64")
_DOTNET_SPELLING = re.compile(
    r"(?:win\d*|osx|linux(?:-musl)?|ubuntu|alpine|android|ios|freebsd|solaris|illumos)[.\d]*"
    r"-(?:x64|x86|arm64|arm|armel|armv6|ppc64le|s390x|riscv64|loongarch64|mips64)"
)


def wrong_platforms(view: PackageView) -> Iterator[Finding]:
    unplaced = []
    for entry in _checked(view):
        binaries = entry.blob.native
        if not (place := place_of(view, entry.path)):
            unplaced.append(entry)
            yield from _against_own_name(view, entry)
        elif not any(map(place.suits, binaries)):
            within = entry.path[entry.path.rindex(place.name) :] if place.name in entry.path else entry.path
            if place.is_certain or not any(tells_own_platform(within, b, place.platforms[0]) for b in binaries):
                where = "its folder" if place.name == str(place.platforms[0]) else f"`{place.name}`"
                yield _misplaced(entry, place.platforms, f"{where} is for")
    if claimed := declared_platforms(view):
        said = "the wheel's tag says" if view.tree.kind == "wheel" else "the package's name says"
        # Those in a folder that is named like the package have been judged by that folder.
        others = [entry for entry in _checked(view) if not _is_placed_for(view, entry, claimed)]
        yield from _against_claim(view, others, claimed, said)
    elif view.tree.kind == "wheel" and tags_in(view.tree.name) == ["any"]:
        yield from _native_code_in_pure_wheel(unplaced)


def stated_platform_findings(tree: Tree) -> list[Finding]:
    """Hold an input to the platform that was stated for it with `PLATFORM=INPUT`."""
    if not tree.stated:
        return []
    view = PackageView(tree)
    wrong = _against_claim(view, _checked(view), tree.stated, "its input was stated to be for")
    return [replace(finding, package=tree.name) for finding in [*wrong, *stated_without_library(view)]]


def unknown_platforms(view: PackageView) -> Iterator[Finding]:
    slots = [(entry, view.slot(entry.path)) for entry in view.code]
    loaded = {slot.library for _, slot in slots if slot and slot.platforms}
    for entry, slot in slots:
        if entry.blob.binaries and not any(map(has_rules, entry.blob.platforms)):
            continue
        if view.jar and slot and not slot.platforms:
            yield from _unread_by_loader(view, view.jar, slot, entry, loaded)
        identifier = (runtime_identifier(view, entry.path) or "").lower()
        if (meant := spelled(identifier)) and not _DOTNET_SPELLING.fullmatch(identifier):
            read = [each for each in meant if _DOTNET_SPELLING.fullmatch(str(each))]
            cure = f"name the folder {listed(read)}"
            if not read:
                cure = f"it does not run on {listed(meant)}, so leave the folder out"
            message = f".NET never reads `runtimes/{identifier}`, so programs build and then fail to load it; {cure}"
            yield Finding.error("unknown-platform", entry.path, message)


def unchecked_platforms(view: PackageView) -> Iterator[Finding]:
    unchecked = [placed for placed in view.binaries if not has_rules(placed.binary.platform)]
    if unchecked:
        platforms = listed(sorted(placed.binary.platform for placed in unchecked))
        message = f"pkg has no rules for {platforms}, so it carries {count(len(unchecked), 'file')} unchecked"
        yield Finding.note("unknown-platform", view.tree.name, message)


def _checked(view: PackageView) -> list[Entry]:
    return [entry for entry in view.code if entry.blob.native]


def _against_own_name(view: PackageView, entry: Entry) -> Iterator[Finding]:
    """`libx-linux-x86_64.so`. Such names seldom tell the C library, and Python's say `gnu` on musl too."""
    named = platforms_named(file_name(entry.path)) if view.tree.kind != "file" else ()
    found = entry.blob.platforms
    fits = any(own.arch.removesuffix("le") == each.arch.removesuffix("le") for own in found for each in named)
    if named and not fits and not is_extension_module(entry.path):
        yield _misplaced(entry, named, "its name says")


def _is_placed_for(view: PackageView, entry: Entry, platforms: tuple[Platform, ...]) -> bool:
    place = place_of(view, entry.path)
    return place is not None and place.platforms == platforms and len(platforms) == 1


def _against_claim(
    view: PackageView, entries: Sequence[Entry], claimed: Sequence[Platform], said: str
) -> Iterator[Finding]:
    """Files for other platforms may come along where they are named so, and the claimed one has its own."""
    extensions = [placed for placed in view.binaries if is_extension_module(placed.path)]
    has_own_code, has_own_extension = (_serve(binaries, claimed) for binaries in (view.binaries, extensions))
    for entry in entries:
        binaries = entry.blob.native
        if not (unserved := [each for each in claimed if not any(binary.runs_on(each) for binary in binaries)]):
            continue
        place = place_of(view, entry.path)
        is_named_so = any(map(place.suits, binaries)) if place else False
        is_named_so |= tells_own_platform(entry.path, binaries[0], unserved[0])
        if not (is_named_so and (has_own_extension if is_extension_module(entry.path) else has_own_code)):
            yield _misplaced(entry, claimed, said, is_all_there_is=not has_own_code)


def _serve(binaries: Sequence[PlacedBinary], platforms: Sequence[Platform]) -> bool:
    return all(any(placed.binary.runs_on(platform) for placed in binaries) for platform in platforms)


def _misplaced(entry: Entry, expected: Sequence[Platform], said: str, *, is_all_there_is: bool = False) -> Finding:
    message = (
        f"is built for {listed(entry.blob.platforms)}, but {said} {listed(expected)}, whose users cannot load it; "
        "take it from that platform's build"
    )
    # A library has to fit its host, but a helper program is a process of its own, which the system may well run.
    is_needed = is_all_there_is or entry.blob.native[0].role == "library"
    is_certain = is_needed and any(has_rules(each) and each.arch in _WELL_KNOWN for each in expected)
    return Finding("wrong-platform", "error" if is_certain else "warning", entry.path, message)


def _native_code_in_pure_wheel(entries: Sequence[Entry]) -> Iterator[Finding]:
    """A wheel for all platforms may carry a library for each. With a library for one, it is not such a wheel."""
    by_platforms: dict[tuple[Platform, ...], list[Entry]] = defaultdict(list)
    for entry in entries:
        if entry.blob.native[0].role == "library":
            by_platforms[entry.blob.platforms].append(entry)
    if len(by_platforms) == 1:
        ((platforms, libraries),) = by_platforms.items()
        library = max(libraries, key=lambda entry: is_extension_module(entry.path))
        message = (
            f"is built for {listed(platforms)}, but the tag `any` has pip install the wheel everywhere; "
            "`pkg wheel` gives it the tag that it earns"
        )
        yield Finding.error("wrong-platform", library.path, message)


def _unread_by_loader(
    view: PackageView, jar: JarLayout, slot: Slot, entry: Entry, loaded: set[str | None]
) -> Iterator[Finding]:
    """Where the layout was only recognised, the file may be for another loader, or for a later version of this one."""
    platforms = entry.blob.platforms or named_in(slot.token)
    tokens = [token for token in map(jar.token, platforms) if token]
    start, end = slot.span
    is_also_in_place = any(entry.path[:start] + token + entry.path[end:] in view.files for token in tokens)
    cure = f"it belongs in `{listed(tokens)}`" if tokens else "the layout has no place for its platform"
    message = f"the loader never reads `{slot.token}`, so users of {listed(platforms) or 'it'} do not get it; {cure}"
    if view.named_layout or jar.extracts or (slot.library in loaded and tokens and not is_also_in_place):
        yield Finding.error("unknown-platform", entry.path, message)
    elif slot.library in loaded or named_in(slot.token):
        yield Finding.warning("unknown-platform", entry.path, message)
