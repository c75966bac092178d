"""The records of an ELF file's header and tables, with the names that the ELF specification gives their fields.

They are unpacked with `struct`, because importing pyelftools takes longer than reading most libraries. Only the fields
and the constants that `pkg` looks at are named. Any other constant stays a number.
"""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from packager.binaries.region import Region

MAX_RECORDS = 8192
_OS_ABIS = {2: "NETBSD", 6: "SOLARIS", 9: "FREEBSD", 12: "OPENBSD"}
_FILE_TYPES = {1: "ET_REL", 2: "ET_EXEC", 3: "ET_DYN", 4: "ET_CORE"}
_COMMON_MACHINES = {
    3: "EM_386",
    20: "EM_PPC",
    21: "EM_PPC64",
    22: "EM_S390",
    40: "EM_ARM",
    62: "EM_X86_64",
    183: "EM_AARCH64",
    243: "EM_RISCV",
    258: "EM_LOONGARCH",
}
_SEGMENT_TYPES = {
    1: "PT_LOAD",
    2: "PT_DYNAMIC",
    3: "PT_INTERP",
    4: "PT_NOTE",
    7: "PT_TLS",
    0x6474E551: "PT_GNU_STACK",
    0x6474E552: "PT_GNU_RELRO",
    0x6474E553: "PT_GNU_PROPERTY",
}
_SECTION_TYPES = {8: "SHT_NOBITS"}
DYNAMIC_TAGS = {
    0: "DT_NULL",
    1: "DT_NEEDED",
    2: "DT_PLTRELSZ",
    4: "DT_HASH",
    5: "DT_STRTAB",
    6: "DT_SYMTAB",
    7: "DT_RELA",
    8: "DT_RELASZ",
    14: "DT_SONAME",
    15: "DT_RPATH",
    17: "DT_REL",
    18: "DT_RELSZ",
    20: "DT_PLTREL",
    23: "DT_JMPREL",
    29: "DT_RUNPATH",
    30: "DT_FLAGS",
    0x6000000F: "DT_ANDROID_REL",
    0x60000011: "DT_ANDROID_RELA",
    0x6FFFFEF5: "DT_GNU_HASH",
    0x6FFFFFF0: "DT_VERSYM",
    0x6FFFFFF9: "DT_RELACOUNT",
    0x6FFFFFFA: "DT_RELCOUNT",
    0x6FFFFFFB: "DT_FLAGS_1",
    0x6FFFFFFC: "DT_VERDEF",
    0x6FFFFFFE: "DT_VERNEED",
    0x7FFFFFFF: "DT_FILTER",
}


class Header(NamedTuple):
    os_abi: str | int
    e_type: str | int
    e_machine: str | int
    e_phoff: int
    e_shoff: int
    e_phentsize: int
    e_phnum: int
    e_shentsize: int
    e_shnum: int
    e_shstrndx: int


class Segment(NamedTuple):
    p_type: str | int
    p_flags: int
    p_offset: int
    p_vaddr: int
    p_filesz: int
    p_memsz: int
    p_align: int


class Section(NamedTuple):
    sh_name: int
    sh_type: str | int
    sh_flags: int
    sh_offset: int
    sh_size: int


def read_header(file: Region, order: str, bits: int) -> Header:
    layout = "7xB8xHH12xQQ6x5H" if bits == 64 else "7xB8xHH8xII6x5H"
    abi, kind, machine, *rest = file.unpack(order + layout, 0)
    return Header(_OS_ABIS.get(abi, abi), _FILE_TYPES.get(kind, kind), _machine_name(machine), *rest)


def read_segments(table: Region, order: str, bits: int) -> Iterator[Segment]:
    if bits == 64:
        rows = read_table(table, f"{order}IIQQ8xQQQ")
    else:  # The flags come later.
        rows = ((kind, flags, *rest, align) for kind, *rest, flags, align in read_table(table, f"{order}III4xIIII"))
    return (Segment(_SEGMENT_TYPES.get(kind, kind), *rest) for kind, *rest in rows)


def read_sections(table: Region, order: str, bits: int) -> Iterator[Section]:
    rows = read_table(table, order + ("IIQ8xQQ24x" if bits == 64 else "III4xII16x"))
    return (Section(name, _SECTION_TYPES.get(kind, kind), *rest) for name, kind, *rest in rows)


def read_table(table: Region, layout: str) -> Iterator[tuple[int, ...]]:
    for offset in range(0, table.size, struct.calcsize(layout))[:MAX_RECORDS]:
        yield table.unpack(layout, offset)


def _machine_name(number: int) -> str | int:
    if number in _COMMON_MACHINES:
        return _COMMON_MACHINES[number]
    from elftools.elf.enums import ENUM_E_MACHINE

    return {value: name for name, value in ENUM_E_MACHINE.items()}.get(number, number)
