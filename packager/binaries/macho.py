"""Facts from a Mach-O file, thin or universal.

Only macholib's structures are used: its `MachO` reads the content of every section into memory.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from macholib import mach_o
from macholib.ptypes import sizeof

from packager.binaries.export_trie import exported_names
from packager.binaries.facts import Binary, DamagedBinaryError, Need, Role
from packager.binaries.region import Region
from packager.core.platforms import Platform

_THIN = {b"\xcf\xfa\xed\xfe": ("<", 64), b"\xce\xfa\xed\xfe": ("<", 32)}
_THIN |= {magic[::-1]: (">", bits) for magic, (_, bits) in _THIN.items()}
_CPUS = {
    7: "x86",
    0x1000007: "x64",
    12: "arm",
    0x100000C: "arm64",
    0x200000C: "arm64_32",
    18: "ppc",
    0x1000012: "ppc64",
}
_ARM64E = 2
_ROLES: dict[int, Role] = {
    mach_o.MH_EXECUTE: "executable",
    mach_o.MH_DYLIB: "library",
    mach_o.MH_BUNDLE: "library",
    mach_o.MH_DSYM: "debug",
}
_BINDINGS: dict[int, Literal["plain", "delay", "weak"]] = {
    mach_o.LC_LOAD_DYLIB: "plain",
    mach_o.LC_REEXPORT_DYLIB: "plain",
    mach_o.LC_LOAD_UPWARD_DYLIB: "plain",
    mach_o.LC_LAZY_LOAD_DYLIB: "delay",
    mach_o.LC_LOAD_WEAK_DYLIB: "weak",
}
_SYSTEMS = {
    1: "osx",
    2: "ios",
    3: "tvos",
    4: "watchos",
    6: "maccatalyst",
    7: "iossimulator",
    8: "tvossimulator",
    9: "watchossimulator",
    11: "visionos",
    12: "visionossimulator",
}
_SIMULATOR_OF = {2: 7, 3: 8, 4: 9}
_SYSTEMS_BY_COMMAND = {
    mach_o.LC_VERSION_MIN_MACOSX: 1,
    mach_o.LC_VERSION_MIN_IPHONEOS: 2,
    mach_o.LC_VERSION_MIN_TVOS: 3,
    mach_o.LC_VERSION_MIN_WATCHOS: 4,
}
# For each command, the index of the 32-bit word that holds the export trie's offset. Its size is the next word.
_EXPORT_TRIES = {mach_o.LC_DYLD_INFO: 8, mach_o.LC_DYLD_INFO_ONLY: 8, mach_o.LC_DYLD_EXPORTS_TRIE: 0}
_COMMAND_HEADER_SIZE = 8
_MOST_COMMANDS = 8192


@dataclass(frozen=True, slots=True)
class _Command:
    kind: int
    content: Region
    order: str

    @property
    def fields(self) -> Any:
        return _parse(mach_o.LC_REGISTRY[self.kind], self.content, _COMMAND_HEADER_SIZE, self.order)

    def word(self, index: int) -> int:
        """A raw 32-bit word of the command's body. Versions are read this way, because macholib garbles them."""
        return int(self.content.unpack(f"{self.order}I", _COMMAND_HEADER_SIZE + 4 * index)[0])

    @property
    def name(self) -> str:
        return self.content.string(self.word(0))


class _Slice:
    def __init__(self, file: Region) -> None:
        if (magic := file.read(0, 4)) not in _THIN:
            raise DamagedBinaryError("one of its slices is not Mach-O")
        self.file = file
        self.order, self.bits = _THIN[magic]
        structure = mach_o.mach_header_64 if self.bits == 64 else mach_o.mach_header
        self.header = _parse(structure, file, 0, self.order)
        self._commands = list(self._walk(file.part(sizeof(structure), self.header.sizeofcmds, "the list of commands")))

    def commands(self, *kinds: int) -> list[_Command]:
        return [command for command in self._commands if command.kind in kinds]

    def _walk(self, table: Region) -> Iterator[_Command]:
        offset = 0
        for index in range(self.header.ncmds):
            kind, size = table.unpack(f"{self.order}II", offset)
            if size < _COMMAND_HEADER_SIZE or index > _MOST_COMMANDS:
                raise DamagedBinaryError("its load commands are garbled")
            yield _Command(kind, table.part(offset, size, "a load command"), self.order)
            offset += size


def read(file: Region, *, exports: bool) -> Iterator[Binary]:
    if file.read(0, 4) in _THIN:
        yield _read_slice(_Slice(file), exports)
        return
    header = _parse(mach_o.fat_header, file, 0, ">")
    structure = mach_o.fat_arch64 if header.magic == mach_o.FAT_MAGIC_64 else mach_o.fat_arch
    for index in range(header.nfat_arch):
        entry = _parse(structure, file, sizeof(header) + index * sizeof(structure), ">")
        content = file.part(entry.offset, entry.size, f"its {_architecture(entry)} slice")
        if content.peek(0, 8) == b"!<arch>\n":
            yield Binary(format="macho", platform=Platform("osx", _architecture(entry)), role="object")
        else:
            yield _read_slice(_Slice(content), exports)


def _read_slice(image: _Slice, exports: bool) -> Binary:
    role = _ROLES.get(image.header.filetype, "object")
    architecture = _architecture(image.header)
    system, minimum = _system(image, is_intel=architecture in ("x86", "x64"))
    built_for = Platform(system, architecture)
    platform = built_for.device
    segments = [command.fields for command in image.commands(mach_o.LC_SEGMENT, mach_o.LC_SEGMENT_64)]
    for segment in segments:
        image.file.part(segment.fileoff, segment.filesize, "a segment")
    if role in ("object", "debug"):
        return Binary(format="macho", platform=platform, role=role, debug_info=role == "debug")
    if not segments:
        raise DamagedBinaryError("its Mach-O header describes nothing to load")
    identity = next(iter(image.commands(mach_o.LC_ID_DYLIB)), None)
    needs = (Need(command.name, _BINDINGS[command.kind]) for command in image.commands(*_BINDINGS))
    return Binary(
        format="macho",
        platform=platform,
        simulator=None if built_for == platform else built_for,
        role=role,
        soname=identity.name if identity else None,
        needs=tuple(dict.fromkeys(needs)),
        search_paths=tuple(command.name for command in image.commands(mach_o.LC_RPATH)),
        search_paths_inherited=True,
        macos=_dotted(minimum).removesuffix(".0") if system == "osx" and minimum else None,
        version=_dotted(identity.word(2)) if identity and identity.word(2) else None,
        debug_info=any(segment.segname.rstrip(b"\0") == b"__DWARF" for segment in segments),
        signed=bool(image.commands(mach_o.LC_CODE_SIGNATURE)),
        exec_stack=bool(image.header.flags & mach_o.MH_ALLOW_STACK_EXECUTION),
        lacks=("ASLR",) if role == "executable" and not image.header.flags & mach_o.MH_PIE else (),
        exports=frozenset(name.removeprefix("_") for name in _exports(image)) if exports else None,
    )


def _architecture(header: Any) -> str:
    name = _CPUS.get(header.cputype, f"cpu{int(header.cputype)}")
    return "arm64e" if name == "arm64" and header.cpusubtype & 0xFF == _ARM64E else name


def _system(image: _Slice, *, is_intel: bool) -> tuple[str, int]:
    """The system and its minimum version. A library for both macOS and Mac Catalyst counts as macOS."""
    named = [(command.word(0), command.word(1)) for command in image.commands(mach_o.LC_BUILD_VERSION)]
    named += [(_SYSTEMS_BY_COMMAND[command.kind], command.word(0)) for command in image.commands(*_SYSTEMS_BY_COMMAND)]
    number, minimum = min(named, default=(1, 0))
    if is_intel:  # Older linkers name the device's system for a simulator too, and no device has an Intel CPU.
        number = _SIMULATOR_OF.get(number, number)
    return _SYSTEMS.get(number, f"apple{number}"), minimum


def _dotted(version: int) -> str:
    return f"{version >> 16}.{version >> 8 & 0xFF}.{version & 0xFF}"


def _exports(image: _Slice) -> Iterator[str]:
    for command in image.commands(*_EXPORT_TRIES):
        offset, size = (command.word(_EXPORT_TRIES[command.kind] + index) for index in (0, 1))
        return exported_names(image.file.part(offset, size, "the list of exports"))
    return _external_symbols(image)


def _external_symbols(image: _Slice) -> Iterator[str]:
    """Read the exports from the symbol table, since a file for macOS 10.5 or older has no export trie."""
    layout, size = ("IB11x", 16) if image.bits == 64 else ("IB7x", 12)
    for command in image.commands(mach_o.LC_SYMTAB)[:1]:
        table = command.fields
        symbols = image.file.part(table.symoff, table.nsyms * size, "the table of symbols")
        offsets = {
            name
            for name, kind in symbols.records(image.order + layout)
            if kind & (mach_o.N_STAB | mach_o.N_PEXT | mach_o.N_EXT) == mach_o.N_EXT and kind & mach_o.N_TYPE
        }
        yield from image.file.part(table.stroff, table.strsize, "the table of names").symbols(sorted(offsets))


def _parse(structure: Any, region: Region, offset: int, order: str) -> Any:
    return structure.from_str(region.read(offset, sizeof(structure)), _endian_=order)
