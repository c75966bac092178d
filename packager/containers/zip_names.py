"""Decode the names in a zip. Many tools write them in the system's code page, and the zip does not say which."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import cast

from packager.containers.listing import Listing
from packager.containers.zip_directory import ZipEntry, extra_fields
from packager.containers.zip_records import UTF8_NAME
from packager.core.finding import Finding
from packager.core.rule_ids import RuleId
from packager.core.text import count

_UNICODE_PATH = 0x7075
_UNICODE_PATH_BYTES = struct.pack("<H", _UNICODE_PATH)
_DEFAULT = "cp437"  # What the zip specification prescribes.


def plain_name(raw: bytes, flags: int) -> str:
    """A name as the specification reads it, without any extra field or guess. Raises `UnicodeError`."""
    return raw.decode("utf-8" if flags & UTF8_NAME else _DEFAULT)


def declared_name(entry: ZipEntry) -> str | bytes:
    """An entry's name, or its bytes if the zip does not state their encoding. Raises `UnicodeError`."""
    if entry.flags & UTF8_NAME:
        return entry.name.decode()
    if entry.extra and (name := _unicode_path(entry)):
        return name
    return entry.name.decode() if entry.name.isascii() else entry.name


def decode_names(names: list[str | bytes], listing: Listing) -> list[str]:
    """Decode, in place, the names that are still bytes. Adds a warning to `listing` if their encoding is a guess."""
    encoding = listing.zip_encoding
    # Many tools, macOS Finder among them, write UTF-8 names without setting the UTF-8 flag.
    not_utf8 = (raw for raw in _undeclared(names) if not _decoded(raw, "utf-8"))
    if first := next(not_utf8, None):
        if not encoding:
            listing.warnings.append(_guessed(first, 1 + sum(1 for _ in not_utf8)))
    elif encoding and not _only_look_like_utf8(names, encoding):
        encoding = None
    for index, raw in enumerate(names):
        if isinstance(raw, bytes):
            name = _decoded(raw, encoding or "utf-8")
            names[index] = name or raw.decode(_DEFAULT)
            if encoding and not name:
                listing.refuse(raw.decode(_DEFAULT), f"its name is not valid {encoding}, which --zip-encoding names")
    return cast("list[str]", names)


def _undeclared(names: list[str | bytes]) -> Iterator[bytes]:
    return (name for name in names if isinstance(name, bytes))


def _guessed(first: bytes, number: int) -> Finding:
    message = (
        f"the zip has {count(number, 'name')} like this in an encoding that it does not state, so they were "
        "read as CP437 and may be garbled; name the encoding with --zip-encoding, such as gbk, cp866 or shift_jis"
    )
    return Finding.warning(RuleId.BAD_ARCHIVE, first.decode(_DEFAULT), message)


def _only_look_like_utf8(names: list[str | bytes], encoding: str) -> bool:
    """Whether the undeclared names, which are all valid UTF-8, are more likely in `encoding`.

    The GBK bytes of `目录` are also valid UTF-8, for `Ŀ¼`. Such a misreading has letters that the encoding lacks.
    """
    as_utf8 = (raw.decode() for raw in _undeclared(names))
    has_other_letters = any(name.encode(encoding, "ignore").decode(encoding) != name for name in as_utf8)
    return has_other_letters and all(_decoded(raw, encoding) for raw in _undeclared(names))


def _unicode_path(entry: ZipEntry) -> str | None:
    """The name in Info-ZIP's Unicode Path extra field, if there is one.

    The field has a CRC of the ordinary name. If that does not match, another tool has renamed the entry, and the field
    is ignored.
    """
    if _UNICODE_PATH_BYTES in entry.extra:  # Quicker than parsing the fields.
        for field in extra_fields(entry.extra, _UNICODE_PATH):
            if field.startswith(struct.pack("<BL", 1, zlib.crc32(entry.name))):
                return _decoded(field[5:], "utf-8")
    return None


def _decoded(raw: bytes, encoding: str) -> str | None:
    with suppress(UnicodeError):
        return raw.decode(encoding)
    return None
