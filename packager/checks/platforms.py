"""`wrong-platform` and `unknown-platform`: is each binary where its users will look for it?"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from packager.archives.tree import Entry, Tree
from packager.checks.known_libraries import has_rules
from packager.checks.phrases import listed
from packager.checks.places import claimed_platforms, place_of, runtime_identifier, tells_own_platform
from packager.checks.presence import stated_without_library
from packager.checks.subject import Subject
from packager.checks.wheel_tags import is_extension_module, tags_in
from packager.core.finding import Finding, Severity
from packager.core.layout import JarLayout, Slot
from packager.core.platforms import Platform, named_in, spelled
from packager.core.text import count

_DOTNET_SPELLING = re.compile(
    r"(?:win\d*|osx|linux(?:-musl)?|ubuntu|alpine|android|ios|freebsd|solaris|illumos)[.\d]*"
    r"-(?:x64|x86|arm64|arm|armel|armv6|ppc64le|s390x|riscv64|loongarch64|mips64)"
)


def wrong_platforms(subject: Subject) -> Iterator[Finding]:
    unplaced = []
    for entry in _checked(subject):
        binaries = entry.blob.native
        if not (place := place_of(subject, entry.path)):
            unplaced.append(entry)
        elif not any(map(place.suits, binaries)):
            within = entry.path[entry.path.rindex(place.name) :] if place.name in entry.path else entry.path
            if place.is_certain or not any(tells_own_platform(within, b, place.platforms[0]) for b in binaries):
                yield _misplaced(entry, place.platforms, f"`{place.name}` is for", _severity(entry))
    if claimed := claimed_platforms(subject):
        said = "the wheel's tag says" if subject.tree.kind == "wheel" else "the package's name says"
        # A folder of the input that names the platform is not said a second time.
        yield from _against_claim(subject, unplaced if _has_any(subject, claimed) else _checked(subject), claimed, said)
    elif subject.tree.kind == "wheel" and tags_in(subject.tree.name) == ["any"]:
        yield from _native_code_in_pure_wheel(unplaced)


def stated_platform_findings(tree: Tree) -> list[Finding]:
    """Hold an input to the platform that was stated for it with `PLATFORM=INPUT`."""
    if not tree.stated:
        return []
    subject = Subject(tree)
    wrong = _against_claim(subject, _checked(subject), tree.stated, "its input was stated to be for")
    return [replace(finding, package=tree.name) for finding in [*wrong, *stated_without_library(subject)]]


def unknown_platforms(subject: Subject) -> Iterator[Finding]:
    for entry in subject.code:
        if entry.blob.native and not any(has_rules(platform) for platform in entry.blob.platforms):
            continue
        if subject.jar and (slot := subject.slot(entry.path)) and not slot.platforms:
            yield _unread_by_loader(subject, subject.jar, slot, entry)
        identifier = (runtime_identifier(subject, entry.path) or "").lower()
        if (meant := spelled(identifier)) and not _DOTNET_SPELLING.fullmatch(identifier):
            message = f".NET never reads `runtimes/{identifier}`, so programs build and then fail to load it; "
            yield Finding.error("unknown-platform", entry.path, f"{message}name the folder {listed(meant)}")


def unchecked_platforms(subject: Subject) -> Iterator[Finding]:
    unchecked = [module for module in subject.modules if not has_rules(module.binary.platform)]
    if unchecked:
        platforms = listed(sorted(module.binary.platform for module in unchecked))
        message = f"pkg has no rules for {platforms}, so it carries {count(len(unchecked), 'file')} unchecked"
        yield Finding.note("unknown-platform", subject.tree.name, message)


def _checked(subject: Subject) -> list[Entry]:
    return [entry for entry in subject.code if entry.blob.native]


def _has_any(subject: Subject, platforms: Sequence[Platform]) -> bool:
    return any(module.binary.runs_on(platform) for module in subject.modules for platform in platforms)


def _against_claim(
    subject: Subject, entries: Sequence[Entry], claimed: Sequence[Platform], said: str
) -> Iterator[Finding]:
    """Files for other platforms may come along where they are named so, and the claimed one has its own."""
    lacking = [platform for platform in claimed if not _has_any(subject, [platform])]
    for entry in entries:
        binaries = entry.blob.native
        unserved = [each for each in claimed if not any(binary.runs_on(each) for binary in binaries)]
        if not unserved:
            continue
        if not lacking:
            place = place_of(subject, entry.path)
            path = entry.path.removeprefix(f"{subject.tree.stem}/")
            if (place and any(map(place.suits, binaries))) or tells_own_platform(path, binaries[0], unserved[0]):
                continue
        yield _misplaced(entry, claimed, said, "error" if lacking else _severity(entry))


def _severity(entry: Entry) -> Severity:
    """A program is a process of its own, which the system may well run; a library has to fit its host."""
    is_certain = entry.blob.native[0].role == "library" and any(map(has_rules, entry.blob.platforms))
    return "error" if is_certain else "warning"


def _misplaced(entry: Entry, expected: Sequence[Platform], said: str, severity: Severity) -> Finding:
    message = (
        f"is built for {listed(entry.blob.platforms)}, but {said} {listed(expected)}, where it cannot be loaded; "
        "take it from that platform's build"
    )
    return Finding("wrong-platform", severity, entry.path, message)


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


def _unread_by_loader(subject: Subject, jar: JarLayout, slot: Slot, entry: Entry) -> Finding:
    platforms = entry.blob.platforms or named_in(slot.token)
    tokens = [token for token in map(jar.token, platforms) if token]
    start, end = slot.span
    is_also_in_place = any(entry.path[:start] + token + entry.path[end:] in subject.files for token in tokens)
    cure = f"it belongs in `{listed(tokens)}`" if tokens else "the layout has no place for its platform"
    message = f"the loader never reads `{slot.token}`, so users of {listed(platforms) or 'it'} do not get it; {cure}"
    # A layout that was only recognised may be older or newer than the JAR's loader.
    is_certain = subject.named_layout or jar.extracts or (tokens and not is_also_in_place)
    return Finding("unknown-platform", "error" if is_certain else "warning", entry.path, message)
