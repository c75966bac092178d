"""Judge finished packages, folders and libraries."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from packager.archives.scan import Scanner
from packager.archives.tree import Tree, TreeKind
from packager.checks.expectations import Expectations
from packager.checks.judge import failing, judge_finished
from packager.checks.subject import Subject
from packager.core.finding import Finding
from packager.core.layout import load_layout

_EVERY_ARCHIVE: tuple[TreeKind, ...] = ("jar", "wheel", "nupkg", "zip", "tar")
_TEST_JAR = "testing.jar"


@dataclass(frozen=True, slots=True)
class CheckedPackage:
    name: str
    binaries: int
    platforms: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Verdict:
    passed: bool
    findings: tuple[Finding, ...]
    """Errors first, then warnings, then notes."""
    packages: tuple[CheckedPackage, ...]


def check(
    paths: Iterable[str | os.PathLike[str]],
    expect: Expectations | None = None,
    *,
    layout: str | None = None,
    variant: str | None = None,
) -> Verdict:
    """Run every rule on these files and folders, and on the packages inside them. Nothing is run or written.

    A package that fails is a result. `PkgError` is for an input that cannot be read at all.
    """
    expect = expect or Expectations()
    expect.validate()
    named_layout = load_layout(layout) if layout else None
    with Scanner() as scanner:
        trees = list(_packages(scanner.scan([os.fspath(path) for path in paths], opens=_EVERY_ARCHIVE)))
    names = Counter(tree.name for tree in trees)
    subjects = [
        Subject(
            tree, expect, named_layout, variant, tree.name != _TEST_JAR, tree.origin if names[tree.name] > 1 else ""
        )
        for tree in trees
    ]
    findings = judge_finished(subjects, expect)
    has_inner = any(tree.file for tree in trees)
    described = tuple(_described(each) for each in subjects if each.tree.file or each.code or not has_inner)
    return Verdict(not failing(findings, expect), tuple(findings), described)


def _packages(trees: list[Tree]) -> Iterator[Tree]:
    """A folder's packages are judged by themselves, and so do not add to the folder's size."""
    opened = {tree.origin for tree in trees if tree.file}
    for tree in trees:
        loose = tuple(entry for entry in tree.entries if entry.blob.origin not in opened)
        if tree.kind == "folder" and len(loose) < len(tree.entries):
            has_binaries = any(entry.blob.native for entry in loose)
            yield replace(tree, entries=loose, stated=tree.stated if has_binaries else ())
        else:
            yield tree


def _described(subject: Subject) -> CheckedPackage:
    platforms = sorted({module.binary.platform for module in subject.modules})
    return CheckedPackage(subject.name, len({module.path for module in subject.modules}), tuple(map(str, platforms)))
