"""Classify the inputs of `merge-jars` as JARs to merge, sources, javadoc, tests, POMs or drops, and find the base."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, takewhile

import msgspec

from packager.core.errors import PkgError
from packager.core.file_names import JAVA_DOMAIN, is_symbols, library_name, matches
from packager.core.regex import Regex
from packager.core.sidecars import SIGNATURE_OR_CHECKSUM
from packager.ecosystems.java.format import JAR
from packager.ecosystems.java.testing import find_test_jars
from packager.ecosystems.shared.naming import common_start
from packager.model.blob import Blob
from packager.model.entry import Entry
from packager.model.file_platforms import input_name_platforms, origin_names
from packager.model.tree import Tree

MODULE_DESCRIPTOR = Regex(r"(?:META-INF/versions/\d+/)?module-info\.class")

_SIBLING = Regex(r"-(sources|javadoc)\.jar$", re.IGNORECASE)
_IN_A_PACKAGE = Regex(rf"(?:^|/)(?:(?:{JAVA_DOMAIN})/[^/]+|META-INF)/")
_JAVA_FILE = Regex(r"\.(?:class|jar|pom)$|(?:^|/)META-INF/", re.IGNORECASE)
# Signatures and checksums of the input files. They are not valid for the merged JAR.
_OUTDATED = Regex(rf"\.(?:jar|pom|zip)(?:{SIGNATURE_OR_CHECKSUM})$", re.IGNORECASE)


class JarInputs(msgspec.Struct, frozen=True, kw_only=True):
    base: Tree | None
    """The JAR whose name and manifest take precedence. None if no JAR stands out, or there is none."""
    parts: tuple[Tree, ...]
    """The JARs to merge, the base first."""
    siblings: dict[str, list[Tree]]
    """The JARs under the keys `sources` and `javadoc`. Those in the base's folder come first."""
    testing: tuple[Tree, ...]
    poms: tuple[Blob, ...]
    drops: tuple[Tree, ...]
    """All other inputs, without the files above."""

    @property
    def is_finished(self) -> bool:
        """Whether one JAR has all the libraries already, apart from their copies in its classifier JARs."""
        others = [jar for jar in self.parts[1:] if not self.is_classifier_jar(jar)]
        return not any(tree.binary_platforms for tree in (*others, *self.drops))

    def is_classifier_jar(self, jar: Tree) -> bool:
        """Whether a JAR is named after the base and has copies of its libraries, as `--classifiers` makes them."""
        if self.base is None or not jar.stem.startswith(f"{self.base.stem}-"):
            return False
        own, base = ({each.blob.sha256 for each in tree.entries if each.blob.native} for tree in (jar, self.base))
        return bool(own) and own <= base


def sort_inputs(trees: Sequence[Tree], base: str | None, test_jar: str) -> JarInputs:
    jars = [tree for tree in trees if tree.format is JAR]
    test_jar_names = find_test_jars({jar.name for jar in jars}, test_jar)
    testing = [jar for jar in jars if jar.name in test_jar_names]
    shipped = [jar for jar in jars if jar.name not in test_jar_names]
    parts = [jar for jar in shipped if not _SIBLING.search(jar.name)]
    base_jar = _find_named_base(parts, base) if base else _infer_base(_unique_jars(parts))
    siblings: dict[str, list[Tree]] = {}
    for jar in _unique_jars(shipped, near=base_jar):
        if sibling := _SIBLING.search(jar.name):
            siblings.setdefault(sibling[1].lower(), []).append(jar)
    drops = _find_drops(trees)
    poms = {entry.blob.sha256: entry.blob for drop in drops for entry in drop.entries if _is_pom(entry)}
    others = [jar for jar in _unique_jars(parts) if not base_jar or _name_and_digest(jar) != _name_and_digest(base_jar)]
    return JarInputs(
        base=base_jar,
        parts=(base_jar, *others) if base_jar else tuple(others),
        siblings=siblings,
        testing=tuple(_unique_jars(testing)),
        poms=tuple(poms[digest] for digest in sorted(poms)),
        drops=tuple(replace(drop, entries=tuple(each for each in drop.entries if not _is_pom(each))) for drop in drops),
    )


def has_classes(tree: Tree) -> bool:
    return any(each.path.endswith(".class") and not MODULE_DESCRIPTOR.fullmatch(each.path) for each in tree.entries)


def _find_drops(trees: Sequence[Tree]) -> list[Tree]:
    """The inputs that are not JARs, minus the nested archives that were scanned as inputs of their own."""
    outer = (entry for tree in trees if tree.format is not JAR for entry in tree.entries)
    among_classes = {entry.blob.origin for entry in outer if _IN_A_PACKAGE.search(entry.path)}
    inputs = [tree for tree in trees if not (tree.origin in among_classes and _is_resource(tree))]
    # An archive that only wraps other archives has no tree of its own, but appears in their origins.
    opened = {origin for tree in inputs if tree.file for origin in accumulate(tree.origin.split("!/"), "{}!/{}".format)}

    def stays(entry: Entry) -> bool:
        return entry.blob.origin not in opened and not _OUTDATED.search(entry.path)

    return [replace(tree, entries=tuple(filter(stays, tree.entries))) for tree in inputs if tree.format is not JAR]


def _is_resource(archive: Tree) -> bool:
    """Whether a nested archive is plain data, such as a zipped model: neither its name nor its files suggest a drop."""
    if not archive.is_plain_archive or input_name_platforms(archive):
        return False
    paths = (entry.path for entry in archive.entries)
    return not any(library_name(path) or is_symbols(path) or _JAVA_FILE.search(path) for path in paths)


def _is_pom(entry: Entry) -> bool:
    return entry.path.lower().endswith(".pom")


def _unique_jars(jars: Sequence[Tree], near: Tree | None = None) -> list[Tree]:
    """Remove duplicates, and sort by name and digest so that the order does not depend on the JARs' folders.

    JARs in the same folder as `near` come first.
    """
    folder = origin_names(near.origin)[:-1] if near else None
    ordered = sorted(jars, key=lambda jar: (origin_names(jar.origin)[:-1] != folder, _name_and_digest(jar)))
    return list({_name_and_digest(jar): jar for jar in ordered}.values())


def _name_and_digest(jar: Tree) -> tuple[str, str]:
    return jar.name, jar.file.sha256 if jar.file else ""


def _infer_base(jars: Sequence[Tree]) -> Tree | None:
    """The only JAR, the only one with classes, or the one that the others' names extend."""
    with_classes = [jar for jar in jars if has_classes(jar)] or jars
    extended = [jar for jar in with_classes if jar.stem == common_start(each.stem for each in with_classes)]
    return extended[0] if len(extended) == 1 else None


def _find_named_base(jars: Sequence[Tree], base: str) -> Tree:
    """Find the JAR that `--base` names.

    Either path may be relative or absolute, so take the JAR with the most trailing path components in common with
    `base`.
    """
    typed = origin_names(base)

    def matching_components(jar: Tree) -> int:
        pairs = zip(reversed(origin_names(jar.origin)), reversed(typed), strict=False)
        return len(list(takewhile(lambda pair: matches(pair[0], [pair[1]]), pairs)))

    best = max(map(matching_components, jars), default=0)
    found = _unique_jars([jar for jar in jars if best and matching_components(jar) == best])
    if len(found) != 1:
        details = [jar.origin for jar in found or jars]
        problem = "could be several JARs" if found else "is not among the JARs to merge"
        raise PkgError(f"the base `{base}` {problem}", details=details, hint="give --base the path of one")
    return found[0]
