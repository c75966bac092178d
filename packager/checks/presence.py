"""`missing-platform`: does every platform that was promised have a library?"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from packager.archives.tree import kind_of
from packager.checks.expectations import Expectations
from packager.checks.phrases import listed
from packager.checks.places import claimed_platforms, place_of, platforms_served
from packager.checks.subject import Subject
from packager.core.file_names import file_name, folder_of
from packager.core.finding import Finding, Severity
from packager.core.platforms import Platform, spelled

_STATIC_LIBRARY = re.compile(r"\.(?:a|lib)$", re.IGNORECASE)
_HEADER = re.compile(r"\.(?:h|hh|hpp|hxx|cuh)$", re.IGNORECASE)
_NUGET_PLACEHOLDER = "_._"


def missing_platforms(subjects: Sequence[Subject], expect: Expectations) -> Iterator[Finding]:
    """A package for several systems must have all that `--require` names. Those for one may have them together."""
    if not (required := expect.platforms()):
        return
    served = [(subject, platforms) for subject in subjects if (platforms := _served(subject))]
    groups: dict[str, list[Subject]] = defaultdict(list)
    of_kind: dict[str, set[Platform]] = defaultdict(set)
    for subject, platforms in served:
        kind: str = subject.tree.kind if subject.tree.kind in ("jar", "wheel", "nupkg") else "archive"
        of_kind[kind] |= platforms
        if len({each.os for each in platforms}) > 1 and not claimed_platforms(subject):
            yield from _lacking([subject], platforms, required)
        else:
            groups[kind].append(subject)
    for kind, group in groups.items():
        yield from _lacking(group, of_kind[kind], required)
    if not served:
        yield from _lacking(subjects, set(), required)


def empty_platform_folders(subject: Subject) -> Iterator[Finding]:
    if subject.tree.kind not in ("jar", "nupkg"):
        return
    filled = {(place.name if (place := place_of(subject, entry.path)) else None) for entry in subject.code}
    folders = {folder_of(path) for path in subject.files}.union(subject.tree.folders)
    in_use = {folder_of(path) for path in subject.files if _is_other_payload(path)}
    beside_libraries = {folder_of(folder_of(entry.path)) for entry in subject.code}
    for folder in sorted(folders - in_use):
        place = place_of(subject, f"{folder}/libx.so")
        if not place or place.name in filled or not (place.is_certain or _is_among(folder, beside_libraries)):
            continue
        filled.add(place.name)
        message = f"holds no library, so users of {listed(place.platforms)} get none; did that platform's build fail?"
        yield Finding("missing-platform", "error" if place.is_certain else "warning", folder, message)


def stated_without_library(subject: Subject) -> Iterator[Finding]:
    """The JARs in a drop share its stated platform, and any one of them may do without a library."""
    tree = subject.tree
    if subject.code or tree.kind in ("jar", "wheel", "nupkg"):
        return
    if not any(_STATIC_LIBRARY.search(path) or kind_of(path) != "file" for path in subject.files):
        severity: Severity = "warning" if any(map(_HEADER.search, subject.files)) else "error"
        message = f"was stated to be for {listed(tree.stated)}, but holds no library; did that platform's build fail?"
        yield Finding("missing-platform", severity, tree.name, message)


def _served(subject: Subject) -> set[Platform]:
    layout = subject.layout
    own = (entry for entry in subject.code if not (layout and layout.is_test_library(entry.path)))
    static = (entry for path, entry in subject.files.items() if _STATIC_LIBRARY.search(path))
    libraries = [entry for entry in own if entry.blob.native or not entry.blob.binaries]
    # Import libraries and static ones do not make up for a lost shared library beside others.
    return {platform for entry in libraries or static for platform in platforms_served(subject, entry)}


def _lacking(subjects: Sequence[Subject], served: set[Platform], required: Sequence[Platform]) -> Iterator[Finding]:
    package = subjects[0].name if len(subjects) == 1 else ""
    among = "" if package else f" in {listed(subject.name for subject in subjects)}"
    there = f"only for {listed(sorted(served))}" if served else "nor for any other platform"
    for platform in required:
        if platform not in served:
            message = f"{platform} is required, but there is no library for it{among}, {there}; add that build's output"
            yield Finding("missing-platform", "error", str(platform), message, package)


def _is_other_payload(path: str) -> bool:
    """What stands in a platform's folder in place of a shared library."""
    return path.endswith((".class", ".a", ".aar", ".zip", _NUGET_PLACEHOLDER))


def _is_among(folder: str, parents: set[str]) -> bool:
    return folder_of(folder) in parents and bool(spelled(file_name(folder)))
