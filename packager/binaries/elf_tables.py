"""The tables of an ELF file, parsed with pyelftools' structures.

pyelftools' `ELFFile` is not used, because it imports all of the DWARF support and trusts the counts and offsets in a
corrupt file.
"""

from collections.abc import Iterator
from functools import cache, cached_property
from itertools import islice
from typing import Any

from elftools.elf.structs import ELFStructs

from packager.binaries.facts import DamagedBinaryError
from packager.binaries.region import Region

_MAX_RECORDS = 8192
_BASE_VERSION = 1
_VERSION_INDEX = 0x7FFF
_STB_WEAK = 2

ElfStruct = Any
"""A structure, with the field names of the ELF specification."""


class ElfTables:
    def __init__(self, file: Region) -> None:
        word_size, byte_order = file.read(4, 2)
        if not {word_size, byte_order} <= {1, 2}:
            raise DamagedBinaryError("its ELF header names no word size or byte order")
        self.file = file
        self.bits = 32 * word_size
        self.little_endian = byte_order == 1
        self._structs = _structs(self.little_endian, self.bits)
        self.header = _parse(self._structs.Elf_Ehdr, file, 0)

    @cached_property
    def segments(self) -> list[ElfStruct]:
        header = self.header
        table = self.file.part(header.e_phoff, header.e_phnum * header.e_phentsize, "the table of segments")
        return list(_table(self._structs.Elf_Phdr, table))

    @cached_property
    def sections(self) -> dict[str, ElfStruct]:
        """The section headers by name. May be empty: the loader does not need them, so they can be stripped."""
        header = self.header
        table = self.file.part(header.e_shoff, header.e_shnum * header.e_shentsize, "the table of sections")
        sections = list(_table(self._structs.Elf_Shdr, table)) if header.e_shoff else []
        if not 0 < header.e_shstrndx < len(sections):
            return {}
        names = self.section(sections[header.e_shstrndx]).strings(section.sh_name for section in sections)
        return dict(zip(names, sections, strict=True))

    def segment(self, segment: ElfStruct) -> Region:
        return self.file.part(segment.p_offset, segment.p_filesz, "a segment")

    def section(self, section: ElfStruct) -> Region:
        return self.file.part(section.sh_offset, 0 if section.sh_type == "SHT_NOBITS" else section.sh_size, "a section")

    def segments_of(self, kind: str) -> list[ElfStruct]:
        return [segment for segment in self.segments if segment.p_type == kind]

    @cached_property
    def dynamic(self) -> dict[str, list[int]]:
        """The values of each tag in the dynamic section."""
        values: dict[str, list[int]] = {}
        for segment in self.segments_of("PT_DYNAMIC")[:1]:
            for entry in _table(self._structs.Elf_Dyn, self.segment(segment)):
                if entry.d_tag == "DT_NULL":
                    break
                values.setdefault(entry.d_tag, []).append(entry.d_val)
        return values

    @cached_property
    def names(self) -> Region:
        """The dynamic string table."""
        if "DT_STRTAB" not in self.dynamic:
            raise DamagedBinaryError("its dynamic section has no table of names")
        return self._loaded_at(self.dynamic["DT_STRTAB"][0])

    def strings(self, tag: str) -> list[str]:
        return list(self.names.strings(self.dynamic[tag])) if tag in self.dynamic else []

    def needed_versions(self) -> dict[str, tuple[str, ...]]:
        """The symbol versions that the file needs, keyed by the library that must define them."""
        flat = [offset for need, version in self._needed() for offset in (need.vn_file, version.vna_name)]
        names = list(self.names.strings(flat)) if flat else []
        versions: dict[str, tuple[str, ...]] = {}
        for library, version in zip(names[::2], names[1::2], strict=True):
            versions[library] = (*versions.get(library, ()), version)
        return versions

    def needs_only_weakly(self, version: str) -> bool:
        """Whether every import with this symbol version is weak. False if the symbol sections are absent."""
        if ".dynsym" not in self.sections or ".gnu.version" not in self.sections:
            return False
        needed = [each for _, each in self._needed()]
        names = self.names.strings(each.vna_name for each in needed)
        wanted = {each.vna_other for each, name in zip(needed, names, strict=True) if name == version}
        indexes = self.section(self.sections[".gnu.version"]).records("<H" if self.little_endian else ">H")
        symbols = zip(self.symbols(self.sections[".dynsym"]), indexes, strict=False)
        return {info >> 4 for (_, info, _, _), (index,) in symbols if index & _VERSION_INDEX in wanted} == {_STB_WEAK}

    def defined_versions(self) -> tuple[str, ...]:
        offsets = [
            _parse(self._structs.Elf_Verdaux, rest, definition.vd_aux).vda_name
            for definition, rest in self._chain_at("DT_VERDEF", self._structs.Elf_Verdef, "vd_next")
            if not definition.vd_flags & _BASE_VERSION
        ]
        return tuple(self.names.strings(offsets)) if offsets else ()

    def note_owners(self) -> Iterator[str]:
        for segment in self.segments_of("PT_NOTE")[:16]:
            notes, offset = self.segment(segment).peek(0, 4096), 0
            while offset + 12 <= len(notes):
                note: ElfStruct = self._structs.Elf_Nhdr.parse(notes[offset : offset + 12])
                yield notes[offset + 12 :][: note.n_namesz].rstrip(b"\0").decode("latin-1")
                offset += 12 + (note.n_namesz + 3 & ~3) + (note.n_descsz + 3 & ~3)

    def symbols(self, section: ElfStruct) -> Iterator[tuple[int, ...]]:
        """`st_name`, `st_info`, `st_other` and `st_shndx` of each symbol in a symbol table.

        They are unpacked with `struct`, because pyelftools takes seconds for a large table.
        """
        layout = "IBBH16x" if self.bits == 64 else "I8xBBH"
        return self.section(section).records(("<" if self.little_endian else ">") + layout)

    def _needed(self) -> Iterator[tuple[ElfStruct, ElfStruct]]:
        """A pair of Verneed (library) and Vernaux (version) records for each needed symbol version."""
        pairs = (
            (need, version)
            for need, rest in self._chain_at("DT_VERNEED", self._structs.Elf_Verneed, "vn_next")
            for version, _ in _chain(self._structs.Elf_Vernaux, rest, need.vn_aux, "vna_next")
        )
        return islice(pairs, _MAX_RECORDS)

    def _chain_at(self, tag: str, structure: Any, link: str) -> Iterator[tuple[ElfStruct, Region]]:
        for address in self.dynamic.get(tag, [])[:1]:
            yield from _chain(structure, self._loaded_at(address), 0, link)

    def _loaded_at(self, address: int) -> Region:
        """The bytes from a virtual address to the end of the file.

        The region does not stop at the segment's end, because tools that patch binaries can leave a table spanning two
        segments.
        """
        for segment in self.segments_of("PT_LOAD"):
            if 0 <= address - segment.p_vaddr < segment.p_filesz:
                return self.file.after(segment.p_offset + address - segment.p_vaddr)
        raise DamagedBinaryError(f"its dynamic section points to address {address:#x}, which no segment holds")


@cache
def _structs(little_endian: bool, bits: int) -> ELFStructs:
    structs = ELFStructs(little_endian, bits)
    structs.create_basic_structs()
    structs.create_advanced_structs()
    return structs


def _parse(structure: Any, region: Region, offset: int) -> ElfStruct:
    return structure.parse(region.read(offset, structure.sizeof()))


def _table(structure: Any, region: Region) -> Iterator[ElfStruct]:
    size = structure.sizeof()
    for offset in range(0, region.size, size)[:_MAX_RECORDS]:
        yield structure.parse(region.read(offset, size))


def _chain(structure: Any, region: Region, offset: int, link: str) -> Iterator[tuple[ElfStruct, Region]]:
    """Walk a linked list in which the field `link` is the offset from each record to the next.

    Yields each record with the region that starts at it, since the offsets in a record are relative to the record.
    """
    for _ in range(_MAX_RECORDS):
        record = _parse(structure, region, offset)
        yield record, region.after(offset)
        if not record[link]:
            return
        offset += record[link]
    raise DamagedBinaryError("its list of symbol versions has no end")
