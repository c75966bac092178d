"""Decode text files, parse typed values, and format sizes, counts and lists for messages."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from packager.core.errors import PkgError
from packager.core.limits import METADATA_SIZE

_MOST_LISTED = 4
_QUOTES = "\"'"


def decode(data: bytes, origin: str) -> str:
    """Decode UTF-8, UTF-16 or UTF-32, drop any byte order mark, and convert line endings to LF."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise PkgError(f"{origin} is not Unicode text", details=[str(error)], hint="save it as UTF-8") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    """Read a text file of the user's, with a limit on its size and in any encoding that `decode` accepts."""
    try:
        with path.open("rb") as file:
            data = file.read(METADATA_SIZE + 1)
    except FileNotFoundError as error:
        raise PkgError(f"there is no file {path}", hint=f"paths are relative to {Path.cwd()}") from error
    if len(data) > METADATA_SIZE:
        raise PkgError(f"{path} is over the limit of {human_size(METADATA_SIZE)} for a text file")
    return decode(data, str(path))


def human_size(size: float) -> str:
    """`22.3 MB`: decimal units, as the registries state their limits."""
    if size < 1000:
        return f"{size:.0f} B"
    for unit in ("kB", "MB", "GB", "TB"):  # noqa: B007
        size /= 1000
        if size < 999.95:
            break
    return f"{size:.1f} {unit}"


def count(number: int, noun: str) -> str:
    """`1 file`, `2 files`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(things: Iterable[object]) -> str:
    """`a`, `a and b`, `a, b and c`, or `a, b, c, d and 7 more`."""
    names = list(dict.fromkeys(map(str, things)))
    if len(names) > _MOST_LISTED + 1:
        names[_MOST_LISTED:] = [f"{len(names) - _MOST_LISTED:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def dotted(version: Iterable[int | str]) -> str:
    return ".".join(map(str, version))


def unquoted(typed: str) -> str:
    """A value without the white space and quotes around it. cmd.exe and CI variables pass quotes on."""
    return typed.strip().strip(_QUOTES)


def split_list(typed: str) -> list[str]:
    """The items of a list as people type it: with commas, semicolons or spaces, and maybe brackets and quotes."""
    return re.findall(rf"[^\s,;\[\]{_QUOTES}]+", typed)


def alternatives(forms: Sequence[str]) -> str:
    """`a`, `a or b`, `a, b or c`."""
    return " or ".join(filter(None, [", ".join(forms[:-1]), *forms[-1:]]))
