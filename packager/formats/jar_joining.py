"""Join what several JARs each have one of: the manifest, service files and the module descriptor."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from packager.archives.jar_manifest import MANIFEST_PATH, Attributes, JarManifest, is_signature_file
from packager.archives.tree import Entry, Tree, distinct
from packager.core.errors import PkgError
from packager.core.finding import Finding
from packager.formats.jar_inputs import MODULE_DESCRIPTOR, has_classes

_SERVICES = re.compile(r"META-INF/services/[^/]+")
_POM_PROPERTIES = re.compile(r"META-INF/maven/.+/pom\.properties")
_STALE_INDEX = "META-INF/INDEX.LIST"
_ABOUT_ONE_BUILD = re.compile(
    r"Created-By|Built-.*|Build-.*|Ant-Version|Archiver-Version|Bnd-LastModified|Tool|Os-.*|.*-Platform", re.IGNORECASE
)
_LISTS = ("bundle-nativecode",)


def unsigned(jar: Tree, drop_signature: bool) -> Tree:
    """A signature cannot cover a changed JAR: Java throws on reading it, or ignores what was added."""
    signature = [entry.path for entry in jar.entries if is_signature_file(entry.path)]
    if not signature:
        return jar
    if not drop_signature:
        finding = Finding("bad-archive", "error", signature[0], "merging would break this signature", jar.name)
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
    plain = []
    for entry in distinct(entries):
        if entry.path.upper() == MANIFEST_PATH:
            manifests.append(entry.at(MANIFEST_PATH))
        elif _SERVICES.fullmatch(entry.path) or _POM_PROPERTIES.fullmatch(entry.path):
            rivals[entry.path].append(entry)
        elif entry.path.upper() != _STALE_INDEX:
            plain.append(entry)
    for path, files in rivals.items():
        plain += (
            _service_file(files) if _SERVICES.fullmatch(path) else {_lines(each): each for each in files[::-1]}.values()
        )
    manifest, findings = _manifest(manifests, led, settled)
    return [manifest, *plain], findings


def _lines(entry: Entry) -> tuple[str, ...]:
    """What a service or properties file says, without its comments."""
    return tuple(filter(None, (line.partition("#")[0].strip() for line in entry.blob.text.split("\n"))))


def _service_file(files: Sequence[Entry]) -> list[Entry]:
    if len(files) == 1:
        return list(files)
    providers = dict.fromkeys(line for file in files for line in _lines(file))
    return [Entry.made(files[0].path, "".join(f"{provider}\n" for provider in providers))]


def _manifest(files: Sequence[Entry], led: bool, settled: bool) -> tuple[Entry, list[Finding]]:
    manifests = {entry.blob.origin: JarManifest.parse(entry.blob) for entry in files}
    findings: list[Finding] = []

    def join(sections: Mapping[str, Attributes]) -> Attributes:
        attributes, disputed = _join_attributes(sections, led)
        for name, values in disputed.items():
            message = f"{name} is {' but '.join(values)}; --base says which JAR to follow"
            if not led:
                findings.append(Finding.error("conflict", MANIFEST_PATH, message))
            elif not settled and name.lower() == "implementation-version":
                findings.append(Finding.error("version-mismatch", MANIFEST_PATH, message))
        return attributes

    names = dict.fromkeys(name for manifest in manifests.values() for name in manifest.sections)
    manifest = JarManifest(
        join({origin: each.main for origin, each in manifests.items()}),
        {
            name: join({origin: each.sections.get(name, Attributes()) for origin, each in manifests.items()})
            for name in names
        },
    )
    # Java loses a last line that has no line end, so only a sound manifest keeps its bytes.
    is_as_it_was = files and manifest == next(iter(manifests.values())) and _is_sound(files[0].blob.content)
    return files[0] if is_as_it_was else Entry.made(MANIFEST_PATH, manifest.encode()), findings


def _join_attributes(sections: Mapping[str, Attributes], led: bool) -> tuple[Attributes, dict[str, list[str]]]:
    """The joined attributes, and each side of those that are in dispute."""
    leader = next(iter(sections.values())) if led and sections else Attributes()
    attributes = Attributes(leader.items())
    disputed = {}
    for name in Attributes(item for section in sections.values() for item in section.items()):
        values = {section[name]: origin for origin, section in sections.items() if name in section}
        if name.lower() == "multi-release":
            attributes[name] = max(values, key=lambda value: value.strip().lower() == "true")
        elif name.lower() in _LISTS and len(values) > 1:
            clauses = dict.fromkeys(clause.strip() for value in values for clause in value.split(","))
            attributes[name] = ",".join(sorted(clauses, key=lambda clause: clause == "*"))
        elif _ABOUT_ONE_BUILD.fullmatch(name) and (led or len(values) > 1):
            continue
        elif len(values) > 1:
            disputed[name] = [f"`{value}` in {origin.partition('!/META-INF')[0]}" for value, origin in values.items()]
        else:
            attributes.setdefault(name, *values)
    return attributes, disputed


def _is_sound(manifest: bytes) -> bool:
    return manifest.endswith((b"\n", b"\r")) and manifest[:1].isalnum() and b"\0" not in manifest


def _without_digests(entry: Entry) -> Entry:
    if entry.path.upper() != MANIFEST_PATH:
        return entry
    manifest = JarManifest.parse(entry.blob)
    for section in manifest.sections.values():
        for name in [name for name in section if name.lower().endswith("-digest")]:
            del section[name]
    made = Entry.made(MANIFEST_PATH, manifest.encode())
    return replace(made, blob=replace(made.blob, origin=entry.blob.origin))
