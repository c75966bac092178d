"""Edit a Mach-O file in place. Its load commands grow into the padding before the first section, so nothing moves."""

import os
import struct
from collections.abc import Iterator, Sequence
from typing import BinaryIO

from macholib import mach_o
from macholib.ptypes import sizeof

from packager.binaries.macho import IMPORT_COMMANDS, slices_of
from packager.binaries.macho_image import THIN, LoadCommand, MachOImage, parse
from packager.binaries.macho_signature import Signature, read_signature
from packager.binaries.region import Region
from packager.editing.edits import CannotEditError, Edits

_LOADED_TYPES = (mach_o.MH_EXECUTE, mach_o.MH_DYLIB, mach_o.MH_BUNDLE)
_SECTIONS = {mach_o.LC_SEGMENT: mach_o.section, mach_o.LC_SEGMENT_64: mach_o.section_64}
_ZERO_FILLED = (0x1, 0xC, 0x12)
"""The types of section that take no room in the file."""
_RPATH_OFFSET = 12
_LINK_AGAIN = "make the change when linking it"


def edit_macho(file: BinaryIO, edits: Sequence[Edits | None]) -> None:
    """Apply one item of `edits` to each slice, and renew its signature if that is ad hoc. None skips a slice.

    A signer's signature is left as it is, and so no longer fits. After `CannotEditError` the file must be discarded.
    """
    for content, own in zip(slices_of(Region(file, file.seek(0, os.SEEK_END))), edits, strict=True):
        if own is None:
            continue
        if content.peek(0, 4) not in THIN or (image := MachOImage(content)).header.filetype not in _LOADED_TYPES:
            raise CannotEditError("it is not a library, a bundle or a program", _LINK_AGAIN)
        signature = read_signature(image)
        _check_names(image, own)
        _write_header(image, _edited_commands(image, own), own.clear_exec_stack)
        if signature and signature.is_ad_hoc:
            _renew(signature)


def _check_names(image: MachOImage, edits: Edits) -> None:
    if edits.soname is not None and not image.commands(mach_o.LC_ID_DYLIB):
        raise CannotEditError("it has no install name to change", "link it with -dynamiclib")
    imports = dict.fromkeys(command.name for command in image.commands(*IMPORT_COMMANDS))
    renamed = [edits.imports.get(name, name) for name in imports]
    # dyld refuses a repeated import, and neither can be removed, since symbols refer to imports by their position.
    if repeated := next((name for name in renamed if renamed.count(name) > 1), None):
        raise CannotEditError(f"it would import {repeated} twice", "link it with only one copy of that library")


def _edited_commands(image: MachOImage, edits: Edits) -> list[bytes]:
    """New search paths take the place of the first old one, or else go last."""
    old = image.all_commands
    if edits.search_paths is None:
        return [_renamed(command, edits) for command in old]
    others = [_renamed(command, edits) for command in old if command.kind != mach_o.LC_RPATH]
    place = next((index for index, command in enumerate(old) if command.kind == mach_o.LC_RPATH), len(old))
    return [*others[:place], *(_rpath_command(image, path) for path in edits.search_paths), *others[place:]]


def _renamed(command: LoadCommand, edits: Edits) -> bytes:
    name = None
    if command.kind == mach_o.LC_ID_DYLIB:
        name = edits.soname
    elif command.kind in IMPORT_COMMANDS:
        name = edits.imports.get(command.name)
    if name is None or name == command.name:
        return _raw(command)
    # Keep all that comes before the name: a `dylib_use_command` has one more field there than a `dylib_command`.
    return _with_name(command.content.read(0, command.word(0)), name, command.order)


def _rpath_command(image: MachOImage, path: str) -> bytes:
    """An existing command is used as it is, because its path need not be valid UTF-8."""
    for command in image.commands(mach_o.LC_RPATH):
        if command.name == path:
            return _raw(command)
    return _with_name(struct.pack(f"{image.order}III", mach_o.LC_RPATH, 0, _RPATH_OFFSET), path, image.order)


def _raw(command: LoadCommand) -> bytes:
    return command.content.read(0, command.content.size)


def _with_name(fields: bytes, name: str, order: str) -> bytes:
    """A command of these fields and this name, padded to a multiple of 8 bytes and with its size filled in."""
    command = bytearray(fields + name.encode())
    command += bytes(8 - len(command) % 8)
    struct.pack_into(f"{order}I", command, 4, len(command))
    return bytes(command)


def _write_header(image: MachOImage, commands: Sequence[bytes], clear_exec_stack: bool) -> None:
    header, table = parse(type(image.header), image.file, 0, image.order), b"".join(commands)
    room = max(header.sizeofcmds, min(_content_offsets(image), default=0) - sizeof(header))
    if len(table) > room:
        reason = f"its load commands would need {len(table) - room:,} bytes more than there is room for"
        raise CannotEditError(reason, "link it with -headerpad_max_install_names")
    padded = table.ljust(header.sizeofcmds, b"\0")
    header.ncmds, header.sizeofcmds = len(commands), len(table)
    if clear_exec_stack:
        header.flags &= ~mach_o.MH_ALLOW_STACK_EXECUTION
    _write(image.file, 0, header.to_str() + padded)


def _content_offsets(image: MachOImage) -> Iterator[int]:
    """Where each section and segment starts in the file, apart from the segment that starts with the header."""
    for command in image.commands(*_SECTIONS):
        segment, structure = command.fields, _SECTIONS[command.kind]
        if segment.filesize and (segment.fileoff or not segment.nsects):
            yield segment.fileoff
        for index in range(segment.nsects):
            section = parse(structure, command.content, 8 + sizeof(segment) + index * sizeof(structure), image.order)
            if section.size and section.flags & mach_o.SECTION_TYPE not in _ZERO_FILLED:
                yield section.offset


def _renew(signature: Signature) -> None:
    """Correct the page hashes where they are, which keeps the signature's size, identifier and flags."""
    cure = "sign it again with `codesign --force --sign -`"
    if signature.has_unknown_directory:
        raise CannotEditError("its signature has hashes of a kind that pkg does not know", cure)
    for directory in signature.directories:
        if directory.code.start + directory.code.size != signature.content.start:
            raise CannotEditError("its signature was made for a file of another size", cure)
        for page, digest in directory.stale_pages():
            _write(directory.hashes, page * len(digest), digest)


def _write(region: Region, offset: int, content: bytes) -> None:
    region.file.seek(region.part(offset, len(content), "an edit").start)
    region.file.write(content)
