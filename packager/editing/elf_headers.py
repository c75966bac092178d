"""Make room for more program headers.

They have to stay where they are, since GNU `strip` corrupts a file that has them at its end. So the tables that follow
them move away, or else a header that nothing needs gives up its place.
"""

import re
from dataclasses import replace

from packager.editing.edits import CannotEditError
from packager.editing.elf_image import (
    PT_GNU_PROPERTY,
    PT_INTERP,
    PT_LOAD,
    PT_NOTE,
    PT_PHDR,
    RELINK,
    ElfImage,
    Section,
    Segment,
    Table,
    round_up,
)

# Only headers and dynamic tags point to these. Other notes can hold distances to code or data, as Crashpad's does.
_MOVABLE = re.compile(
    r"\.(interp|dynamic|dynsym|dynstr|hash|gnu\.hash|gnu\.version(_[dr])?"
    r"|note\.(ABI-tag|package|dlopen|gnu\..*|go\.buildid|android\..*))"
)
_BUILD_ID = ".note.gnu.build-id"
_NOTE_ALIGNMENT = 8


def make_room_for_headers(image: ElfImage, *, has_growing_tables: bool, needs_segment: bool) -> list[Table]:
    """Return the tables that have to move for `image.segments` to fit.

    With `needs_segment`, moving any table takes one more header, for the segment that it moves to.
    """
    while True:
        end = image.header.phoff + len(image.segments) * image.header.phentsize
        if needs_segment and (has_growing_tables or _obstacles(image, end)):
            end += image.header.phentsize
        if not (reason := _why_no_room(image, end)):
            return _keeping_build_id_in_front(image, end) or _tables_before(image, end)
        if not (spare := _redundant_header(image)):
            raise CannotEditError(
                f"there is no room to add to its program headers: {reason}",
                f"{RELINK}, or link it with -Wl,--no-rosegment if code follows the headers",
            )
        image.segments.remove(spare)


def _why_no_room(image: ElfImage, end: int) -> str | None:
    """Why the file cannot be cleared from the program headers up to `end`. None if it can."""
    for section in _obstacles(image, end):
        if not _MOVABLE.fullmatch(section.name):
            return f"{section.name} follows them and cannot move"
    is_loaded = any(load.offset <= image.header.phoff and end <= load.end for load in image.segments_of(PT_LOAD))
    return None if is_loaded or end <= image.program_headers_end else "their segment ends there"


def _keeping_build_id_in_front(image: ElfImage, end: int) -> list[Table]:
    """If the build id is in the way, put it right after the headers and move more of the other tables instead.

    A core dump holds the first page of each library, and debuggers find the matching debug file by the id in there.
    """
    for section in _obstacles(image, end):
        if section.name == _BUILD_ID:
            note, offset = _table_around(image, section), round_up(end, _NOTE_ALIGNMENT)
            if not _why_no_room(image, offset + note.size):
                others = [table for table in _tables_before(image, offset + note.size) if table != note]
                return [*others, replace(note, destination=offset)]
    return []


def _tables_before(image: ElfImage, end: int) -> list[Table]:
    """The tables between the program headers and `end`."""
    start = image.program_headers_end
    covered = (section for section in image.sections if max(start, section.offset) < min(end, section.end))
    return list(dict.fromkeys(_table_around(image, section) for section in covered))


def _obstacles(image: ElfImage, end: int) -> list[Section]:
    return [section for table in _tables_before(image, end) for section in image.sections if table.holds(section)]


def _table_around(image: ElfImage, section: Section) -> Table:
    """What has to move as one with the section: the PT_NOTE that it is in, or else the section alone."""
    notes = (note for note in image.segments_of(PT_NOTE) if note.offset <= section.offset and section.end <= note.end)
    part: Segment | Section = max(notes, key=lambda note: note.filesz, default=section)
    return Table(part.offset, part.filesz)


def _redundant_header(image: ElfImage) -> Segment | None:
    """A program header that can go: a library's PT_PHDR, or a PT_NOTE that only repeats PT_GNU_PROPERTY."""
    if not image.segments_of(PT_INTERP) and image.header.phoff == image.header.ehsize and image.segments_of(PT_PHDR):
        return image.segments_of(PT_PHDR)[0]
    properties = [(segment.offset, segment.filesz) for segment in image.segments_of(PT_GNU_PROPERTY)]
    return next((note for note in image.segments_of(PT_NOTE) if (note.offset, note.filesz) in properties), None)
