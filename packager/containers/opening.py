"""Identify an archive by its content, and list it with the matching reader."""

import importlib.util
from pathlib import Path

from msgspec.structs import replace

from packager.binaries.read import is_binary
from packager.containers.content import CorruptError, first_bytes
from packager.containers.digest import Pass
from packager.containers.file_formats import SEVEN_ZIP, UnreadableError, recognise_format
from packager.containers.listing import Listing, corrupt
from packager.containers.members import Member
from packager.containers.spool import Spool
from packager.model.blob import HEAD_SIZE
from packager.model.file_format import FileFormat, Reader, Unread

_NEEDS_THE_EXTRA = Unread(
    SEVEN_ZIP, "which pkg reads only with its extra `7z`", "install pkg with that extra, or unpack it first"
)


def format_of(member: Member) -> FileFormat | None:
    """The format of a file that has not been scanned yet. Damage is left for the scan to report."""
    try:
        head = first_bytes(member.extent, member.size, HEAD_SIZE)
    except CorruptError:
        return None
    return None if is_binary(head) else recognise_format(head, member.path)


def seekable(member: Member, scratch: Path) -> Member:
    """Inflate a deflated member to a scratch file, so that an archive reader can seek to its directory at the end."""
    if not member.extent.deflated:
        return member
    with Spool(scratch) as spool:
        try:
            return replace(member, extent=spool.add(Pass(member)))
        except CorruptError as error:
            raise corrupt(member.origin, str(error)) from error


def fill(listing: Listing, reader: Reader, spool: Spool) -> None:
    """List `listing.archive`. Raises `PkgError` if it is damaged, and `UnreadableError` if it is unsupported."""
    assert listing.archive is not None
    # The readers are imported here because their libraries are slow to import.
    if reader == "zip":
        from packager.containers.zip_reader import list_zip

        list_zip(listing.archive.extent, listing, spool.add_stream)
    elif reader == "7z":
        if importlib.util.find_spec("py7zr") is None:
            raise UnreadableError(_NEEDS_THE_EXTRA)
        from packager.containers.seven_zip_reader import list_seven_zip

        list_seven_zip(listing.archive.extent, listing, spool)
    else:
        from packager.containers.tar_reader import list_tar

        list_tar(listing.archive.extent, listing, spool.add_stream)
    listing.close()
