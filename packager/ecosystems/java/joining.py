"""Join what several JARs each have one of: the manifest, service files and the module descriptor."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from packager.core.errors import PkgError
from packager.core.finding import Finding
from packager.core.rule_ids import RuleId
from packager.core.text import count
from packager.ecosystems.java.inputs import MODULE_DESCRIPTOR, has_classes
from packager.ecosystems.java.joining_manifests import joined_manifest
from packager.ecosystems.java.metadata.manifest import MANIFEST_PATH, JarManifest, is_signature_file
from packager.model.entry import Entry, distinct
from packager.model.tree import Tree

_SERVICES = re.compile(r"META-INF/services/[^/]+")
_POM_PROPERTIES = re.compile(r"META-INF/maven/.+/pom\.properties")
_STALE_INDEX = "META-INF/INDEX.LIST"
_BUILD_RECORD = re.compile(r"META-INF/(?:[^/]+\.versions|build-info)\.properties|(?:META-INF/)?git\.properties")


def unsigned(jar: Tree, drop_signature: bool) -> Tree:
    """A signature cannot cover a changed JAR: Java throws on reading it, or ignores what was added."""
    signature = [entry.path for entry in jar.entries if is_signature_file(entry.path)]
    if not signature:
        return jar
    if not drop_signature:
        finding = Finding(RuleId.BAD_ARCHIVE, "error", signature[0], "merging would break this signature", jar.name)
        hint = "pass --drop-signature, and sign the result with --sign-with jarsigner"
        raise PkgError(f"{jar.origin} is signed", findings=[finding], hint=hint)
    entries = [_without_digests(entry) for entry in jar.entries if entry.path not in signature]
    return replace(jar, entries=tuple(entries))


def own_entries(jars: Sequence[Tree], base: Tree | None) -> Iterator[Entry]:
    """A JAR has one module descriptor. That of a JAR of libraries describes only that JAR, and the base's prevails."""
    for jar in jars:
        keeps_descriptor = jar.origin == base.origin if base else has_classes(jar)
        yield from (entry for entry in jar.entries if keeps_descriptor or not MODULE_DESCRIPTOR.fullmatch(entry.path))


def joined(entries: Iterable[Entry], *, led: bool, settled: bool) -> tuple[list[Entry], list[Finding]]:
    """`led` says that the first entries are a base's, and `settled` that the user chose it."""
    manifests: list[Entry] = []
    rivals: dict[str, list[Entry]] = defaultdict(list)
    plain, records = [], []
    for entry in distinct(entries):
        if entry.path.upper() == MANIFEST_PATH:
            manifests.append(entry.at(MANIFEST_PATH))
        elif _SERVICES.fullmatch(entry.path) or _POM_PROPERTIES.fullmatch(entry.path):
            rivals[entry.path].append(entry)
        elif _BUILD_RECORD.fullmatch(entry.path):
            records.append(entry)
        elif entry.path.upper() != _STALE_INDEX:
            plain.append(entry)
    for path, files in rivals.items():
        plain += _service_file(files) if _SERVICES.fullmatch(path) else _that_say_different_things(files)
    manifest, disputes = joined_manifest(manifests, led=led, settled=settled)
    records, notes = first_prevails(records)
    return [manifest, *plain, *records], [*disputes, *notes]


def first_prevails(entries: Sequence[Entry]) -> tuple[list[Entry], list[Finding]]:
    """One file for each path, where nothing that runs depends on which."""
    first: dict[str, Entry] = {}
    losers = [entry for entry in entries if first.setdefault(entry.path, entry).blob.sha256 != entry.blob.sha256]
    if not losers:
        return list(first.values()), []
    kept, others = first[losers[0].path], len({entry.path for entry in losers}) - 1
    more = f", like {count(others, 'other file')}" if others else ""
    message = f"differs between the inputs{more}; the one that ships is {kept.blob.origin}"
    return list(first.values()), [Finding.note(RuleId.CONFLICT, kept.path, message)]


def _that_say_different_things(files: Sequence[Entry]) -> list[Entry]:
    return list({_lines(file): file for file in reversed(files)}.values())


def _lines(entry: Entry) -> tuple[str, ...]:
    """What a service or properties file says, without its comments."""
    return tuple(filter(None, (line.partition("#")[0].strip() for line in entry.blob.text.split("\n"))))


def _service_file(files: Sequence[Entry]) -> list[Entry]:
    if len(files) == 1:
        return list(files)
    providers = dict.fromkeys(line for file in files for line in _lines(file))
    return [Entry.made(files[0].path, "".join(f"{provider}\n" for provider in providers))]


def _without_digests(entry: Entry) -> Entry:
    if entry.path.upper() != MANIFEST_PATH:
        return entry
    manifest = JarManifest.parse(entry.blob)
    for section in manifest.sections.values():
        for name in [name for name in section if name.lower().endswith("-digest")]:
            del section[name]
    made = Entry.made(MANIFEST_PATH, manifest.encode())
    return replace(made, blob=replace(made.blob, origin=entry.blob.origin))
