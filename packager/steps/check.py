"""Judge finished packages, folders and libraries."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from packager.checks.runner import failing, run_checks
from packager.containers.output_folder import stored_manifest
from packager.core.errors import PkgError
from packager.core.finding import Finding
from packager.linking.package_view import PackageView
from packager.model.layout import load_layout
from packager.model.manifest import CHECKSUMS
from packager.model.policy import Policy
from packager.model.tree import Tree
from packager.steps.finished_packages import scan_packages, with_loose_entries

_TEST_JAR = re.compile(r"testing(?:-.+)?\.jar")
_VERSION = re.compile(r"-\d+(?:\.\d|-SNAPSHOT|\.jar$)")


@dataclass(frozen=True, slots=True)
class CheckedPackage:
    name: str
    binaries: int
    platforms: tuple[str, ...]
    unexamined: int = 0
    """The files that may hold native code which was not read."""


@dataclass(frozen=True, slots=True)
class CheckResult:
    passed: bool
    findings: tuple[Finding, ...]
    """Errors first, then warnings, then notes."""
    packages: tuple[CheckedPackage, ...]


def check(
    paths: Iterable[str | os.PathLike[str]],
    policy: Policy | None = None,
    *,
    layout: str | None = None,
    variant: str | None = None,
    zip_encoding: str | None = None,
) -> CheckResult:
    """Run every rule on these files and folders, and on the packages inside them. Nothing is run or written.

    A package that fails is a result. `PkgError` is for an input that cannot be read at all.
    """
    policy = policy or Policy()
    policy.validate()
    named_layout = load_layout(layout) if layout else None
    scanned = scan_packages(paths, zip_encoding=zip_encoding)
    if not any(tree.entries for tree in scanned):
        details = [f"{tree.origin} is empty" for tree in scanned]
        raise PkgError("there is nothing to check", details=details, hint="did the step that fills it fail?")
    packages = list(_packages(_with_loose_libraries_joined(scanned)))
    names = Counter(tree.name for tree, _ in packages)
    views = [
        PackageView(tree, policy, named_layout, variant, is_loaded, label=tree.origin if names[tree.name] > 1 else "")
        for tree, is_loaded in packages
    ]
    findings = run_checks(views, policy)
    described = tuple(_described(view) for view in views if view.is_loaded or view.tree.archive_size)
    return CheckResult(not failing(findings, policy), tuple(findings), described)


def _with_loose_libraries_joined(trees: list[Tree]) -> list[Tree]:
    """`lib/*.dll` is one package, in which each library may meet another's imports."""
    groups: dict[object, list[Tree]] = defaultdict(list)
    for tree in trees:
        is_loose = tree.kind == "file" and tree.binary_platforms and not tree.entries[0].blob.unread
        groups[(Path(tree.origin).parent, tree.stated) if is_loose else id(tree)].append(tree)
    return [_joined(group) if group[1:] else group[0] for group in groups.values()]


def _joined(files: list[Tree]) -> Tree:
    folder = Path(files[0].origin).parent
    entries = tuple(entry for tree in files for entry in tree.entries)
    return replace(files[0], name=folder.resolve().name, kind="folder", origin=str(folder), entries=entries)


def _packages(trees: list[Tree]) -> Iterator[tuple[Tree, bool]]:
    """Each with whether users load it. A folder's packages are judged by themselves, apart from the rest of it."""
    for tree, loose in with_loose_entries(trees):
        if tree.kind == "folder" and len(loose) < len(tree.entries):
            yield replace(tree, entries=loose), any(entry.blob.native for entry in loose)
        else:
            yield tree, not _is_test_jar(tree)


def _is_test_jar(tree: Tree) -> bool:
    """`testing.jar` or `testing-<variant>.jar`. With a version in its name it is a library, unless it is on record."""
    if not _TEST_JAR.fullmatch(tree.name):
        return False
    if not _VERSION.search(tree.name):
        return True
    folder = Path(tree.origin).parent
    recorded = stored_manifest(folder).artifacts if (folder / CHECKSUMS).is_file() else ()
    return any(artifact.name == tree.name and artifact.kind == "testing" for artifact in recorded)


def _described(view: PackageView) -> CheckedPackage:
    platforms = sorted({placed.binary.platform for placed in view.binaries})
    binaries = len({placed.path for placed in view.binaries})
    unexamined = sum(entry.blob.unread is not None for entry in view.files.values())
    return CheckedPackage(view.name, binaries, tuple(map(str, platforms)), unexamined)
