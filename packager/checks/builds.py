"""`version-mismatch` between platforms: do all the inputs come from one build?"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from packager.core.file_names import file_name, library_name, matches
from packager.core.finding import Finding, Severity
from packager.core.rule_ids import RuleId
from packager.linking.loader import PlacedBinary
from packager.linking.package_view import PackageView
from packager.model.layout import known_layouts

_RELEASE = r"\d+\.\d+\.\d+"
# A file at the top of a package or of a platform's folder in it. What lies deeper describes other people's libraries.
_NEAR_THE_TOP = re.compile(r"(?!.*(?:third|3rd)[-_]?party)(?:[^/]+/){0,2}[^/]+", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Sighting:
    """A version, and the file that shows it."""

    version: str
    path: str
    package: str
    platform: str = ""


def mixed_builds(views: Sequence[PackageView]) -> Iterator[Finding]:
    loaded = [view for view in views if view.is_loaded]
    yield from _by_build_files(loaded)
    yield from _by_libraries(loaded)


def _by_build_files(views: Sequence[PackageView]) -> Iterator[Finding]:
    """Compare the files that hold a build's version or its commit, which a layout's `[build-info]` names."""
    tables = [layout.build_info for layout in known_layouts(*(view.named_layout for view in views))]
    commit_files = {info.commit_file.lower() for info in tables if info.commit_file}
    names = commit_files | {info.version_file.lower() for info in tables if info.version_file}
    sightings: dict[str, list[_Sighting]] = defaultdict(list)
    for view in views:
        for entry in (entry for entry in view.metadata if file_name(entry.path).lower() in names):
            is_from_an_input = entry.blob.extent is not None
            text = entry.blob.lenient_text.strip().lower()[:100]
            if is_from_an_input and text and _NEAR_THE_TOP.fullmatch(entry.path):
                sightings[file_name(entry.path)].append(_Sighting(text, entry.path, view.name))
    for name, (first, *others) in sightings.items():
        for other in others:
            short, long = sorted([first.version, other.version], key=len)
            if short != long and not (name.lower() in commit_files and long.startswith(short)):
                yield _mismatch(other, first, "error")


def _by_libraries(views: Sequence[PackageView]) -> Iterator[Finding]:
    """Only a layout knows which libraries are the project's own; others may rightly differ between platforms."""
    exact: dict[tuple[str, str], list[_Sighting]] = defaultdict(list)
    windows: dict[str, list[_Sighting]] = defaultdict(list)
    for view in views:
        layout = view.layout
        own = (*layout.required, *(layout.jar.required if layout.jar else ())) if layout else ()
        for placed in view.binaries:
            if (named := library_name(placed.path)) and (version := _version(placed)):
                sighting = _Sighting(version, placed.path, view.name, str(placed.binary.platform))
                is_own = matches(named.name, own)
                if placed.binary.format != "pe":
                    exact[named.name, "" if is_own else placed.binary.format].append(sighting)
                elif is_own:
                    windows[named.name].append(sighting)
    for (name, only_among), seen in exact.items():
        yield from _odd_ones(seen, [] if only_among else windows[name], "warning" if only_among else "error")


def _odd_ones(seen: list[_Sighting], on_windows: list[_Sighting], severity: Severity) -> Iterator[Finding]:
    times = Counter(each.version for each in seen)
    usual = max(seen, key=lambda each: times[each.version])
    for other in seen:
        if other.version != usual.version and other.platform != usual.platform:
            yield _mismatch(other, usual, severity)
    # Build systems fill the last two numbers of a version resource as they please.
    for other in on_windows:
        if other.version.split(".")[:2] != usual.version.split(".")[:2]:
            yield _mismatch(other, usual, "warning")


def _version(placed: PlacedBinary) -> str | None:
    """The release that a library names in its one symbol version, its own name or its version resource."""
    binary = placed.binary
    if binary.format == "pe":
        return binary.version if binary.version and binary.version.strip("0.") else None
    named = library_name(binary.soname or "")
    only_version = binary.defined_versions[0].rpartition("_")[2] if len(binary.defined_versions) == 1 else ""
    return next((each for each in (only_version, named.version if named else "") if re.fullmatch(_RELEASE, each)), None)


def _mismatch(odd: _Sighting, usual: _Sighting, severity: Severity) -> Finding:
    other = usual.path if usual.package == odd.package else f"{usual.path} in {usual.package}"
    message = (
        f"is of {odd.version}, but {other} is of {usual.version}, so users get different builds under one name; "
        "take every input from one run"
    )
    return Finding(RuleId.VERSION_MISMATCH, severity, odd.path, message, odd.package)
