"""How `check`, `inspect` and `diff` read what they are given."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from packager.checks import unexamined
from packager.checks.structure import links_out_of
from packager.containers.scan import Scanner
from packager.core.errors import UsageError
from packager.core.finding import Finding
from packager.linking.package_view import PackageView
from packager.model.file_platforms import infer_os
from packager.model.policy import Policy
from packager.model.tree import Entry, Tree, TreeKind

_OPENED: tuple[TreeKind, ...] = ("jar", "wheel", "nupkg", "zip", "tar")


def scan_packages(
    inputs: Iterable[str | os.PathLike[str]], *, exports: bool = False, zip_encoding: str | None = None
) -> list[Tree]:
    """A tree for each input, and one for each package inside it."""
    with Scanner(exports=exports, hash_archives=False) as scanner:
        scanned = scanner.scan([os.fspath(each) for each in inputs], _OPENED, zip_encoding=zip_encoding)
    return list(map(infer_os, scanned))


def reading_findings(views: Sequence[PackageView], allow: Sequence[str]) -> list[Finding]:
    """What was not read, or may have been read wrongly, for the commands that run no other rule."""
    policy = Policy(allow=tuple(allow))
    for rule, _ in policy.allowances():
        if rule != unexamined.RULE:
            raise UsageError(f"this command does not run the rule `{rule}`", hint="it takes only --allow unexamined")
    findings = []
    for view, unread in zip(views, unexamined.in_finished(views), strict=True):
        links = (replace(finding, severity="warning") for _, finding in links_out_of(view.tree))
        findings += [replace(each, package=view.name) for each in (*unread, *view.tree.warnings, *links)]
    return policy.without_allowed(findings)


def with_loose_entries(trees: Sequence[Tree]) -> Iterator[tuple[Tree, tuple[Entry, ...]]]:
    """Each tree with those of its entries that are not packages with a tree of their own."""
    opened = {tree.origin for tree in trees if tree.archive_size}
    for tree in trees:
        yield tree, tuple(entry for entry in tree.entries if entry.blob.origin not in opened)
