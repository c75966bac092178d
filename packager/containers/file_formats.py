"""Recognise archives, compressed files and the kinds of code that `pkg` has no reader for, mainly by their content."""

import re
import struct
from typing import BinaryIO

from zlib_ng import zlib_ng

from packager.core.file_names import is_named_as_compressed_build
from packager.core.regex import Regex
from packager.model.file_format import FileFormat, Unread


class UnreadableError(Exception):
    """An archive is not damaged, but its reader cannot open it."""

    def __init__(self, unread: Unread) -> None:
        super().__init__(str(unread))
        self.unread = unread


ZIP = FileFormat("a zip archive", "zip")
TAR = FileFormat("a tar archive", "tar")
SEVEN_ZIP = FileFormat("a 7z archive", "7z")
GZIP = FileFormat("a gzip file", "stream")
ZSTD = FileFormat("a zstd file", "stream")
XZ = FileFormat("an xz file", "stream")
BZIP2 = FileFormat("a bzip2 file", "stream")
STATIC_LIBRARY = FileFormat("a static library", holds="code")
UNKNOWN = FileFormat("binary data of an unknown format", holds="data")

_DEBIAN = FileFormat("a Debian package (.deb)")
_RPM = FileFormat("an RPM package")
_RAR = FileFormat("a RAR archive")
_SPLIT = FileFormat("one part of a split archive")
_LZ4 = FileFormat("an LZ4 file")
_LZIP = FileFormat("an lzip file")
_LZOP = FileFormat("an lzop file")
_LZMA = FileFormat("a legacy LZMA file")
_COMPRESS = FileFormat("a Unix compress file (.Z)")
_WITH_ZIP = FileFormat("a program with a zip archive appended, such as a self-extracting one", "zip")

_SEVEN_ZIP_START = b"7z\xbc\xaf\x27\x1c"
# The oldest tar format has no magic number. After the name come mode, owner, group, size, time and checksum in octal.
_V7_TAR_START = rb"[^\0].{98}\0(?:[ 0-7]{7}[ \0]){3}(?:[ 0-7]{11}[ \0]){2}[ 0-7]{6}\0"
_MAGIC_NUMBERS = {
    # Tar comes first, because it starts with a file name, which may look like another format's magic number.
    TAR: rb".{257}ustar(?:\x0000|  \0)|" + _V7_TAR_START,
    ZIP: rb"(?:PK00|PK\x07\x08)?PK\x03\x04|PK\x05\x06",
    SEVEN_ZIP: _SEVEN_ZIP_START,
    GZIP: rb"\x1f\x8b\x08",
    _LZ4: rb"\x04\x22\x4d\x18|\x02\x21\x4c\x18",
    # pzstd starts with a skippable frame.
    ZSTD: rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
    XZ: rb"\xfd7zXZ\0",
    BZIP2: rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)",
    _LZIP: rb"LZIP\x01",
    _LZOP: rb"\x89LZO\0",
    _LZMA: rb"\x5d\0\0..\xff{8}",
    _COMPRESS: rb"\x1f\x9d[\x89-\x90]",
    _DEBIAN: rb"!<arch>\ndebian-binary",
    _RPM: rb"\xed\xab\xee\xdb",
    _RAR: rb"Rar!\x1a\x07",
    FileFormat("a Windows cabinet (.cab)"): rb"MSCF\0\0\0\0",
    FileFormat("a Windows image (.wim)"): rb"MSWIM\0\0\0",
    FileFormat("a cpio archive"): rb"07070[127][0-9A-Fa-f]{70}",
    FileFormat("a xar archive, such as a macOS installer"): rb"xar!\0",
    FileFormat("a SquashFS image"): rb"hsqs.{24}\x04\0",
    STATIC_LIBRARY: rb"!<(?:arch|thin)>\n",
    FileFormat("an AIX archive", holds="code"): rb"<bigaf>\n",
    FileFormat("a WebAssembly module", holds="code"): rb"\0asm",
    FileFormat("LLVM bitcode", holds="code"): rb"BC\xc0\xde|\xde\xc0\x17\x0b",
}
_MAGIC = Regex(b"|".join(b"(%b)" % start for start in _MAGIC_NUMBERS.values()), re.DOTALL)
_BY_MAGIC = list(_MAGIC_NUMBERS)

# For formats whose first bytes do not identify them, and for files whose first bytes are damaged.
_SUFFIXES = {
    _SPLIT: r"(?:7z|zip|rar|tar|t?gz|xz|zst|bz2)\.(?:\d{2,3}|(?:part[-_]?)?a[a-z]|part[-_]?\d+)|z\d\d",
    FileFormat("a Windows Installer package (.msi)"): "ms[im]",
    FileFormat("a macOS disk image (.dmg)"): "dmg",
    FileFormat("an ISO disk image"): "iso",
    FileFormat("a Brotli file"): r"(?:tar|so|dll|dylib)\.br",
    _LZMA: r"(?:tar|so|dll|dylib)\.lzma",
    _LZ4: r"tar\.lz4",
    _DEBIAN: "deb",
    _RPM: "rpm",
    _RAR: "rar",
}
_SUFFIX = Regex(rf"\.(?:{'|'.join(f'({suffix})' for suffix in _SUFFIXES.values())})$", re.IGNORECASE)
_BY_SUFFIX = list(_SUFFIXES)

_UNREAD_COMPRESSION = (_LZ4, _LZIP, _LZOP, _LZMA, _COMPRESS)
# LZ4 and lzop store the first bytes of their content uncompressed, so a binary's or a tarball's magic number shows.
_BUILD_MAGIC = Regex(rb"\x7fELF|\xcf\xfa\xed\xfe|MZ[\x90x]\0|ustar")
_CONTROL_CHARACTERS = bytes(range(32)).translate(None, b"\t\n\v\f\r\x1b")

_SCRIPT_PAYLOAD = Regex(rb"\n(?:(PK\x03\x04)|\x1f\x8b\x08|\xfd7zXZ\0|BZh[1-9]1AY&SY|\x28\xb5\x2f\xfd)|\0ustar")
_LARGEST_STUB = 1024 * 1024
_LARGEST_ZIP_END = 22 + 0xFFFF
_PAYLOADS = {
    b"\xef\xbe\xad\xdeNullsoftInst": FileFormat("an NSIS installer"),
    b"rDlPtS\xcd\xe6\xd7\x7b\x0b\x2a": FileFormat("an Inno Setup installer"),
}


def recognise_format(head: bytes, path: str) -> FileFormat | None:
    """The format of a file that is no binary, given its first 512 bytes. None for text and unknown data."""
    if (by_name := format_by_name(path)) and is_text(head):
        by_name = None
    if by_name is _SPLIT or not ((start := _MAGIC.match(head)) and start.lastindex):
        return by_name
    found = _BY_MAGIC[start.lastindex - 1]
    if found in _UNREAD_COMPRESSION and not _looks_like_a_build(head, path):
        return FileFormat(found.name, holds="data")
    return found


def format_by_name(path: str) -> FileFormat | None:
    """The format that a file's suffix indicates, among those that `pkg` does not read."""
    named = _SUFFIX.search(path)
    return _BY_SUFFIX[named.lastindex - 1] if named and named.lastindex else None


def is_text(head: bytes) -> bool:
    return head.startswith((b"\xff\xfe", b"\xfe\xff")) or head.translate(None, _CONTROL_CHARACTERS) == head


def appended_to_script(start: bytes) -> FileFormat | None:
    """The archive that follows a script's text, as in a makeself installer or a Python zip application."""
    if b"\0" not in start or not (payload := _SCRIPT_PAYLOAD.search(start)):
        return None
    return _WITH_ZIP if payload[1] else FileFormat("a self-extracting shell script")


def appended_to_program(file: BinaryIO, size: int) -> FileFormat | None:
    """The archive that a self-extracting program or an installer carries after its own code."""
    file.seek(0)
    start = file.read(_LARGEST_STUB)
    if start.startswith(b"\x7fELF") and start[8:11] in (b"AI\x01", b"AI\x02"):
        return FileFormat("an AppImage")
    # A program that merely reads 7z archives has the signature too, but not the checksum that follows it.
    for match in re.finditer(_SEVEN_ZIP_START + rb"..(.{4})(.{20})", start, re.DOTALL):
        if zlib_ng.crc32(match[2]) == int.from_bytes(match[1], "little"):
            return FileFormat("a self-extracting 7z archive")
    if start.startswith(b"MZ"):
        # WinRAR starts its archive at a multiple of 512.
        if any(start.startswith(b"Rar!\x1a\x07", offset) for offset in range(0, len(start), 512)):
            return FileFormat("a self-extracting RAR archive")
        if found := next((each for signature, each in _PAYLOADS.items() if signature in start), None):
            return found
    file.seek(max(size - _LARGEST_ZIP_END, 0))
    before, _, end_record = file.read().rpartition(b"PK\x05\x06\0\0\0\0")
    if len(end_record) >= 14:
        (directory_size,) = struct.unpack_from("<L", end_record, 4)
        file.seek(max(size - len(end_record) - 8 - directory_size, 0))
        if before and file.read(4) == b"PK\x01\x02":
            return _WITH_ZIP
    return None


def _looks_like_a_build(head: bytes, path: str) -> bool:
    """Guess whether a file that `pkg` cannot decompress holds a build. Most such files are only data."""
    return is_named_as_compressed_build(path) or _BUILD_MAGIC.search(head) is not None
