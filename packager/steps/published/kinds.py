"""A published file's kind, as `release.json` had it. That file is not published, so the kind is read from the name."""

from collections.abc import Collection

from packager.core.errors import UsageError, nearest
from packager.core.sidecars import SBOM_SUFFIX
from packager.core.text import split_list
from packager.ecosystems.table import ECOSYSTEMS, known_formats, recorded_kind
from packager.model.format import PLAIN
from packager.model.manifest import GENERAL_KINDS
from packager.signatures.provenance import is_provenance
from packager.steps.symbols_zips import SYMBOLS_SUFFIX


def kinds_of(names: Collection[str]) -> dict[str, str]:
    """The kind of each file of one release. Where a format shares its suffix with archives, the other names decide."""
    packages = {name: each.format.name for each in ECOSYSTEMS[::-1] for name in each.published_packages(names)}
    return {name: _kind_of(name, packages.get(name)) for name in names}


def _kind_of(name: str, package_kind: str | None) -> str:
    if is_provenance(name):
        return "provenance"
    suffixes = {SBOM_SUFFIX: "sbom", SYMBOLS_SUFFIX: "symbols"}
    suffixes |= {suffix: kind for each in ECOSYSTEMS for suffix, kind in each.companion_suffixes.items()}
    kinds = [kind for suffix, kind in suffixes.items() if name.lower().endswith(suffix)]
    return next(iter(kinds), package_kind or (PLAIN.name if known_formats().candidates(name) else "file"))


def parse_kinds(typed: tuple[str, ...]) -> tuple[str, ...]:
    known = [*(kind for each in ECOSYSTEMS for kind in (each.format.name, *each.companion_suffixes.values()))]
    known += GENERAL_KINDS
    kinds = tuple(recorded_kind(word) for text in typed for word in split_list(text))
    for kind in set(kinds).difference(known):
        raise UsageError(f"`{kind}` is not a kind of file", hint=nearest(kind, known))
    return kinds
