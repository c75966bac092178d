"""Move an ELF file's debug information and symbol table into a file of their own."""

import copy
import io
import re
import struct
from dataclasses import replace
from typing import BinaryIO

from zlib_ng import zlib_ng

from packager.binaries.region import Region
from packager.editing.edits import CannotEditError
from packager.editing.elf_image import (
    PT_LOAD,
    PT_PHDR,
    SHN_ABS,
    SHT_DYNSYM,
    SHT_NOBITS,
    SHT_NOTE,
    SHT_PROGBITS,
    SHT_STRTAB,
    SHT_SYMTAB,
    ElfImage,
    Section,
    Segment,
    chunks,
    refusing_damage,
    round_up,
)

_DEBUG_SECTION = re.compile(r"\.(z?debug.*|stab.*|line|gdb_index|gnu\.debuglto_.*|gnu_debug(alt)?link)")
_DEBUG_LINK, _SECTION_NAMES = ".gnu_debuglink", ".shstrtab"
_SHT_RELA, _SHT_REL = 4, 9
_SHF_INFO_LINK = 0x40


@refusing_damage()
def split_debug_info(file: BinaryIO, debug: BinaryIO, debug_name: str) -> None:
    """Write what only a debugger needs to the empty file `debug`, and replace it in `file` by a link to `debug_name`.

    Raises `CannotEditError`, and may have changed the file by then, so pass a copy.
    """
    image = ElfImage(file)
    if not image.sections:
        raise CannotEditError("it has no section headers, so there is nothing to strip", "leave it out")
    image.content_end()  # Refuses a file with appended data, which would be cut off.
    debug_image = _write_debug_file(image, debug)
    removed = _sections_to_remove(image)
    end = _pack_sections(image, debug_image, removed)
    _remove_sections(image, removed)
    link = Section(0, SHT_PROGBITS, addralign=4, name=_DEBUG_LINK)
    end = _add_section(image, link, _link(debug_image, debug_name), end)
    image.end_with_section_headers(_add_section_names(image, end))
    image.write_headers()


def _write_debug_file(image: ElfImage, file: BinaryIO) -> ElfImage:
    """Write all headers, the notes, and the sections that are not loaded. The others keep only address and size."""
    debug = copy.copy(image)
    debug.file = file
    debug.header = replace(image.header, phoff=image.header.ehsize)
    debug.sections = [replace(section) for section in image.sections]
    end = debug.program_headers_end
    new_offsets = {}
    for section in sorted(debug.sections[1:], key=lambda section: (not section.allocated, section.offset)):
        if (section.allocated and section.type != SHT_NOTE) or section.name == _DEBUG_LINK:
            section.type = SHT_NOBITS
        content = _content(image, section)
        end = _place(debug, section, content, end)
        if content.size:
            new_offsets[content.start] = section.offset
    debug.segments = [_debug_segment(debug, segment, new_offsets) for segment in image.segments]
    debug.end_with_section_headers(end)
    debug.write_headers()
    return debug


def _debug_segment(debug: ElfImage, segment: Segment, new_offsets: dict[int, int]) -> Segment:
    """The segment's header for the debug file, where debuggers read the addresses and the notes from it."""
    if segment.type == PT_PHDR:
        return replace(segment, offset=debug.header.phoff)
    if segment.type != PT_LOAD and segment.offset in new_offsets:
        return replace(segment, offset=new_offsets[segment.offset])
    return replace(segment, offset=segment.vaddr % max(segment.align, 1), filesz=0)


def _sections_to_remove(image: ElfImage) -> set[int]:
    """The indexes of the debug sections, the symbol table with what refers to it, and the table of section names."""
    unloaded = {index: section for index, section in enumerate(image.sections) if index and not section.allocated}
    symbols = {index for index, section in unloaded.items() if section.type == SHT_SYMTAB}
    names = {image.header.shstrndx, *(unloaded[index].link for index in symbols)}
    return {
        index
        for index, section in unloaded.items()
        if index in symbols | names or section.link in symbols or _DEBUG_SECTION.fullmatch(section.name)
    }


def _pack_sections(image: ElfImage, debug: ElfImage, removed: set[int]) -> int:
    """Lay the file out without the removed sections, and return its new end."""
    # A segment can describe a section without loading it, as PT_RISCV_ATTRIBUTES does.
    describing = {(each.offset, each.filesz): each for each in image.segments if each.type != PT_LOAD}
    end = _close_gaps(image)
    # That has overwritten the sections that are not loaded, so those that stay come back from the debug file.
    for index, section in enumerate(image.sections):
        if index and index not in removed and not section.allocated:
            segment = describing.get((section.offset, section.size))
            end = _place(image, section, _content(debug, debug.sections[index]), end)
            if segment:
                segment.offset = section.offset
    return end


def _close_gaps(image: ElfImage) -> int:
    """Keep only the loaded parts of the file, as near to its start as their alignment allows, and return their end.

    A linker puts them first, but a tool that edits the file appends a segment after the debug information.
    """
    parts: list[Segment | Section] = [*image.segments, *_allocated(image)]
    end = 0
    for run in _loaded_runs(image):
        has_headers = image.header.phoff in run
        shift = 0 if has_headers and _headers_load_at_phoff(image) else run.start - end
        shift -= shift % image.alignment
        image.zero(end, run.start - shift)
        if shift:
            image.copy(image.region.part(run.start, len(run), "a segment"), run.start - shift)
            image.header.phoff -= shift * has_headers
            for part in parts:
                if run.start <= part.offset <= run.stop:
                    part.offset -= shift
        end = run.stop - shift
    return end


def _loaded_runs(image: ElfImage) -> list[range]:
    """The ranges of the file that hold headers or are loaded, in order, joined where they touch."""
    parts: list[Segment | Section] = [*image.segments_of(PT_LOAD), *_allocated(image)]
    spans = [
        (image.header.phoff, image.program_headers_end),
        *((each.offset, each.end) for each in parts if each.filesz),
    ]
    runs = [range(image.header.ehsize)]
    for start, end in sorted(spans):
        if start <= runs[-1].stop:
            runs[-1] = range(runs[-1].start, max(end, runs[-1].stop))
        else:
            runs.append(range(start, end))
    return runs


def _headers_load_at_phoff(image: ElfImage) -> bool:
    """Whether the program headers are in memory at `e_phoff` from the ELF header, where Linux before 5.18 looks."""
    phoff = image.header.phoff
    loads = (load for load in image.segments_of(PT_LOAD) if load.offset <= phoff < load.end)
    return any(load.vaddr - load.offset == image.base for load in loads)


def _remove_sections(image: ElfImage, removed: set[int]) -> None:
    """Remove section headers, and correct the indexes of the others wherever they are used."""
    kept = [index for index in range(len(image.sections)) if index not in removed]
    new_indexes = {old: new for new, old in enumerate(kept)}
    image.sections = [image.sections[index] for index in kept]

    def renumber(index: int, value: int) -> tuple[int, int]:
        return SHN_ABS if index in removed else new_indexes.get(index, index), value

    for section in image.sections:
        section.link = new_indexes.get(section.link, 0)
        if section.type in (_SHT_REL, _SHT_RELA) or section.flags & _SHF_INFO_LINK:
            section.info = new_indexes.get(section.info, 0)
        if section.type == SHT_DYNSYM:
            image.rewrite_symbols(section, renumber)


def _link(debug: ElfImage, name: str) -> bytes:
    """The content of `.gnu_debuglink`: the debug file's name, padded to four bytes, and its CRC-32."""
    crc = 0
    for chunk in chunks(debug.region):
        crc = zlib_ng.crc32(chunk, crc)
    text = name.encode(errors="surrogateescape")
    return text.ljust(round_up(len(text) + 1, 4), b"\0") + struct.pack(debug.layout("I"), crc)


def _add_section_names(image: ElfImage, end: int) -> int:
    table = Section(0, SHT_STRTAB, name=_SECTION_NAMES)
    image.header.shstrndx = len(image.sections)
    names = b""
    for section in [*image.sections, table]:
        section.name_offset = len(names)
        names += section.name.encode() + b"\0"
    return _add_section(image, table, names, end)


def _add_section(image: ElfImage, section: Section, content: bytes, end: int) -> int:
    section.size = len(content)
    image.sections.append(section)
    return _place(image, section, Region(io.BytesIO(content), len(content)), end)


def _place(image: ElfImage, section: Section, content: Region, end: int) -> int:
    """Write a section at the first aligned offset from `end`, and return the new end."""
    section.offset = round_up(end, section.addralign) if content.size else end
    image.zero(end, section.offset)
    image.copy(content, section.offset)
    return section.end


def _content(image: ElfImage, section: Section) -> Region:
    return image.region.part(section.offset, section.filesz, "a section")


def _allocated(image: ElfImage) -> list[Section]:
    return [section for section in image.sections if section.allocated]
