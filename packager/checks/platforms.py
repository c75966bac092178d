"""`wrong-platform` and `unknown-platform`: is each binary where its users will look for it?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from packager.checks.presence import stated_without_library
from packager.core.file_names import file_name, is_extension_module
from packager.core.finding import Finding
from packager.core.platforms import Platform, strictly_named_in
from packager.core.rule_ids import RuleId
from packager.core.text import count, listed
from packager.linking.known_libraries import has_rules
from packager.linking.loader import PlacedBinary
from packager.linking.package_view import PackageView
from packager.linking.places import place_of, tells_own_platform
from packager.model.entry import Entry
from packager.model.tree import Tree

# Other architectures' names may cover several ABIs, as `mips64` and `ppc` do, so a mismatch there is only a warning.
_UNAMBIGUOUS_ARCHITECTURES = ("x64", "x86", "arm64", "arm", "ppc64le", "ppc64", "s390x", "riscv64", "loongarch64")


def wrong_platforms(view: PackageView) -> Iterator[Finding]:
    for entry in _native_files(view):
        binaries = entry.blob.native
        if not (place := place_of(view, entry.path)):
            yield from _compare_with_file_name(view, entry)
        elif not any(map(place.suits, binaries)):
            within = entry.path[entry.path.rindex(place.name) :] if place.name in entry.path else entry.path
            if place.is_certain or not any(tells_own_platform(within, b, place.platforms[0]) for b in binaries):
                where = "its folder" if place.name == str(place.platforms[0]) else f"`{place.name}`"
                yield _misplaced(entry, place.platforms, f"{where} is for")
    if declared := view.declared_platforms:
        # Files in a folder for the package's own platform were checked against that folder above.
        others = [entry for entry in _native_files(view) if not _is_placed_for(view, entry, declared)]
        yield from _compare_with_declared(view, others, declared, f"{view.format.platform_source} says")


def stated_platform_findings(tree: Tree) -> list[Finding]:
    """Check an input against the platform that was stated for it with `PLATFORM=INPUT`."""
    if not tree.stated:
        return []
    view = PackageView(tree)
    wrong = _compare_with_declared(view, _native_files(view), tree.stated, "its input was stated to be for")
    return [replace(finding, package=tree.name) for finding in [*wrong, *stated_without_library(view)]]


def code_on_known_platforms(view: PackageView) -> Iterator[Entry]:
    """The package's code, without the binaries for platforms that `pkg` has no rules for."""
    return (entry for entry in view.code if not entry.blob.binaries or any(map(has_rules, entry.blob.platforms)))


def unchecked_platforms(view: PackageView) -> Iterator[Finding]:
    unchecked = [placed for placed in view.binaries if not has_rules(placed.binary.platform)]
    if unchecked:
        platforms = listed(sorted(placed.binary.platform for placed in unchecked))
        message = f"pkg has no rules for {platforms}, so it carries {count(len(unchecked), 'file')} unchecked"
        yield Finding.note(RuleId.UNKNOWN_PLATFORM, view.tree.name, message)


def _native_files(view: PackageView) -> list[Entry]:
    return [entry for entry in view.code if entry.blob.native]


def _compare_with_file_name(view: PackageView, entry: Entry) -> Iterator[Finding]:
    """Check a binary against the platform in its own name, as in `libx-linux-x86_64.so`.

    Only the architecture is compared: such names seldom give the C library, and Python's say `gnu` on musl too.
    """
    named = strictly_named_in(file_name(entry.path)) if view.tree.container != "file" else ()
    found = entry.blob.platforms
    fits = any(own.arch.removesuffix("le") == each.arch.removesuffix("le") for own in found for each in named)
    if named and not fits and not is_extension_module(entry.path):
        yield _misplaced(entry, named, "its name says")


def _is_placed_for(view: PackageView, entry: Entry, platforms: tuple[Platform, ...]) -> bool:
    place = place_of(view, entry.path)
    return place is not None and place.platforms == platforms and len(platforms) == 1


def _compare_with_declared(
    view: PackageView, entries: Sequence[Entry], declared: Sequence[Platform], source: str
) -> Iterator[Finding]:
    """Report the binaries that do not run on every declared platform.

    One for another platform is accepted if its path says so, and the declared platforms have binaries of their own.
    """
    extensions = [placed for placed in view.binaries if is_extension_module(placed.path)]
    has_own_code, has_own_extension = (_cover(binaries, declared) for binaries in (view.binaries, extensions))
    for entry in entries:
        binaries = entry.blob.native
        if not (unserved := [each for each in declared if not any(binary.runs_on(each) for binary in binaries)]):
            continue
        place = place_of(view, entry.path)
        is_named_so = any(map(place.suits, binaries)) if place else False
        is_named_so |= tells_own_platform(entry.path, binaries[0], unserved[0])
        if not (is_named_so and (has_own_extension if is_extension_module(entry.path) else has_own_code)):
            yield _misplaced(entry, declared, source, is_only_code=not has_own_code)


def _cover(binaries: Sequence[PlacedBinary], platforms: Sequence[Platform]) -> bool:
    return all(any(placed.binary.runs_on(platform) for placed in binaries) for platform in platforms)


def _misplaced(entry: Entry, expected: Sequence[Platform], source: str, *, is_only_code: bool = False) -> Finding:
    message = (
        f"is built for {listed(entry.blob.platforms)}, but {source} {listed(expected)}, whose users cannot load it; "
        "take it from that platform's build"
    )
    # A library must match the process that loads it. A helper program is a separate process, which may well run.
    is_needed = is_only_code or entry.blob.native[0].role == "library"
    is_certain = is_needed and any(has_rules(each) and each.arch in _UNAMBIGUOUS_ARCHITECTURES for each in expected)
    return Finding(RuleId.WRONG_PLATFORM, "error" if is_certain else "warning", entry.path, message)
