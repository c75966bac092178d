"""Apply `Edits` to an ELF file."""

from typing import BinaryIO

from packager.editing.edits import Edits
from packager.editing.elf_dynamic import DynamicSection
from packager.editing.elf_growth import grow
from packager.editing.elf_image import PF_R, PF_W, PF_X, PT_GNU_STACK, ElfImage, Segment, refusing_damage


@refusing_damage()
def edit_elf(file: BinaryIO, edits: Edits) -> None:
    """Edit a file in place. It keeps its size if the new names fit where the old ones were.

    Raises `CannotEditError`, and may have changed the file by then, so pass a copy.
    """
    image = ElfImage(file)
    dynamic = DynamicSection(image)
    dynamic.edit(edits)
    tables = dynamic.outgrown_tables()
    new_headers = _clear_exec_stack(image) if edits.clear_exec_stack else []
    dynamic.write(grow(image, tables, new_headers) if tables or new_headers else {})
    image.write_headers()


def _clear_exec_stack(image: ElfImage) -> list[Segment]:
    """Return the header to add if the file has none for its stack, which on x86 makes the stack executable."""
    stacks = image.segments_of(PT_GNU_STACK)
    for stack in stacks:
        stack.flags &= ~PF_X
    return [] if stacks else [Segment(PT_GNU_STACK, flags=PF_R | PF_W, align=16)]
