"""`not-a-library` and `missing-library`: is each required library present, and is each library a valid binary?"""

import re
from collections import defaultdict
from collections.abc import Iterator

from packager.core.file_names import library_file, library_name, matches
from packager.core.finding import Finding
from packager.core.platforms import Platform
from packager.core.rule_ids import RuleId
from packager.core.text import listed
from packager.linking.known_libraries import has_rules
from packager.linking.package_view import PackageView
from packager.linking.places import place_of, platforms_served
from packager.model.entry import Entry

_DIAGNOSIS_BY_HEAD = {
    rb"version https://git-lfs": "is a Git LFS pointer; run `git lfs pull`, or check out with `lfs: true`",
    rb"(?i)!<symlink>|XSym\n|IntxLNK|[\w./+-]+\.(?:so[.\w]*|dylib|jnilib|dll)\s*\Z": (
        "is a symbolic link that was saved as text; pack the file that it leads to, or carry the link in a tarball"
    ),
    rb"(?i)\s*<(?:!doctype|html|\?xml)": "is a web page, perhaps that of a failed download; download it again",
    rb"!<arch>\n": "is a static library under a shared library's name; link it with -shared",
}
_LINKER_SCRIPT = re.compile(rb"\s*(?:/\* GNU ld script|(?:/\*.*?\*/\s*)?(?:INPUT|GROUP|OUTPUT_FORMAT)\s*\()", re.DOTALL)
_OTHER_SYSTEM = re.compile(r"(?<![a-z])(?:z/?os|os/?390|os/?400|hp-?ux|os/?2)(?![a-z])", re.IGNORECASE)
_MANUAL_PAGE = re.compile(r"(?:^|/)man\d/[^/]+$")


def invalid_libraries(view: PackageView) -> Iterator[Finding]:
    for entry in view.code:
        blob, path = entry.blob, entry.path
        if blob.binaries or _LINKER_SCRIPT.match(blob.content) or _MANUAL_PAGE.search(path):
            continue
        known = (text for start, text in _DIAGNOSIS_BY_HEAD.items() if re.match(start, blob.content))
        diagnosis = next(known, None) if blob.size else "is empty; build or download it again"
        if blob.damage:
            is_loaded = library_name(path) or entry.executable or path.lower().endswith((".exe", ".node"))
            message = f"is damaged, so nobody can load it: {blob.damage}; build or download it again"
            yield Finding(RuleId.NOT_A_LIBRARY, "error" if is_loaded else "warning", path, message)
        elif not diagnosis and blob.unread and blob.unread.format.holds != "data":
            continue  # WebAssembly, or a library that its own loader unpacks: `unexamined` reports it.
        elif not diagnosis and (_is_packed_data(entry) or _is_for_other_system(view, path)):
            message = "is in a format that pkg does not read, and is carried unchecked"
            yield Finding.note(RuleId.NOT_A_LIBRARY, path, message)
        else:
            what = diagnosis or "is no ELF, PE or Mach-O file; put the library that was built in its place"
            yield Finding.error(RuleId.NOT_A_LIBRARY, path, f"nobody can load it: it {what}")


def missing_libraries(view: PackageView) -> Iterator[Finding]:
    if (layout := view.named_layout) and not view.format.follows_layout:
        for platform, names in _names_by_platform(view).items():
            for wanted in layout.required:
                if not any(matches(name, [wanted]) for name in names):
                    message = f"the {layout.name} layout needs it, but {platform} has only {listed(names)}; add it"
                    yield Finding.error(RuleId.MISSING_LIBRARY, library_file(wanted, platform), message)


def missing_companions(view: PackageView) -> Iterator[Finding]:
    companions = view.layout.companions if view.layout else {}
    for platform, names in _names_by_platform(view).items() if companions else ():
        for opener, companion in companions.items():
            openers = [path for name, path in names.items() if matches(name, [opener])]
            wanted = library_file(companion, platform)
            if openers and companion.lower() not in names and not view.policy.is_external(wanted):
                message = f"cannot work on {platform} without {wanted}, which is opened at run time; add it"
                yield Finding(RuleId.MISSING_LIBRARY, "error", openers[0], message, external=wanted)


def _is_packed_data(entry: Entry) -> bool:
    """Whether it is an archive. Android installs only files named as libraries, so data archives get such names."""
    return entry.blob.format is not None and entry.blob.format.reader is not None


def _is_for_other_system(view: PackageView, path: str) -> bool:
    place = place_of(view, path)
    return not any(map(has_rules, place.platforms)) if place else _OTHER_SYSTEM.search(path) is not None


def _names_by_platform(view: PackageView) -> dict[Platform, dict[str, str]]:
    """For each platform, the paths of its libraries by their bare names in lower case."""
    names: dict[Platform, dict[str, str]] = defaultdict(dict)
    for entry in view.code:
        if named := library_name(entry.path):
            for platform in platforms_served(view, entry):
                names[platform].setdefault(named.name.lower(), entry.path)
    return names
