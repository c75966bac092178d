"""Decode the names in a zip. Many tools write them in the system's code page, and the zip does not say which."""

import struct
import zipfile
import zlib
from collections.abc import Collection
from contextlib import suppress

from packager.containers.listing import Listing
from packager.containers.zip_records import UTF8_NAME
from packager.core.finding import Finding
from packager.core.rule_ids import RuleId
from packager.core.text import count

_UNICODE_PATH = 0x7075
_FIELD_HEADER = struct.Struct("<HH")
_DEFAULT = "cp437"  # What the zip specification prescribes, and `zipfile` applies.


def decoded_names(infos: list[zipfile.ZipInfo], listing: Listing) -> dict[zipfile.ZipInfo, str]:
    """Each entry's name. Adds a warning to `listing` if their encoding had to be guessed."""
    names = {info: info.orig_filename for info in infos}
    undeclared: dict[zipfile.ZipInfo, bytes] = {}
    for info in infos:
        if not info.flag_bits & UTF8_NAME and (info.extra or not info.orig_filename.isascii()):
            raw = info.orig_filename.encode(_DEFAULT)
            if declared := _unicode_path(info.extra, raw):
                names[info] = declared
            elif not raw.isascii():
                undeclared[info] = raw
    # Many tools, macOS Finder among them, write UTF-8 names without setting the UTF-8 flag.
    as_utf8 = {info: name for info, raw in undeclared.items() if (name := _decoded(raw, "utf-8"))}
    encoding = listing.zip_encoding
    if len(as_utf8) == len(undeclared) and not (encoding and _only_look_like_utf8(as_utf8.values(), encoding)):
        return names | as_utf8
    if encoding:
        for info, raw in undeclared.items():
            if name := _decoded(raw, encoding):
                names[info] = name
            else:
                listing.refuse(names[info], f"its name is not valid {encoding}, which --zip-encoding names")
        return names
    guessed = [names[info] for info in undeclared if info not in as_utf8]
    message = (
        f"the zip has {count(len(guessed), 'name')} like this in an encoding that it does not state, so they were "
        "read as CP437 and may be garbled; name the encoding with --zip-encoding, such as gbk, cp866 or shift_jis"
    )
    listing.warnings.append(Finding.warning(RuleId.BAD_ARCHIVE, guessed[0], message))
    return names | as_utf8


def _only_look_like_utf8(names: Collection[str], encoding: str) -> bool:
    """Whether names that were read as UTF-8 are more likely in `encoding`.

    The GBK bytes of `目录` are also valid UTF-8, for `Ŀ¼`. Such a misreading has letters that the encoding lacks.
    """
    has_other_letters = any(name.encode(encoding, "ignore").decode(encoding) != name for name in names)
    return has_other_letters and all(_decoded(name.encode(), encoding) for name in names)


def _unicode_path(extra: bytes, raw_name: bytes) -> str | None:
    """The name in Info-ZIP's Unicode Path extra field, if there is one.

    The field has a CRC of the ordinary name. If that does not match, another tool has renamed the entry, and the field
    is ignored.
    """
    offset = 0
    while offset + _FIELD_HEADER.size <= len(extra):
        kind, size = _FIELD_HEADER.unpack_from(extra, offset)
        offset += _FIELD_HEADER.size + size
        if kind == _UNICODE_PATH:
            field = extra[offset - size : offset]
            if field.startswith(struct.pack("<BL", 1, zlib.crc32(raw_name))):
                return _decoded(field[5:], "utf-8")
    return None


def _decoded(raw: bytes, encoding: str) -> str | None:
    with suppress(UnicodeError):
        return raw.decode(encoding)
    return None
