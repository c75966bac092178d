"""The record that `pkg download` leaves in its folder: which release the files are of, and what it has unpacked."""

from pathlib import Path

import msgspec

from packager.core.errors import PkgError
from packager.core.sidecars import RECEIPT
from packager.core.staging import write_whole
from packager.core.stamp import Stamp
from packager.core.text import read_text
from packager.publish.release_store import parse_stamp


class Receipt(msgspec.Struct, frozen=True, kw_only=True):
    format: int = 1
    release: str
    """As a RELEASE argument spells it."""
    tag: str
    token: str | None = msgspec.field(name="stamp")
    commit: str | None
    files: tuple[str, ...]
    """The names of all the release's files, downloaded or not, without signatures and stable-name copies."""
    extracted: tuple[str, ...] = ()
    """The folders that `--extract` has made here, and so may replace."""

    @property
    def stamp(self) -> Stamp | None:
        """None for a release that `pkg` did not make."""
        return parse_stamp(self.token)


def read_receipt(folder: Path) -> Receipt | None:
    """None if `pkg download` has not written to the folder."""
    if not (path := folder / RECEIPT).is_file():
        return None
    try:
        return msgspec.json.decode(read_text(path), type=Receipt)
    except msgspec.DecodeError as error:
        raise PkgError(f"{path} is damaged", details=[str(error)], hint="delete it, and download again") from error


def write_receipt(folder: Path, receipt: Receipt) -> None:
    write_whole(folder / RECEIPT, msgspec.json.format(msgspec.json.encode(receipt)) + b"\n")
