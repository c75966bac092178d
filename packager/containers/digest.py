"""Read a file once, for its CRC, its SHA-256 and, if it is a binary, its headers."""

import hashlib
import io
import os
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO, cast

from zlib_ng import zlib_ng

from packager.binaries.facts import Binary, DamagedBinaryError
from packager.binaries.read import is_binary, read_binaries
from packager.containers.content import CorruptError, changed, inflate, open_extent, raw_pieces
from packager.containers.file_formats import UNKNOWN, appended_to_program, appended_to_script, is_text, recognise_format
from packager.containers.listing import Member
from packager.containers.threads import read_ahead
from packager.core.file_names import library_name
from packager.core.progress import Advance
from packager.model.blob import HEAD_SIZE, Blob, Extent
from packager.model.file_format import FileFormat
from packager.model.known_formats import KnownFormats

_INSPECTED_IN_MEMORY = 2 * 1024 * 1024
_PIECES_AHEAD = 4
_SCRIPT = (b"#!/", b"#! /")


class Pass:
    """Iterates over a member's uncompressed content, and checks its size and CRC at the end.

    The first piece has at least `HEAD_SIZE` bytes, or the whole of a smaller file, so it can identify the format.
    """

    def __init__(self, member: Member) -> None:
        self._member = member
        self._stored_crc = 0
        self.crc = 0

    def __iter__(self) -> Iterator[bytes]:
        member = self._member
        stored = raw_pieces(member.extent)
        size = 0
        pending = b""
        for piece in inflate(self._update_stored_crc(stored), member.size) if member.extent.deflated else stored:
            self.crc = zlib_ng.crc32(piece, self.crc)
            size += len(piece)
            if size < min(HEAD_SIZE, member.size):
                pending += piece
            else:
                yield pending + piece
                pending = b""
        if size != member.size:
            raise CorruptError("its size is not the one that its archive says")
        if member.crc not in (None, self.crc):
            raise CorruptError("its CRC is not the one that its archive says")

    @property
    def extent(self) -> Extent:
        """The member's extent with the CRC of its stored bytes, which later reads are compared with."""
        stored = self._member.extent
        crc = self._stored_crc if stored.deflated else self.crc
        return Extent(stored.file, stored.offset, stored.length, stored.deflated, crc)

    def _update_stored_crc(self, stored: Iterable[bytes]) -> Iterator[bytes]:
        for piece in stored:
            self._stored_crc = zlib_ng.crc32(piece, self._stored_crc)
            yield piece


def digest(
    member: Member, scratch: Path, advance: Advance, formats: KnownFormats, *, exports: bool, threads: int = 1
) -> Blob:
    """Read a member once. With two threads, one inflates while the other hashes. Raises `CorruptError`."""
    content = Pass(member)
    pieces = read_ahead(iter(content), _PIECES_AHEAD) if threads > 1 else iter(content)
    first = next(pieces, b"")
    head = first[:HEAD_SIZE]
    sha256 = hashlib.sha256()
    kept: list[bytes] | None = [] if formats.is_metadata(member.path) else None
    binaries: tuple[Binary, ...] = ()
    damage = None
    seekable = _open_seekable(member, scratch) if is_binary(head) else None
    file_format = None if seekable else _detect_format(first, member.path)
    try:
        for piece in chain([first], pieces):
            sha256.update(piece)
            if seekable and member.extent.deflated:
                seekable.write(piece)
            if kept is not None:
                kept.append(piece)
            advance(len(piece))
        if seekable:
            seekable.seek(0)
            binaries = read_binaries(seekable, member.size, exports=exports)
            if any(binary.role == "executable" for binary in binaries):
                file_format = appended_to_program(seekable, member.size)
    except DamagedBinaryError as error:
        damage = str(error)
    finally:
        if seekable:
            seekable.close()
    if member.modified is not None:
        status = os.stat(member.extent.file)  # noqa: PTH116 - a Path for each of 100,000 files is slow.
        if (status.st_mtime_ns, status.st_size) != (member.modified, member.size):
            raise changed(member.origin)
    return Blob(
        origin=member.origin,
        size=member.size,
        crc=content.crc,
        sha256=sha256.hexdigest(),
        extent=content.extent,
        content=b"".join(kept) if kept is not None else head if library_name(member.path) else b"",
        binaries=binaries,
        damage=damage,
        script=head.startswith(_SCRIPT),
        format=file_format,
        named_as_archive=bool(formats.candidates(member.path)),
    )


def _detect_format(start: bytes, path: str) -> FileFormat | None:
    if start.startswith(_SCRIPT):
        return appended_to_script(start)
    head = start[:HEAD_SIZE]
    return recognise_format(head, path) or (None if is_text(head) else UNKNOWN)


def _open_seekable(member: Member, scratch: Path) -> BinaryIO:
    """A seekable file for the binary readers. For a deflated member it is empty, and the caller fills it.

    Seeking in the deflate stream itself would inflate it again each time.
    """
    if not member.extent.deflated:
        return open_extent(member.extent)
    if member.size <= _INSPECTED_IN_MEMORY:
        return io.BytesIO()
    return cast("BinaryIO", tempfile.TemporaryFile(dir=scratch))
