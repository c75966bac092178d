"""A published file's kind, as `release.json` had it. That file is not published, so the kind is read from the name."""

from packager.core.errors import UsageError, nearest
from packager.core.sidecars import SBOM_SUFFIX
from packager.core.text import split_list
from packager.ecosystems.table import ECOSYSTEMS, known_formats, recorded_kind
from packager.model.manifest import GENERAL_KINDS
from packager.signatures.provenance import is_provenance
from packager.steps.symbols_zips import SYMBOLS_SUFFIX


def kind_of(name: str) -> str:
    if is_provenance(name):
        return "provenance"
    suffixes = {SBOM_SUFFIX: "sbom", SYMBOLS_SUFFIX: "symbols"}
    suffixes |= {suffix: kind for each in ECOSYSTEMS for suffix, kind in each.companion_suffixes.items()}
    kinds = [kind for suffix, kind in suffixes.items() if name.lower().endswith(suffix)]
    kinds += [each.name for each in known_formats().candidates(name) if each.marker is None]
    return kinds[0] if kinds else "file"


def parse_kinds(typed: tuple[str, ...]) -> tuple[str, ...]:
    known = [*(kind for each in ECOSYSTEMS for kind in (each.format.name, *each.companion_suffixes.values()))]
    known += GENERAL_KINDS
    kinds = tuple(recorded_kind(word) for text in typed for word in split_list(text))
    for kind in set(kinds).difference(known):
        raise UsageError(f"`{kind}` is not a kind of file", hint=nearest(kind, known))
    return kinds
