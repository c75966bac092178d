"""Rules on a package as a list of files: `conflict`, `bad-archive` and `too-large`."""

import heapq
import unicodedata
from collections.abc import Iterator

from packager.archives.links import follow, link_targets
from packager.archives.tree import Entry, Tree, parents
from packager.checks.expectations import Expectations
from packager.checks.places import claimed_platforms
from packager.checks.subject import Subject
from packager.core.errors import PkgError
from packager.core.file_names import folder_of, library_name
from packager.core.finding import Finding, Severity
from packager.core.text import human_size

_LARGEST_NAMED = 3


def conflicts(tree: Tree) -> Iterator[Finding]:
    """Find paths that two inputs fill with different bytes."""
    first: dict[str, Entry] = {}
    for entry in tree.entries:
        earlier = first.setdefault(entry.path, entry)
        if earlier.blob.sha256 != entry.blob.sha256:
            message = (
                f"differs in {earlier.blob.origin} and {entry.blob.origin}, and only one can ship; "
                "take both inputs from one build, or leave the file out of one"
            )
            yield Finding.error("conflict", entry.path, message)


def clashing_names(subject: Subject) -> Iterator[Finding]:
    """Names that cannot both be there once the package is unpacked."""
    folders = _folders(subject)
    first: dict[str, str] = {}
    clashes = []
    for path in subject.files:
        if path in folders and subject.tree.kind != "jar":
            yield Finding.error("bad-archive", path, "is both a file and a folder, so unpacking fails; rename one")
        folded = path.lower() if path.isascii() else unicodedata.normalize("NFC", path).lower()
        if (earlier := first.setdefault(folded, path)) != path:
            clashes.append((path, earlier))
    severity = _severity_of_letter_case(subject) if clashes else "note"
    for path, earlier in clashes:
        message = f"differs from {earlier} only in letter case, so Windows and macOS unpack only one; rename one"
        yield Finding("bad-archive", severity, path, message)


def broken_links(subject: Subject) -> Iterator[Finding]:
    links = link_targets(subject.files.values())
    folders = _folders(subject) if links else set()
    for path, target in links.items():
        try:
            end = follow(path, links)
        except PkgError as error:
            yield Finding.error("bad-archive", path, f"{error.message}; pack the file itself")
            continue
        if end and end not in subject.files and end not in folders:
            message = f"is a link to {target}, which is not in the package; add that, or leave the link out"
        elif subject.tree.kind in ("jar", "wheel", "nupkg"):
            message = f"is a link, which users get as a text file that says {target}; pack the file itself"
        else:
            continue
        yield Finding("bad-archive", "error" if library_name(path) else "warning", path, message)


def too_large(name: str, size: int, tree: Tree, expect: Expectations) -> Iterator[Finding]:
    if (limit := expect.size_limit()) is not None and size > limit:
        largest = heapq.nlargest(_LARGEST_NAMED, tree.entries, key=lambda entry: entry.blob.size)
        message = (
            f"is {human_size(size)}, which is {human_size(size - limit)} over --max-size; its largest files, unpacked, "
            f"are {', '.join(f'{entry.path} ({human_size(entry.blob.size)})' for entry in largest)}"
        )
        yield Finding.error("too-large", name, message)


def _folders(subject: Subject) -> set[str]:
    innermost = {folder_of(path) for path in subject.files}.union(subject.tree.folders)
    return innermost.union(*map(parents, innermost))


def _severity_of_letter_case(subject: Subject) -> Severity:
    """Java reads a JAR without unpacking it, and Linux tells the two names apart."""
    systems = {platform.os for platform in claimed_platforms(subject) or subject.tree.platforms}
    is_for_linux = bool(systems) and systems.isdisjoint(("win", "osx"))
    return "warning" if subject.tree.kind == "jar" or is_for_linux else "error"
