"""Let an ELF file's tables grow without moving its code or data, by copying them into a segment at its end."""

from dataclasses import replace

from packager.editing.edits import CannotEditError
from packager.editing.elf_headers import make_room_for_headers
from packager.editing.elf_image import (
    PF_R,
    PF_W,
    PF_X,
    PT_DYNAMIC,
    PT_GNU_PROPERTY,
    PT_INTERP,
    PT_LOAD,
    PT_NOTE,
    PT_NULL,
    PT_PHDR,
    SHN_ABS,
    SHT_DYNSYM,
    SHT_PROGBITS,
    SHT_SYMTAB,
    ElfImage,
    Section,
    Segment,
    Table,
    round_up,
)

_SEGMENTS_OF_TABLES = (PT_DYNAMIC, PT_INTERP, PT_NOTE, PT_GNU_PROPERTY)
_TABLE_ALIGNMENT = 8
_LARGEST_PADDING = 64 * 2**20
_ADDRESS_GAP = 2**20
"""Unused addresses before a new segment.

eu-elflint takes a relocation to write as many bytes as its symbol has, and reports a text relocation if those reach
into a read-only segment.
"""


def grow(image: ElfImage, tables: list[Table], new_headers: list[Segment]) -> dict[int, int]:
    """Move the tables to where they can grow, and add the program headers.

    Returns the new address of each table that moved, by its old one.
    """
    end = image.content_end()
    load = _extensible_segment(image, tables, end)
    image.segments = [segment for segment in image.segments if segment.type != PT_NULL] + new_headers
    if image.sections:
        in_the_way = make_room_for_headers(image, has_growing_tables=bool(tables), needs_segment=not load)
        tables = [*{table.offset: table for table in [*in_the_way, *tables]}.values()]
    elif len(image.segments) + bool(tables and not load) > image.header.phnum:
        load = _move_headers_to_new_segment(image, end)
    if tables and not load:
        load = _add_segment(image, round_up(end, _TABLE_ALIGNMENT), _free_address(image, _ADDRESS_GAP))
    addresses = _move_tables(image, tables, load) if load else {}
    image.end_with_section_headers(load.end if load else end)
    for segment in image.segments_of(PT_PHDR):
        segment.filesz = segment.memsz = len(image.segments) * image.header.phentsize
    return addresses


def _extensible_segment(image: ElfImage, tables: list[Table], end: int) -> Segment | None:
    """The segment of an earlier edit, if it is last in the file and in memory, so that it can take more tables."""
    last = max(image.segments_of(PT_LOAD), key=lambda load: load.vaddr)
    holds_a_table = any(table.offset >= last.offset for table in tables)
    return last if holds_a_table and last.end == end and last.filesz == last.memsz and not last.flags & PF_X else None


def _move_headers_to_new_segment(image: ElfImage, end: int) -> Segment:
    """For a file without section headers: nothing says what follows its program headers, and GNU `strip` refuses it.

    Linux before 5.18 looks for them in memory at `e_phoff` from the ELF header, so the file is padded until they load
    there.
    """
    offset = round_up(max(end, _free_address(image) - image.base), _TABLE_ALIGNMENT)
    if offset - end > _LARGEST_PADDING or image.base % image.alignment:
        raise CannotEditError(
            "it has no section headers, and there is no place for its program headers at its end",
            "give pkg the file with its section headers",
        )
    load = _add_segment(image, offset, image.base + offset - offset % image.alignment)
    image.header.phoff = load.end
    for segment in image.segments_of(PT_PHDR):
        segment.offset = load.end
        segment.vaddr = segment.paddr = image.base + load.end
    load.filesz = load.memsz = load.filesz + len(image.segments) * image.header.phentsize
    return load


def _free_address(image: ElfImage, gap: int = 0) -> int:
    return round_up(max(load.vaddr + load.memsz for load in image.segments_of(PT_LOAD)) + gap, image.alignment)


def _add_segment(image: ElfImage, offset: int, page: int) -> Segment:
    """Add a read-only segment after all others, in the page at the address `page`."""
    # glibc before 2.35 wants the offset and the address to agree modulo `p_align`, and not only modulo the page size.
    address = page + offset % image.alignment
    # It starts with padding. If it had the offset of PT_INTERP or PT_PHDR, `llvm-strip` would align it only as those.
    load = Segment(PT_LOAD, offset, address, address, _TABLE_ALIGNMENT, _TABLE_ALIGNMENT, PF_R, image.alignment)
    last = max(index for index, segment in enumerate(image.segments) if segment.type == PT_LOAD)
    image.segments.insert(last + 1, load)
    return load


def _move_tables(image: ElfImage, tables: list[Table], load: Segment) -> dict[int, int]:
    old_sections = [replace(section) for section in image.sections]
    addresses = {}
    # A table that ends the segment grows before others go after it. One with a destination waits until that is free.
    for table in sorted(tables, key=lambda table: (table.destination, table.offset + table.size != load.end)):
        offset = table.destination or _reserve(image, table, load)
        if offset != table.offset:
            image.copy(image.region.part(table.offset, table.size, "a table"), offset)
        image.zero(offset + table.size, offset + table.size + table.growth)
        addresses[image.address_of(table.offset)] = image.address_of(offset)
        _point_headers_to(image, table, offset)
    if any(dynamic.offset >= load.offset for dynamic in image.segments_of(PT_DYNAMIC)):
        load.flags |= PF_W  # glibc writes to the dynamic section.
    _move_symbols(image, old_sections)
    _mark_emptied_segments(image, old_sections)
    return addresses


def _reserve(image: ElfImage, table: Table, load: Segment) -> int:
    """Extend `load` to end with the grown table, and return the table's offset in the file."""
    offset = table.offset
    if offset + table.size != load.end:
        alignment = max([_TABLE_ALIGNMENT, *(each.addralign for each in image.sections if table.holds(each))])
        offset = round_up(load.end, alignment)
    load.filesz = load.memsz = offset + table.size + table.growth - load.offset
    return offset


def _point_headers_to(image: ElfImage, table: Table, offset: int) -> None:
    for section in filter(table.holds, image.sections):
        section.offset += offset - table.offset
        section.addr = image.address_of(section.offset)
        if table.growth:
            section.size = table.size + table.growth
    for segment in filter(table.holds, image.segments):
        if segment.type in _SEGMENTS_OF_TABLES:
            segment.offset += offset - table.offset
            segment.vaddr = segment.paddr = image.address_of(segment.offset)
            segment.filesz = segment.memsz = segment.filesz + table.growth


def _move_symbols(image: ElfImage, old_sections: list[Section]) -> None:
    """Let symbols such as `_DYNAMIC` follow their sections."""
    moved = {index: old for index, old in enumerate(old_sections) if old.addr != image.sections[index].addr}
    # Old linkers make `_DYNAMIC` an absolute symbol.
    absolute = {old.addr: image.sections[index].addr for index, old in moved.items() if old.name == ".dynamic"}

    def follow(index: int, value: int) -> tuple[int, int]:
        if index == SHN_ABS:
            return index, absolute.get(value, value)
        if (old := moved.get(index)) and 0 <= value - old.addr < old.size:
            return index, value - old.addr + image.sections[index].addr
        return index, value

    for section in image.sections:
        if section.type in (SHT_SYMTAB, SHT_DYNSYM):
            image.rewrite_symbols(section, follow)


def _mark_emptied_segments(image: ElfImage, old_sections: list[Section]) -> None:
    """Leave a section in each segment that all tables have left. Without one, GNU `strip` misaligns the segment."""
    for load in image.segments_of(PT_LOAD):
        whole = Table(load.offset, load.filesz)
        if any(map(whole.holds, image.sections)) or load.offset <= image.header.phoff < load.end:
            continue
        if old := next(filter(whole.holds, old_sections), None):
            # Its name is the table's without the dot, so the table of section names holds it already.
            image.sections.append(Section(old.name_offset + 1, SHT_PROGBITS, old.flags, old.addr, old.offset, old.size))
