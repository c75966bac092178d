"""Merge the files that several JARs have at the same path: the manifest, service files and the module descriptor."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from packager.core.errors import PkgError
from packager.core.finding import Finding
from packager.core.regex import Regex
from packager.core.rule_ids import RuleId
from packager.core.text import count
from packager.ecosystems.java.inputs import MODULE_DESCRIPTOR, has_classes
from packager.ecosystems.java.joining_manifests import merge_manifests
from packager.ecosystems.java.metadata.manifest import MANIFEST_PATH, JarManifest, is_signature_file
from packager.model.entry import Entry, distinct
from packager.model.tree import Tree

SERVICES = Regex(r"META-INF/services/[^/]+")
_POM_PROPERTIES = Regex(r"META-INF/maven/.+/pom\.properties")
_STALE_INDEX = "META-INF/INDEX.LIST"
_BUILD_INFO = Regex(r"META-INF/(?:[^/]+\.versions|build-info)\.properties|(?:META-INF/)?git\.properties")


def remove_signature(jar: Tree, drop_signature: bool) -> Tree:
    """Remove a JAR's signature, or raise if it has one and `--drop-signature` was not passed.

    A signature does not survive the merge: Java would throw on reading the JAR, or ignore what was added.
    """
    signature = [entry.path for entry in jar.entries if is_signature_file(entry.path)]
    if not signature:
        return jar
    if not drop_signature:
        finding = Finding(RuleId.BAD_ARCHIVE, "error", signature[0], "merging would break this signature", jar.name)
        hint = "pass --drop-signature, and sign the result with --sign-with jarsigner"
        raise PkgError(f"{jar.origin} is signed", findings=[finding], hint=hint)
    entries = [_without_digests(entry) for entry in jar.entries if entry.path not in signature]
    return replace(jar, entries=tuple(entries))


def entries_to_merge(jars: Sequence[Tree], base: Tree | None) -> Iterator[Entry]:
    """The entries of all JARs, without the module descriptors that do not describe the merged JAR.

    A JAR can have only one. The base's is kept or, without a base, that of a JAR with classes.
    """
    for jar in jars:
        keeps_descriptor = jar.origin == base.origin if base else has_classes(jar)
        yield from (entry for entry in jar.entries if keeps_descriptor or not MODULE_DESCRIPTOR.fullmatch(entry.path))


def merge_entries(
    entries: Iterable[Entry], *, has_base: bool, base_is_explicit: bool
) -> tuple[list[Entry], list[Finding]]:
    """Merge the entries of several JARs into those of one, and report conflicts.

    `has_base` says that the first entries come from the base JAR, and `base_is_explicit` that the user chose it.
    """
    manifests: list[Entry] = []
    copies: dict[str, list[Entry]] = defaultdict(list)
    plain, build_info = [], []
    for entry in distinct(entries):
        if entry.path.upper() == MANIFEST_PATH:
            manifests.append(entry.at(MANIFEST_PATH))
        elif SERVICES.fullmatch(entry.path) or _POM_PROPERTIES.fullmatch(entry.path):
            copies[entry.path].append(entry)
        elif _BUILD_INFO.fullmatch(entry.path):
            build_info.append(entry)
        elif entry.path.upper() != _STALE_INDEX:
            plain.append(entry)
    for path, files in copies.items():
        plain += _merge_service_files(files) if SERVICES.fullmatch(path) else _distinct_by_content(files)
    manifest, conflicts = merge_manifests(manifests, has_base=has_base, base_is_explicit=base_is_explicit)
    build_info, notes = keep_first_copies(build_info)
    return [manifest, *plain, *build_info], [*conflicts, *notes]


def keep_first_copies(entries: Sequence[Entry]) -> tuple[list[Entry], list[Finding]]:
    """Keep the first file at each path, with a note if another differs. For files that have no effect at run time."""
    first: dict[str, Entry] = {}
    differing = [entry for entry in entries if first.setdefault(entry.path, entry).blob.sha256 != entry.blob.sha256]
    if not differing:
        return list(first.values()), []
    kept, others = first[differing[0].path], len({entry.path for entry in differing}) - 1
    more = f", like {count(others, 'other file')}" if others else ""
    message = f"differs between the inputs{more}; the one that ships is {kept.blob.origin}"
    return list(first.values()), [Finding.note(RuleId.CONFLICT, kept.path, message)]


def with_providers_of(old: Entry, new: Entry) -> Entry:
    """A service file with the providers of both. It is `old` if `new` names no others."""
    if set(_significant_lines(new)) <= set(_significant_lines(old)):
        return old
    [joined] = _merge_service_files([new, old])
    return joined.with_blob(joined.blob.with_origin(new.blob.origin))


def _distinct_by_content(files: Sequence[Entry]) -> list[Entry]:
    return list({_significant_lines(file): file for file in reversed(files)}.values())


def _significant_lines(entry: Entry) -> tuple[str, ...]:
    """The lines of a service or properties file, without comments and blank lines."""
    return tuple(filter(None, (line.partition("#")[0].strip() for line in entry.blob.text.split("\n"))))


def _merge_service_files(files: Sequence[Entry]) -> list[Entry]:
    if len(files) == 1:
        return list(files)
    providers = dict.fromkeys(line for file in files for line in _significant_lines(file))
    return [Entry.made(files[0].path, "".join(f"{provider}\n" for provider in providers))]


def _without_digests(entry: Entry) -> Entry:
    if entry.path.upper() != MANIFEST_PATH:
        return entry
    manifest = JarManifest.parse(entry.blob)
    for section in manifest.sections.values():
        for name in [name for name in section if name.lower().endswith("-digest")]:
            del section[name]
    made = Entry.made(MANIFEST_PATH, manifest.encode())
    return made.with_blob(made.blob.with_origin(entry.blob.origin))
