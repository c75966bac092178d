"""Tell the JARs among the inputs apart, and find the base."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from packager.archives.blob import Blob
from packager.archives.tree import Tree
from packager.core.errors import PkgError
from packager.core.file_names import file_name
from packager.formats.naming import common_start

TESTING = "testing.jar"
MODULE_DESCRIPTOR = re.compile(r"(?:META-INF/versions/\d+/)?module-info\.class")

_SIBLING = re.compile(r"-(sources|javadoc)\.jar$", re.IGNORECASE)
# These describe the files as they were before the merge.
_OUTDATED = re.compile(r"\.(?:jar|pom|zip)\.(?:asc|md5|sha\d+)$", re.IGNORECASE)


@dataclass(frozen=True, slots=True, kw_only=True)
class JarInputs:
    base: Tree | None
    """None between equal JARs, and for loose libraries."""
    parts: tuple[Tree, ...]
    """The JARs to merge, the base first."""
    siblings: dict[str, list[Tree]]
    """The sources and javadoc JARs, by that word."""
    testing: tuple[Tree, ...]
    poms: tuple[Blob, ...]
    drops: tuple[Tree, ...]
    """All other inputs, without the files above."""


def sort_inputs(trees: Sequence[Tree], base: str | None) -> JarInputs:
    opened = {tree.file.origin for tree in trees if tree.file}
    jars = _each_once([tree for tree in trees if tree.kind == "jar"])
    testing = [jar for jar in jars if jar.name.lower() == TESTING]
    siblings: dict[str, list[Tree]] = {}
    parts = []
    for jar in jars:
        if sibling := _SIBLING.search(jar.name):
            siblings.setdefault(sibling[1].lower(), []).append(jar)
        elif jar.name.lower() != TESTING:
            parts.append(jar)

    poms: dict[str, Blob] = {}
    drops = []
    for tree in (tree for tree in trees if tree.kind != "jar"):
        entries = [each for each in tree.entries if each.blob.origin not in opened and not _OUTDATED.search(each.path)]
        poms |= {entry.blob.sha256: entry.blob for entry in entries if entry.path.lower().endswith(".pom")}
        drops.append(replace(tree, entries=tuple(each for each in entries if not each.path.lower().endswith(".pom"))))

    chosen = _named_base(parts, base) if base else _evident_base(parts)
    return JarInputs(
        base=chosen,
        parts=tuple(sorted(parts, key=lambda jar: jar is not chosen)),
        siblings=siblings,
        testing=tuple(testing),
        poms=tuple(poms[digest] for digest in sorted(poms)),
        drops=tuple(drops),
    )


def has_classes(tree: Tree) -> bool:
    return any(each.path.endswith(".class") and not MODULE_DESCRIPTOR.fullmatch(each.path) for each in tree.entries)


def _each_once(jars: Sequence[Tree]) -> list[Tree]:
    """In an order that does not depend on where they lie."""
    by_content = {(jar.name, jar.file.sha256 if jar.file else ""): jar for jar in jars}
    return [by_content[key] for key in sorted(by_content)]


def _evident_base(jars: Sequence[Tree]) -> Tree | None:
    """The only JAR, the only one with classes, or the one that the others' names extend."""
    with_classes = [jar for jar in jars if has_classes(jar)] or jars
    extended = [jar for jar in with_classes if jar.stem == common_start(each.stem for each in with_classes)]
    return extended[0] if len(extended) == 1 else None


def _named_base(jars: Sequence[Tree], base: str) -> Tree:
    path = PurePath(base.replace("\\", "/"))
    by_name = [jar for jar in jars if jar.name.lower() == file_name(path.as_posix()).lower()]
    found = [jar for jar in by_name if PurePath(jar.origin) == path] or by_name
    if len(found) != 1:
        details = [jar.origin for jar in found or jars]
        problem = "could be several JARs" if found else "is not among the JARs to merge"
        raise PkgError(f"the base `{base}` {problem}", details=details, hint="give --base the path of one")
    return found[0]
