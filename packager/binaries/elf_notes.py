"""Facts from an ELF file's notes: the CPU and the Android version that it was built for."""

import re
import struct
from collections.abc import Iterator

from packager.binaries.elf_tables import ElfTables
from packager.binaries.facts import CPU_LEVELS

_ANDROID_IDENT = ("Android", 1)
_GNU_PROPERTIES = ("GNU", 5)
_X86_ISA_1_NEEDED = 0xC0008002


def android_api_level(elf: ElfTables) -> str | None:
    for note in elf.notes:
        if (note.owner, note.kind) == _ANDROID_IDENT and len(note.content) >= 4:
            return str(int.from_bytes(note.content[:4], "little"))
    return None


def ndk_version(elf: ElfTables) -> int | None:
    """27 for the name `r27b`, which follows the API level since NDK r14."""
    for note in elf.notes:
        if (note.owner, note.kind) == _ANDROID_IDENT and (name := re.match(rb"r([0-9]{1,4})", note.content[4:])):
            return int(name[1])
    return None


def cpu_level(elf: ElfTables) -> str | None:
    """The highest x86-64 level that the file says it needs, if that is above the baseline.

    The property `ISA_1_USED` is ignored, as it is by the loader: it also counts code that only runs after a CPU test.
    """
    if elf.header.e_machine not in ("EM_X86_64", "EM_386"):
        return None
    needed = next((value for kind, value in _properties(elf) if kind == _X86_ISA_1_NEEDED), 0)
    return next((CPU_LEVELS[bit] for bit in reversed(range(1, len(CPU_LEVELS))) if needed >> bit & 1), None)


def _properties(elf: ElfTables) -> Iterator[tuple[int, int]]:
    """The type and the value of each GNU property that is one 32-bit word."""
    for note in elf.notes:
        offset = 0
        while (note.owner, note.kind) == _GNU_PROPERTIES and offset + 12 <= len(note.content):
            kind, size, value = struct.unpack_from("<III", note.content, offset)
            if size == 4:
                yield kind, value
            offset += 8 + size + -size % (elf.bits // 8)
