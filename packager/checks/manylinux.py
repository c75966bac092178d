"""Which symbol versions a Linux with a given glibc is sure to have."""

import functools
import re
from collections.abc import Collection, Iterable

from packager.binaries.facts import version_key
from packager.checks.expectations import Version
from packager.checks.known_libraries import shipped_table

_NUMBERED = re.compile(r"([A-Z]+)(?:_LDBL|_IEEE128|_ARM)?_(\d{1,9}(?:\.\d{1,9})*)")


def beyond(versions: Iterable[str], glibc: Version, arch: str) -> list[str]:
    """Of these symbol versions, the newest of each family that a system with that glibc may lack."""
    limits, named = _limits(glibc, arch), shipped_table("manylinux")["named"]
    newest: dict[str, tuple[Version, str]] = {}
    for version in versions:
        if numbered := _NUMBERED.fullmatch(version):
            family, number = numbered[1], version_key(numbered[2])
            if family in limits and number > limits[family]:
                newest[family] = max(newest.get(family, ((), "")), (number, version))
        elif version in named and version_key(named[version]) > glibc:
            newest[version] = ((), version)
    return sorted(version for _, version in newest.values())


def oldest_glibc(versions: Collection[str], arch: str) -> Version | None:
    """The lowest manylinux that has all these symbol versions; None if they are newer than any that is known."""
    table = shipped_table("manylinux")
    first = min(map(version_key, table["architectures"].get(arch, ["2.17"])))
    rows = [row for row in map(version_key, table["rows"]) if row >= first]
    needed = [version_key(m[2])[:2] for v in versions if (m := _NUMBERED.fullmatch(v)) and m[1] == "GLIBC"]
    return next((row for row in [*rows, max([*rows, *needed])] if not beyond(versions, row, arch)), None)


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
