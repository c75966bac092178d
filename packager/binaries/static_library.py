"""The platforms of a static library or an import library, from the object files in its `ar` archive.

The GNU, BSD and Microsoft variants differ only in how they store names, and an Apple universal file has one archive for
each architecture. An archive is read from start to end, so its file need not be able to seek backwards.
"""

import io
import re
import struct
from collections.abc import Iterator
from typing import Literal

import msgspec

from packager.binaries.elf_platform import ACCELERATORS, architecture_of
from packager.binaries.facts import DamagedBinaryError
from packager.binaries.region import Region
from packager.core.platforms import Platform
from packager.core.regex import Regex

_ARCHIVE, _THIN_ARCHIVE = b"!<arch>\n", b"!<thin>\n"
_MEMBER_HEADER = Regex(rb"(?P<name>.{16}).{32}(?=.{10}`\n) *(?P<size>\d+) *`\n", re.DOTALL)
_MEMBER_HEADER_SIZE = 60
_BSD_LONG_NAME = Regex(rb"#1/(\d+) *")
_INDEX_NAME = Regex(rb"/(?!\d)|__\.SYMDEF")
_OBJECT_HEAD_SIZE = 20
_LONGEST_PATH = 4096
_LARGEST_MACHO_HEADER = 2**20
_MACHO_MAGIC = (b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xfe\xed\xfa\xcf", b"\xfe\xed\xfa\xce")
_MACHO_ATTEMPTS = 64
_UNIVERSAL_SLICE = {b"\xca\xfe\xba\xbe": ">8xII4x", b"\xca\xfe\xba\xbf": ">8xQQ8x"}
_COFF_MACHINES = {
    0x14C: ("x86",),
    0x8664: ("x64",),
    0x1C0: ("arm",),
    0x1C2: ("arm",),
    0x1C4: ("arm",),
    0xAA64: ("arm64",),
    # ARM64EC and ARM64X code is linked with x64 code too.
    0xA641: ("arm64", "x64"),
    0xA64E: ("arm64", "x64"),
}
_FORMAT_NAMES = {"elf": "ELF", "coff": "COFF", "macho": "Mach-O"}


class ObjectTarget(msgspec.Struct, frozen=True):
    """What an object file shows of its platform."""

    format: Literal["elf", "coff", "macho"]
    arch: str
    os: str | None = None
    """None for ELF, whose objects name no system or C library, and for a Mach-O object that names none."""

    def __str__(self) -> str:
        return f"{self.os}-{self.arch}" if self.os else f"{self.arch} ({_FORMAT_NAMES[self.format]})"

    def has_format_of(self, platform: Platform) -> bool:
        return self.format == (
            "macho" if platform.is_apple else {"win": "coff", "aix": "xcoff"}.get(platform.os, "elf")
        )

    def suits(self, platform: Platform) -> bool:
        return self.has_format_of(platform) and self.arch == platform.arch and self.os in (None, platform.os)


class StaticLibrary(msgspec.Struct, frozen=True):
    targets: tuple[ObjectTarget, ...] = ()
    """Empty if no member shows a platform, as with the LLVM bitcode of link-time optimisation."""
    thin_member: str | None = None
    """A thin archive holds only the paths of its objects. This is the first of them."""

    def suits(self, platform: Platform) -> bool:
        """Whether it has code that can be linked for that platform, as far as its objects show."""
        return any(target.suits(platform) for target in self.targets)


def read_static_library(file: Region) -> StaticLibrary:
    """Read a file that starts like an `ar` archive. Raises `DamagedBinaryError`."""
    if file.peek(0, 8) == _THIN_ARCHIVE:
        return StaticLibrary(thin_member=_first_thin_member(file))
    return StaticLibrary(_targets(file))


def read_universal_static_library(file: Region) -> StaticLibrary | None:
    """Read the archives in an Apple universal file. None for any other file. Raises `DamagedBinaryError`."""
    if not (layout := _UNIVERSAL_SLICE.get(file.peek(0, 4))):
        return None
    table = file.part(8, file.unpack(">I", 4)[0] * struct.calcsize(layout), "the list of slices")
    slices = [file.part(offset, size, "a slice") for offset, size in table.records(layout)]
    archives = [each for each in slices if each.peek(0, 8) == _ARCHIVE]
    if not archives:
        return None
    by_slice = [_targets(archive) for archive in archives]
    # If one slice shows no platform, the others would wrongly seem to be all that the file has.
    return StaticLibrary(tuple(dict.fromkeys(sum(by_slice, ()))) if all(by_slice) else ())


def _targets(archive: Region) -> tuple[ObjectTarget, ...]:
    targets: set[ObjectTarget] = set()
    macho_attempts = _MACHO_ATTEMPTS
    for member in _objects(archive):
        head = member.peek(0, _OBJECT_HEAD_SIZE)
        if len(head) < _OBJECT_HEAD_SIZE:
            continue
        if head.startswith(b"\x7fELF"):
            targets.update(_elf_targets(head))
        elif not head.startswith(_MACHO_MAGIC):
            targets.update(_coff_targets(head))
        elif macho_attempts:
            # Load commands are slow to parse, and Apple's tools put only one platform into an archive.
            targets.update(found := list(_macho_targets(member)))
            macho_attempts = 0 if found and found[0].os else macho_attempts - 1
    # An object made from assembly may name no system. It is for that of the others.
    with_system = {(each.format, each.arch) for each in targets if each.os}
    return tuple(sorted((each for each in targets if each.os or (each.format, each.arch) not in with_system), key=str))


def _objects(archive: Region) -> Iterator[Region]:
    """The content of each member, other than the symbol index and the table of long names."""
    offset = len(_ARCHIVE)
    while header := _member_header(archive, offset):
        name, size = header
        content = archive.part(offset + _MEMBER_HEADER_SIZE, size, "a member")
        if long_name := _BSD_LONG_NAME.fullmatch(name):
            length = int(long_name[1])
            name, content = content.peek(0, min(length, 16)), content.after(length)
        if not _INDEX_NAME.match(name):
            yield content
        offset += _MEMBER_HEADER_SIZE + size + size % 2


def _member_header(archive: Region, offset: int) -> tuple[bytes, int] | None:
    """The name field and the size of the member at `offset`. None at the end, where some tools add padding."""
    header = archive.peek(offset, _MEMBER_HEADER_SIZE) if offset < archive.size else b""
    if fields := _MEMBER_HEADER.fullmatch(header):
        return fields["name"], int(fields["size"])
    if header.strip(b"\0\r\n\x1a "):
        raise DamagedBinaryError(f"the header of the member at byte {offset:,} is cut short or garbled")
    return None


def _first_thin_member(archive: Region) -> str | None:
    """The first path in the table of long names. Only that table and the symbol index have content."""
    offset = len(_THIN_ARCHIVE)
    while (header := _member_header(archive, offset)) and _INDEX_NAME.match(header[0]):
        name, size = header
        content = archive.part(offset + _MEMBER_HEADER_SIZE, size, "a member")
        if name.startswith(b"//"):
            return content.peek(0, _LONGEST_PATH).partition(b"/\n")[0].decode(errors="replace")
        offset += _MEMBER_HEADER_SIZE + size + size % 2
    return None


def _elf_targets(head: bytes) -> Iterator[ObjectTarget]:
    from elftools.elf.enums import ENUM_E_MACHINE

    little_endian = head[5] == 1
    number = int.from_bytes(head[18:20], "little" if little_endian else "big")
    name = next((name for name, value in ENUM_E_MACHINE.items() if value == number), number)
    arch = architecture_of(name, 64 if head[4] == 2 else 32, little_endian)
    if number and arch not in ACCELERATORS:
        yield ObjectTarget("elf", arch)


def _coff_targets(head: bytes) -> Iterator[ObjectTarget]:
    """A plain COFF object has no magic number: it starts with its machine, and has no optional header."""
    if head.startswith(b"\0\0\xff\xff"):  # An import, or an object made with /bigobj or /GL.
        (machine,) = struct.unpack_from("<H", head, 6)
    else:
        machine, optional_header_size = struct.unpack_from("<H14xH", head)
        if optional_header_size:
            return
    yield from (ObjectTarget("coff", arch, "win") for arch in _COFF_MACHINES.get(machine, ()))


def _macho_targets(member: Region) -> Iterator[ObjectTarget]:
    from macholib import mach_o

    from packager.binaries.macho_image import MachOImage
    from packager.binaries.read import read_binaries

    start = io.BytesIO(member.peek(0, _LARGEST_MACHO_HEADER))
    try:
        (binary,) = read_binaries(start, member.size)
        image = MachOImage(Region(start, member.size))
    except DamagedBinaryError:
        return  # The linker reads only the members that it needs, so the library may still work.
    systems = image.commands(
        mach_o.LC_BUILD_VERSION,
        mach_o.LC_VERSION_MIN_MACOSX,
        mach_o.LC_VERSION_MIN_IPHONEOS,
        mach_o.LC_VERSION_MIN_TVOS,
        mach_o.LC_VERSION_MIN_WATCHOS,
    )
    yield ObjectTarget("macho", binary.platform.arch, binary.platform.os if systems else None)
    if len(systems) > 1:  # Only an object for both macOS and Mac Catalyst names two.
        yield ObjectTarget("macho", binary.platform.arch, "maccatalyst")
