"""Classify the inputs of `pkg aar` as AARs to merge, JARs, POMs, manifests and drops."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec

from packager.core.file_names import file_name, folder_of
from packager.ecosystems.android.format import AAR, CLASSES_PATH
from packager.ecosystems.android.metadata.manifest import MANIFEST_PATH
from packager.ecosystems.java.inputs import JarInputs, sort_inputs
from packager.model.entry import Entry
from packager.model.layout import DEFAULT_TEST_JAR
from packager.model.links import resolve_links
from packager.model.tree import Tree

_TOP_FILES = (MANIFEST_PATH, "R.txt", "proguard.txt")


class AarInputs(msgspec.Struct, frozen=True, kw_only=True):
    aars: tuple[Tree, ...]
    """The AARs to merge. One that was unpacked into a folder is among them, as a plain tree."""
    java: JarInputs
    """The JARs with classes, sources and javadoc, and the POMs."""
    top_files: tuple[Entry, ...]
    """The drops' files that belong at the top of an AAR, such as a manifest."""
    drops: tuple[Tree, ...]
    """All other inputs, without the files above."""


def sort_aar_inputs(trees: Sequence[Tree]) -> AarInputs:
    unpacked = [aar for tree in trees if not tree.format.is_package for aar in _unpacked_aars(tree)]
    inside = {entry.blob.origin for aar in unpacked for entry in aar.entries}
    # A JAR in such a folder was opened as an input of its own, and so its file lacks what a scan of an AAR finds.
    jars = {tree.origin: tree for tree in trees if tree.origin in inside and tree.file}
    aars = [tree for tree in trees if tree.format is AAR and tree.origin not in inside]
    aars += [replace(aar, entries=tuple(_with_jar_facts(entry, jars) for entry in aar.entries)) for aar in unpacked]
    others = [
        replace(tree, entries=tuple(entry for entry in tree.entries if entry.blob.origin not in inside))
        for tree in trees
        if tree.origin not in jars
    ]
    java = sort_inputs(others, None, DEFAULT_TEST_JAR)
    drops = [drop for drop in java.drops if drop.format is not AAR]
    return AarInputs(
        aars=tuple(sorted(aars, key=lambda aar: (aar.name, aar.binary_platforms))),
        java=java,
        top_files=tuple(each.at(file_name(each.path)) for drop in drops for each in drop.entries if _is_top_file(each)),
        drops=tuple(replace(drop, entries=tuple(e for e in drop.entries if not _is_top_file(e))) for drop in drops),
    )


def as_unopened(jar: Tree, path: str = CLASSES_PATH) -> Entry:
    """A JAR that was scanned as an input, with the facts that the scanner records of a JAR inside a package."""
    assert jar.file is not None
    classes = tuple(each for entry in jar.entries for each in entry.blob.classes if each.native_methods or each.damage)
    files = frozenset((entry.path, entry.blob.crc) for entry in jar.entries)
    return Entry(path, jar.file.with_facts(classes=classes, jar_files=files))


def _unpacked_aars(tree: Tree) -> list[Tree]:
    """The folders of an input that hold a manifest beside `jni/` or `prefab/` and beside `R.txt` or `classes.jar`."""
    found = []
    for manifest in (entry for entry in tree.entries if file_name(entry.path) == MANIFEST_PATH):
        folder, start = folder_of(manifest.path), manifest.path.removesuffix(MANIFEST_PATH)
        entries = [each.at(each.path[len(start) :]) for each in tree.entries if each.path.startswith(start)]
        tops = {entry.path.partition("/")[0] for entry in entries}
        if tops & {"jni", "prefab"} and tops & {"R.txt", CLASSES_PATH}:
            kept = tuple(entry for entry in resolve_links(entries) if not _is_companion(entry.path))
            name, origin = file_name(folder) or tree.name, f"{tree.origin}/{folder}".rstrip("/")
            found.append(Tree(name=name, container="folder", entries=kept, origin=origin, stated=tree.stated))
    return found


def _is_companion(path: str) -> bool:
    return "/" not in path and path.lower().endswith((".pom", "-sources.jar", "-javadoc.jar", AAR.suffix))


def _with_jar_facts(entry: Entry, jars: dict[str, Tree]) -> Entry:
    return as_unopened(jars[entry.blob.origin], entry.path) if entry.blob.origin in jars else entry


def _is_top_file(entry: Entry) -> bool:
    """Deeper in a build folder, such a file probably belongs to something else."""
    return file_name(entry.path) in _TOP_FILES and entry.path.count("/") <= 1
