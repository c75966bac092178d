"""Which symbol versions a Linux with a given glibc is sure to have."""

import functools
from collections.abc import Collection, Iterable

from packager.binaries.facts import GLIBC_ABI_VERSIONS, Version, version_key
from packager.core.regex import Regex
from packager.linking.known_libraries import shipped_table

_NUMBERED = Regex(r"([A-Z]+)(?:_LDBL|_IEEE128|_ARM)?_(\d{1,9}(?:\.\d{1,9})*)")
_RUNTIME_PREFIXES = ("GLIBC_", "GLIBCXX_", "CXXABI_")


def beyond(versions: Collection[str], glibc: Version, arch: str) -> list[str]:
    """The symbol versions that a system with this glibc may lack: the newest of each family, and all unknown ones."""
    limits, named = _limits(glibc, arch), shipped_table("manylinux")["named"]
    newest: dict[str, tuple[Version, str]] = {}
    for version in versions:
        if numbered := _numbered(version):
            family, number = numbered
            if family in limits and number > limits[family]:
                newest[family] = max(newest.get(family, ((), "")), (number, version))
        elif version in named and version_key(named[version]) > glibc:
            newest[version] = ((), version)
    return sorted([*(version for _, version in newest.values()), *unknown(versions)])


def unknown(versions: Iterable[str]) -> list[str]:
    """The C and C++ libraries' symbol versions that no known release guarantees, such as `GLIBC_PRIVATE`."""
    named = shipped_table("manylinux")["named"]
    return sorted(
        each for each in versions if each.startswith(_RUNTIME_PREFIXES) and not (_numbered(each) or each in named)
    )


def oldest_glibc(versions: Collection[str], arch: str) -> Version | None:
    """The lowest manylinux that has all these symbol versions; None if no known one does."""
    table = shipped_table("manylinux")
    first = min(map(version_key, table["architectures"].get(arch, ["2.17"])))
    rows = [row for row in map(version_key, table["rows"]) if row >= first]
    needed = [number[:2] for family, number in filter(None, map(_numbered, versions)) if family == "GLIBC"]
    return next((row for row in [*rows, max([*rows, *needed])] if not beyond(versions, row, arch)), None)


def _numbered(version: str) -> tuple[str, Version] | None:
    """The family and number of a symbol version. A `GLIBC_ABI_*` name counts as the release that introduced it."""
    match = _NUMBERED.fullmatch(GLIBC_ABI_VERSIONS.get(version, version))
    return (match[1], version_key(match[2])) if match else None


@functools.cache
def _limits(glibc: Version, arch: str) -> dict[str, Version]:
    table = shipped_table("manylinux")
    limits = {"GLIBC": (*glibc, 99)}
    if glibc > max(map(version_key, table["rows"])):
        return limits
    for row, changes in [*table["rows"].items(), *table["architectures"].get(arch, {}).items()]:
        if version_key(row) <= glibc:
            limits |= {family: max(limits.get(family, ()), version_key(new)) for family, new in changes.items()}
    return limits
