"""Join the manifests of several JARs."""

import re
from collections.abc import Mapping, Sequence

from packager.core.finding import Finding
from packager.core.platforms import spelled
from packager.core.rule_ids import RuleId
from packager.ecosystems.java.metadata.manifest import MANIFEST_PATH, Attributes, JarManifest
from packager.model.entry import Entry

_ABOUT_ONE_BUILD = re.compile(
    r".*Created-By|Built-.*|Build-.*|Ant-Version|Archiver-Version|Bnd-LastModified|Tool|Os-.*|.*-Platform",
    re.IGNORECASE,
)
# From a platform's JAR, these would rename the base or make it a fragment of itself.
_IDENTITY = ("automatic-module-name", "bundle-symbolicname", "fragment-host")
_LISTS = ("bundle-nativecode", "private-package")


def joined_manifest(files: Sequence[Entry], *, led: bool, settled: bool) -> tuple[Entry, list[Finding]]:
    manifests = {entry.blob.origin: JarManifest.parse(entry.blob) for entry in files}
    findings: list[Finding] = []

    def join(sections: Mapping[str, Attributes]) -> Attributes:
        attributes, disputed = _join_attributes(sections, led)
        for name, values in disputed.items():
            message = f"{name} is {' but '.join(values)}, so it cannot be kept; --base says which JAR to follow"
            if not led:
                findings.append(Finding.error(RuleId.CONFLICT, MANIFEST_PATH, message))
            elif not settled and name.lower() == "implementation-version":
                findings.append(Finding.error(RuleId.VERSION_MISMATCH, MANIFEST_PATH, message))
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
        elif (led and name.lower() in _IDENTITY) or (_ABOUT_ONE_BUILD.fullmatch(name) and (led or len(values) > 1)):
            continue
        elif len(values) > 1 and name.lower() in _IDENTITY and len(shared := set(map(_for_all_platforms, values))) == 1:
            attributes[name] = shared.pop()
        elif len(values) > 1:
            disputed[name] = [f"`{value}` in {origin.partition('!/META-INF')[0]}" for value, origin in values.items()]
        else:
            attributes.setdefault(name, *values)
    return attributes, disputed


def _is_sound(manifest: bytes) -> bool:
    return manifest.endswith((b"\n", b"\r")) and manifest[:1].isalnum() and b"\0" not in manifest


def _for_all_platforms(module: str) -> str:
    """`x.natives` for `x.linux-x86_64`. A plain `x` is the name of the JAR with the classes."""
    start, _, last = module.rpartition(".")
    return f"{start}.natives" if start and spelled(last) else module
