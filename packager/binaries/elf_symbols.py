"""The symbols that an ELF file imports and exports."""

from collections.abc import Iterator
from itertools import repeat

from packager.binaries.elf_tables import ElfTables
from packager.binaries.symbols import Exports, Symbols, group_imports

_STB_LOCAL, _STB_WEAK, _STB_GNU_UNIQUE = 0, 2, 10
_STV_DEFAULT, _STV_PROTECTED = 0, 3
_HIDDEN, _VERSION_INDEX = 0x8000, 0x7FFF
_FIRST_VERSION = 2
_COPY_RELOCATIONS: dict[str | int, int] = {
    "EM_386": 5,
    "EM_X86_64": 5,
    "EM_ARM": 20,
    "EM_AARCH64": 1024,
    "EM_PPC": 19,
    "EM_PPC64": 19,
    "EM_S390": 9,
    "EM_RISCV": 4,
}
_LINKER_SYMBOLS = (
    "_init",
    "_fini",
    "_edata",
    "_end",
    "__end__",
    "__bss_start",
    "__bss_start__",
    "__bss_end__",
    "_bss_end__",
)

_Row = tuple[int, int]
"""The offset of a symbol's name, and its entry in the table of versions."""


class ElfSymbols:
    def __init__(self, elf: ElfTables) -> None:
        self._elf = elf
        self._defined: list[_Row] = []
        self._weak: list[_Row] = []
        self._undefined: list[_Row] = []
        # Linkers can leave undefined symbols behind that no relocation uses, and the loader never looks those up.
        used = {symbol for symbol, _ in elf.relocations()}
        # A program defines its own copy of a library's variable, which the loader fills from the library's.
        copy_kind = _COPY_RELOCATIONS.get(elf.header.e_machine)
        copied = {symbol for symbol, kind in elf.relocations() if kind == copy_kind}
        rows = zip(elf.symbols(), elf.version_indexes() if "DT_VERSYM" in elf.dynamic else repeat(1), strict=False)
        for index, ((name, info, other, section), version) in enumerate(rows):
            if info >> 4 == _STB_LOCAL:
                continue
            if section and index not in copied:
                if other & 3 in (_STV_DEFAULT, _STV_PROTECTED):
                    self._defined.append((name, version))
            elif info >> 4 == _STB_WEAK:
                self._weak.append((name, version))
            elif index in used or elf.has_packed_relocations:
                self._undefined.append((name, version))

    def for_linking(self) -> Symbols:
        return Symbols(
            imports=group_imports(self._imports()),
            exports=Exports(self._lookup_keys()),
            defines_versions=bool(self._elf.defined_versions),
            has_version_table="DT_VERSYM" in self._elf.dynamic,
        )

    def exported_names(self) -> frozenset[str]:
        # The linker adds a symbol named after each version that the file defines. Those are not real exports.
        names = frozenset(name for name, _ in self._named(self._defined))
        return names.difference(_LINKER_SYMBOLS, self._elf.defined_versions.values())

    def weakly_defined_names(self) -> frozenset[str]:
        weak = (_STB_WEAK, _STB_GNU_UNIQUE)
        rows = [(name, 0) for name, info, _, section in self._elf.symbols() if section and info >> 4 in weak]
        return frozenset(name for name, _ in self._named(rows))

    def needs_only_weakly(self, version: str) -> bool:
        """Whether every import with this symbol version is weak."""
        indexes = {index for index, (_, name) in self._elf.needed_versions.items() if name == version}
        weak, strong = ({index & _VERSION_INDEX for _, index in rows} for rows in (self._weak, self._undefined))
        return not indexes.isdisjoint(weak) and indexes.isdisjoint(strong)

    def _imports(self) -> Iterator[tuple[str, str | None, str | None]]:
        for name, index in self._named(self._undefined):
            library, version = self._elf.needed_versions.get(index & _VERSION_INDEX, (None, None))
            yield name, library, version

    def _lookup_keys(self) -> Iterator[str]:
        versions = self._elf.defined_versions
        for name, version in self._named(self._defined):
            # An import without a version gets the default definition, or else that of the file's first version.
            if not version & _HIDDEN or version & _VERSION_INDEX == _FIRST_VERSION:
                yield name
            if versions:
                yield f"{name}@{versions.get(version & _VERSION_INDEX, '')}"

    def _named(self, rows: list[_Row]) -> Iterator[tuple[str, int]]:
        rows.sort()  # Read the table of names from start to end.
        names = self._elf.names.symbols(offset for offset, _ in rows) if rows else iter(())
        return zip(names, (version for _, version in rows), strict=True)
