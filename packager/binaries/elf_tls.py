"""An ELF file's thread-local storage, and whether it uses the initial-exec model."""

from itertools import islice

from packager.binaries.elf_tables import ElfTables
from packager.binaries.facts import ThreadLocals

_INITIAL_EXEC_RELOCATIONS: dict[str | int, tuple[int, ...]] = {
    "EM_386": (14, 37),
    "EM_X86_64": (18,),
    "EM_ARM": (19,),
    "EM_AARCH64": (1030,),
    "EM_PPC": (73,),
    "EM_PPC64": (73,),
    "EM_S390": (56,),
    "EM_RISCV": (10, 11),
    "EM_LOONGARCH": (10, 11),
}
"""The relocation types, named `TPOFF` or `TPREL`, that ask for a variable's fixed offset from the thread pointer."""
_DF_STATIC_TLS = 0x10


def thread_locals(elf: ElfTables) -> ThreadLocals:
    size = sum(segment.p_memsz for segment in elf.segments_of("PT_TLS")[:1])
    kinds = _INITIAL_EXEC_RELOCATIONS.get(elf.header.e_machine)
    if kinds is None or elf.has_packed_relocations:
        # The flag is only a fallback. Not every linker sets it, and it is also set for another library's variables.
        return ThreadLocals(size, is_static=elf.has_flag("DT_FLAGS", _DF_STATIC_TLS) and size > 0)
    indexes = {symbol for symbol, kind in elf.relocations() if kind in kinds}
    rows = islice(elf.symbols(), max(indexes, default=-1) + 1)
    # Index 0 stands for a variable that the file does not export.
    imported = [name for index, (name, _, _, section) in enumerate(rows) if index and index in indexes and not section]
    return ThreadLocals(
        size,
        is_static=size > 0 and len(imported) < len(indexes),
        static_imports=tuple(elf.names.symbols(imported)) if imported else (),
    )
