"""Make room in an ELF file without moving its code or data.

A table that has to grow is copied into a new segment at the end. That segment needs a program header, and the program
headers have to stay where they are: GNU `strip` corrupts a file that has them at the end. So the tables that follow
them move into the new segment too.
"""

import re
from dataclasses import dataclass, replace

from packager.editing.edits import CannotEditError
from packager.editing.elf_image import (
    PF_R,
    PF_W,
    PT_DYNAMIC,
    PT_GNU_PROPERTY,
    PT_INTERP,
    PT_LOAD,
    PT_NOTE,
    PT_NULL,
    PT_PHDR,
    RELINK,
    SHT_DYNSYM,
    SHT_PROGBITS,
    SHT_SYMTAB,
    ElfImage,
    Section,
    Segment,
    round_up,
)

# Only headers and dynamic tags point to these. Other notes can hold distances to code or data, as Crashpad's does.
_MOVABLE = re.compile(
    r"\.(interp|dynamic|dynsym|dynstr|hash|gnu\.hash|gnu\.version(_[dr])?"
    r"|note\.(ABI-tag|package|dlopen|gnu\..*|go\.buildid|android\..*))"
)
_SEGMENTS_OF_TABLES = (PT_DYNAMIC, PT_INTERP, PT_NOTE, PT_GNU_PROPERTY)
_TABLE_ALIGNMENT = 8
_LARGEST_PADDING = 64 * 2**20


@dataclass(frozen=True, slots=True)
class Table:
    """A loaded part of the file that is to move, and how many bytes it needs after it in its new place."""

    offset: int
    size: int
    growth: int = 0

    def holds(self, part: Segment | Section) -> bool:
        return part.filesz > 0 and self.offset <= part.offset < self.offset + self.size


def grow(image: ElfImage, tables: list[Table], new_headers: list[Segment]) -> dict[int, int]:
    """Move the tables to where they can grow, and add the program headers.

    Returns the new address of each table that moved, by its old one.
    """
    end = image.content_end()
    load = _extensible_segment(image, tables, end)
    image.segments = [segment for segment in image.segments if segment.type != PT_NULL] + new_headers
    if image.sections:
        tables = _make_room_for_headers(image, tables, has_segment=load is not None)
    elif len(image.segments) + (bool(tables) and not load) > image.header.phnum:
        return _grow_without_sections(image, tables, end)
    addresses = {}
    if tables:
        load = load or _add_segment(image, round_up(end, _TABLE_ALIGNMENT))
        image.file.truncate(end)
        old_sections = [replace(section) for section in image.sections]
        addresses = _move_tables(image, tables, load)
        _mark_emptied_segments(image, old_sections)
        end = load.end
    image.end_with_section_headers(end)
    _resize_program_headers(image)
    return addresses


def _extensible_segment(image: ElfImage, tables: list[Table], end: int) -> Segment | None:
    """The segment of an earlier edit, if it is last in the file and in memory, so that it can take more tables."""
    last = max(image.segments_of(PT_LOAD), key=lambda load: load.vaddr)
    holds_a_table = any(table.offset >= last.offset for table in tables)
    return last if holds_a_table and last.end == end and last.filesz == last.memsz and last.flags & PF_R else None


def _make_room_for_headers(image: ElfImage, tables: list[Table], has_segment: bool) -> list[Table]:
    """Return all the tables that have to move, with those that the longer program headers will cover."""
    while True:
        count = len(image.segments)
        obstacles = _obstacles(image, count)
        if (tables or obstacles) and not has_segment:
            obstacles = _obstacles(image, count := count + 1)
        fixed = next((section.name for section in obstacles if not _MOVABLE.fullmatch(section.name)), None)
        if fixed is None and _is_loaded(image, count):
            moving = {_table_around(image, section).offset: _table_around(image, section) for section in obstacles}
            return [*(table for table in moving.values() if all(table.offset != t.offset for t in tables)), *tables]
        if not (spare := _redundant_header(image)):
            reason = f"{fixed} follows them and cannot move" if fixed else "their segment ends there"
            raise CannotEditError(f"there is no room to add to its program headers: {reason}", RELINK)
        image.segments.remove(spare)


def _obstacles(image: ElfImage, count: int) -> list[Section]:
    """The sections that `count` program headers would overwrite, and those that share a PT_NOTE with one of them."""
    start, end = image.program_headers_end, image.header.phoff + count * image.header.phentsize
    covered = [each for each in image.sections if each.filesz and max(start, each.offset) < min(end, each.end)]
    tables = [_table_around(image, section) for section in covered]
    return [section for section in image.sections if any(table.holds(section) for table in tables)]


def _table_around(image: ElfImage, section: Section) -> Table:
    """What has to move as one with the section: the PT_NOTE that it is in, or else the section alone."""
    notes = (note for note in image.segments_of(PT_NOTE) if note.offset <= section.offset and section.end <= note.end)
    part: Segment | Section = max(notes, key=lambda note: note.filesz, default=section)
    return Table(part.offset, part.filesz)


def _is_loaded(image: ElfImage, count: int) -> bool:
    """Whether `count` program headers stay within the segment that maps them."""
    start = image.header.phoff
    end = start + count * image.header.phentsize
    return count <= image.header.phnum or any(
        load.offset <= start and end <= load.end for load in image.segments_of(PT_LOAD)
    )


def _redundant_header(image: ElfImage) -> Segment | None:
    """A program header that can go: a library's PT_PHDR, or a PT_NOTE that only repeats PT_GNU_PROPERTY."""
    if not image.segments_of(PT_INTERP) and image.header.phoff == image.header.ehsize and image.segments_of(PT_PHDR):
        return image.segments_of(PT_PHDR)[0]
    properties = [(segment.offset, segment.filesz) for segment in image.segments_of(PT_GNU_PROPERTY)]
    return next((note for note in image.segments_of(PT_NOTE) if (note.offset, note.filesz) in properties), None)


def _grow_without_sections(image: ElfImage, tables: list[Table], end: int) -> dict[int, int]:
    """Move the program headers into the new segment too.

    Nothing says what follows them, and GNU `strip` leaves a file without section headers alone. Linux before 5.18 looks
    for them at `e_phoff` from the start of the first segment, so the file is padded until that is where they load.
    """
    first = image.segments_of(PT_LOAD)[0]
    base = first.vaddr - first.offset
    offset = round_up(max(end, _free_address(image) - base), _TABLE_ALIGNMENT)
    if offset - end > _LARGEST_PADDING or base % image.alignment:
        raise CannotEditError(
            "it has no section headers, and there is no place for its program headers at its end",
            "Give pkg the file with its section headers.",
        )
    load = _add_segment(image, offset)
    load.vaddr = load.paddr = base + offset
    image.header.phoff = load.end
    for segment in image.segments_of(PT_PHDR):
        segment.offset = load.end
        segment.vaddr = segment.paddr = base + load.end
    load.filesz = load.memsz = load.filesz + len(image.segments) * image.header.phentsize
    _resize_program_headers(image)
    return _move_tables(image, tables, load)


def _free_address(image: ElfImage) -> int:
    return round_up(max(load.vaddr + load.memsz for load in image.segments_of(PT_LOAD)), image.alignment)


def _add_segment(image: ElfImage, offset: int) -> Segment:
    """Add a read-only segment after all others.

    It starts with padding. If it shared its offset with PT_INTERP or PT_PHDR, `llvm-strip` would align it only as those.
    """
    # glibc before 2.35 wants the offset and the address to agree modulo `p_align`, and not only modulo the page size.
    address = _free_address(image) + offset % image.alignment
    load = Segment(PT_LOAD, offset, address, address, _TABLE_ALIGNMENT, _TABLE_ALIGNMENT, PF_R, image.alignment)
    last = max(index for index, segment in enumerate(image.segments) if segment.type == PT_LOAD)
    image.segments.insert(last + 1, load)
    return load


def _resize_program_headers(image: ElfImage) -> None:
    for segment in image.segments_of(PT_PHDR):
        segment.filesz = segment.memsz = len(image.segments) * image.header.phentsize


def _move_tables(image: ElfImage, tables: list[Table], load: Segment) -> dict[int, int]:
    """Append the tables to `load`, and correct the headers and the symbols that point to them."""
    addresses: dict[int, int] = {}
    moved_sections: dict[int, tuple[range, int]] = {}
    for table in sorted(tables, key=lambda table: table.offset + table.size != load.end):
        address = _address_of(image, table.offset)
        offset = _append(image, table, load)
        shift = load.vaddr + offset - load.offset - address
        addresses[address] = address + shift
        for index, section in enumerate(image.sections):
            if table.holds(section):
                moved_sections[index] = range(section.addr, section.addr + section.size), shift
                section.offset += offset - table.offset
                section.addr += shift
                section.size += table.growth
        for segment in image.segments:
            if segment.type in _SEGMENTS_OF_TABLES and table.holds(segment):
                segment.offset += offset - table.offset
                segment.vaddr = segment.paddr = segment.vaddr + shift
                segment.filesz = segment.memsz = segment.filesz + table.growth
                if segment.type == PT_DYNAMIC:
                    load.flags |= PF_W  # glibc writes to the dynamic section.

    def follow_section(index: int, value: int) -> tuple[int, int]:
        moved = moved_sections.get(index)
        return index, value + moved[1] if moved and value in moved[0] else value

    for section in image.sections:
        if section.type in (SHT_SYMTAB, SHT_DYNSYM):
            image.rewrite_symbols(section, follow_section)
    return addresses


def _mark_emptied_segments(image: ElfImage, old_sections: list[Section]) -> None:
    """Leave a section in each segment that all tables have left. Without one, GNU `strip` misaligns the segment."""
    for load in image.segments_of(PT_LOAD):
        whole = Table(load.offset, load.filesz)
        if not any(map(whole.holds, image.sections)) and not load.offset <= image.header.phoff < load.end:
            for old in list(filter(whole.holds, old_sections))[:1]:
                # Its name is the table's without the dot, which the table of section names holds already.
                marker = Section(old.name_offset + 1, SHT_PROGBITS, old.flags, old.addr, old.offset, old.size)
                image.sections.append(marker)


def _append(image: ElfImage, table: Table, load: Segment) -> int:
    """Put a table at the end of `load`, unless it is there already, and return its offset."""
    offset = table.offset
    if offset < load.offset or offset + table.size != load.end:
        alignment = max([image.word_size, *(each.addralign for each in image.sections if table.holds(each))])
        offset = round_up(load.end, alignment)
        image.copy(image.region.part(table.offset, table.size, "a table"), offset)
    load.filesz = load.memsz = offset + table.size + table.growth - load.offset
    image.zero(offset + table.size, load.end)
    return offset


def _address_of(image: ElfImage, offset: int) -> int:
    for load in image.segments_of(PT_LOAD):
        if load.offset <= offset < load.end:
            return load.vaddr + offset - load.offset
    raise CannotEditError("one of its dynamic tables is outside its segments", RELINK)
