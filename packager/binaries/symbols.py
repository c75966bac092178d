"""The symbols that a binary imports and exports, in the form that linking needs."""

import re
import sys
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import msgspec

from packager.core.regex import Regex

# Compilers for 32-bit Windows decorate JNI functions, as in `_Java_a_b@8`.
_ENTRY_POINT = Regex(
    r"_?(?:Java_|JNI_OnLoad|Agent_On|PyInit_|PyInitU_|PyModExport_|napi_register_module_v|node_register_module_v)"
)


class ImportedSymbols(msgspec.Struct, frozen=True):
    """The symbols that a binary needs from one place. An import by ordinal has a name like `#12`."""

    names: tuple[str, ...]
    library: str | None = None
    """The import that must supply them, on Windows and macOS. For ELF, the one in which the linker found `version`."""
    version: str | None = None


class Exports:
    """The symbols that a binary exports.

    A large library exports tens of megabytes of names, and linking only asks whether a name is among them. So only
    their hashes are kept. A collision could hide a missing symbol, but never report one.
    """

    __slots__ = ("_hashes", "entry_points")

    def __init__(self, names: Iterable[str] = ()) -> None:
        hashes, entry_points = array("q"), set()
        for name in names:
            hashes.append(hash(name))
            if _ENTRY_POINT.match(name):
                entry_points.add(name)
        self._hashes = array("q", sorted(hashes))
        self.entry_points = frozenset(name for name in entry_points if not re.search(r"@(?!\d+$)", name))
        """The names through which the JVM, Python or Node.js calls the binary, such as `Java_*` and `PyInit_*`."""

    def __contains__(self, name: str) -> bool:
        index = bisect_left(self._hashes, wanted := hash(name))
        return index < len(self._hashes) and self._hashes[index] == wanted

    def is_mostly_in(self, other: "Exports") -> bool:
        """Whether the other binary exports more than half of these symbols too."""
        return 2 * len(set(self._hashes).intersection(other._hashes)) > len(self._hashes)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Exports) and self._hashes == other._hashes

    def __hash__(self) -> int:
        return len(self._hashes)


@dataclass(frozen=True, slots=True, kw_only=True)
class Symbols:
    imports: tuple[ImportedSymbols, ...] = ()
    """Without the weak ones, which may stay undefined. Mach-O names are without their leading underscore."""
    exports: Exports
    """Where an ELF file defines versions, each symbol is also there as `name@VERSION`, or as `name@` if it has none."""
    defines_versions: bool = False
    has_version_table: bool = False
    """An ELF file has one if it defines or needs any symbol version."""
    forwarded: Mapping[str, str] = field(default_factory=dict, hash=False)
    """The `DLL.symbol` that each of a DLL's forwarding exports stands for."""
    reexported: tuple[str, ...] = ()
    """The imported libraries whose exports a Mach-O file offers as its own."""

    @property
    def imported_names(self) -> Iterator[str]:
        return (name for group in self.imports for name in group.names)

    def defines(self, name: str, version: str | None = None) -> bool:
        """Whether it satisfies an import. A definition without a version satisfies an import of any version."""
        if version and self.defines_versions:
            return f"{name}@{version}" in self.exports or f"{name}@" in self.exports
        return name in self.exports


def group_imports(imports: Iterable[tuple[str, str | None, str | None]]) -> tuple[ImportedSymbols, ...]:
    """Group triples of a name, a library and a version. Names are interned, since most binaries import the same."""
    groups: dict[tuple[str | None, str | None], list[str]] = defaultdict(list)
    for name, library, version in imports:
        groups[library, version].append(sys.intern(name))
    return tuple(ImportedSymbols(tuple(names), library, version) for (library, version), names in groups.items())
