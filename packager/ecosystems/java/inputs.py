"""Tell the JARs among the inputs apart, and find the base."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, takewhile

from packager.core.errors import PkgError
from packager.core.file_names import JAVA_DOMAIN, is_symbols, library_name, matches
from packager.core.sidecars import SIGNATURE_OR_CHECKSUM
from packager.ecosystems.java.format import JAR
from packager.ecosystems.java.testing import find_test_jars
from packager.ecosystems.shared.naming import common_start
from packager.model.blob import Blob
from packager.model.entry import Entry
from packager.model.file_platforms import named_platforms, origin_names
from packager.model.tree import Tree

MODULE_DESCRIPTOR = re.compile(r"(?:META-INF/versions/\d+/)?module-info\.class")

_SIBLING = re.compile(r"-(sources|javadoc)\.jar$", re.IGNORECASE)
_IN_A_PACKAGE = re.compile(rf"(?:^|/)(?:(?:{JAVA_DOMAIN})/[^/]+|META-INF)/")
_OF_JAVA = re.compile(r"\.(?:class|jar|pom)$|(?:^|/)META-INF/", re.IGNORECASE)
# These describe the files as they were before the merge.
_OUTDATED = re.compile(rf"\.(?:jar|pom|zip)(?:{SIGNATURE_OR_CHECKSUM})$", re.IGNORECASE)


@dataclass(frozen=True, slots=True, kw_only=True)
class JarInputs:
    base: Tree | None
    """None between equal JARs, and for loose libraries."""
    parts: tuple[Tree, ...]
    """The JARs to merge, the base first."""
    siblings: dict[str, list[Tree]]
    """The sources and javadoc JARs, by that word; those beside the base first."""
    testing: tuple[Tree, ...]
    poms: tuple[Blob, ...]
    drops: tuple[Tree, ...]
    """All other inputs, without the files above."""


def sort_inputs(trees: Sequence[Tree], base: str | None, test_jar: str) -> JarInputs:
    jars = [tree for tree in trees if tree.format is JAR]
    for_tests = find_test_jars({jar.name for jar in jars}, test_jar)
    testing = [jar for jar in jars if jar.name in for_tests]
    shipped = [jar for jar in jars if jar.name not in for_tests]
    parts = [jar for jar in shipped if not _SIBLING.search(jar.name)]
    chosen = _named_base(parts, base) if base else _evident_base(_each_once(parts))
    siblings: dict[str, list[Tree]] = {}
    for jar in _each_once(shipped, near=chosen):
        if sibling := _SIBLING.search(jar.name):
            siblings.setdefault(sibling[1].lower(), []).append(jar)
    drops = _drops(trees)
    poms = {entry.blob.sha256: entry.blob for drop in drops for entry in drop.entries if _is_pom(entry)}
    others = [jar for jar in _each_once(parts) if not chosen or _content(jar) != _content(chosen)]
    return JarInputs(
        base=chosen,
        parts=(chosen, *others) if chosen else tuple(others),
        siblings=siblings,
        testing=tuple(_each_once(testing)),
        poms=tuple(poms[digest] for digest in sorted(poms)),
        drops=tuple(replace(drop, entries=tuple(each for each in drop.entries if not _is_pom(each))) for drop in drops),
    )


def has_classes(tree: Tree) -> bool:
    return any(each.path.endswith(".class") and not MODULE_DESCRIPTOR.fullmatch(each.path) for each in tree.entries)


def _drops(trees: Sequence[Tree]) -> list[Tree]:
    """The inputs that are no JARs, without the archives in them that have become inputs of their own."""
    outer = (entry for tree in trees if tree.format is not JAR for entry in tree.entries)
    among_classes = {entry.blob.origin for entry in outer if _IN_A_PACKAGE.search(entry.path)}
    inputs = [tree for tree in trees if not (tree.origin in among_classes and _is_resource(tree))]
    # An archive that only wraps others is no tree, but it stands in their origins.
    opened = {origin for tree in inputs if tree.file for origin in accumulate(tree.origin.split("!/"), "{}!/{}".format)}

    def stays(entry: Entry) -> bool:
        return entry.blob.origin not in opened and not _OUTDATED.search(entry.path)

    return [replace(tree, entries=tuple(filter(stays, tree.entries))) for tree in inputs if tree.format is not JAR]


def _is_resource(archive: Tree) -> bool:
    """Such as a zipped model: nothing in it or in its name makes it a drop."""
    if not archive.is_plain_archive or named_platforms(archive):
        return False
    paths = (entry.path for entry in archive.entries)
    return not any(library_name(path) or is_symbols(path) or _OF_JAVA.search(path) for path in paths)


def _is_pom(entry: Entry) -> bool:
    return entry.path.lower().endswith(".pom")


def _each_once(jars: Sequence[Tree], near: Tree | None = None) -> list[Tree]:
    """In an order that does not depend on where they lie, but for those in the folder of `near`, which lead."""
    folder = origin_names(near.origin)[:-1] if near else None
    ordered = sorted(jars, key=lambda jar: (origin_names(jar.origin)[:-1] != folder, _content(jar)))
    return list({_content(jar): jar for jar in ordered}.values())


def _content(jar: Tree) -> tuple[str, str]:
    return jar.name, jar.file.sha256 if jar.file else ""


def _evident_base(jars: Sequence[Tree]) -> Tree | None:
    """The only JAR, the only one with classes, or the one that the others' names extend."""
    with_classes = [jar for jar in jars if has_classes(jar)] or jars
    extended = [jar for jar in with_classes if jar.stem == common_start(each.stem for each in with_classes)]
    return extended[0] if len(extended) == 1 else None


def _named_base(jars: Sequence[Tree], base: str) -> Tree:
    """Either path may be relative or absolute, so the JAR whose path ends most like `base` is meant."""
    typed = origin_names(base)

    def likeness(jar: Tree) -> int:
        pairs = zip(reversed(origin_names(jar.origin)), reversed(typed), strict=False)
        return len(list(takewhile(lambda pair: matches(pair[0], [pair[1]]), pairs)))

    best = max(map(likeness, jars), default=0)
    found = _each_once([jar for jar in jars if best and likeness(jar) == best])
    if len(found) != 1:
        details = [jar.origin for jar in found or jars]
        problem = "could be several JARs" if found else "is not among the JARs to merge"
        raise PkgError(f"the base `{base}` {problem}", details=details, hint="give --base the path of one")
    return found[0]
