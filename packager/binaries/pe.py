"""Facts from a Windows DLL or program."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pefile

from packager.binaries.cuda import read_cuda
from packager.binaries.facts import Binary, Cuda, DamagedBinaryError, Need, Role
from packager.binaries.region import Region
from packager.core.platforms import Platform

_MACHINES = {0x14C: "x86", 0x8664: "x64", 0xAA64: "arm64", 0x1C0: "arm", 0x1C2: "arm", 0x1C4: "arm", 0x200: "ia64"}
_EXPORTS, _IMPORTS, _RESOURCES, _SIGNATURE, _LOAD_CONFIG, _DELAY_IMPORTS, _DOTNET = 0, 1, 2, 4, 10, 13, 14
_HARDENING = {"NX": 0x100, "ASLR": 0x40, "CFG": 0x4000}
_IL_ONLY, _IL_LIBRARY = 1, 4
_HYBRID_METADATA = 200  # Where the 64-bit load configuration has `CHPEMetadataPointer`.
_COFF_SYMBOL_SIZE = 18


class _LazyBytes:
    """Passed to pefile in place of the file's bytes. pefile only takes slices, so the file need not be in memory."""

    def __init__(self, file: Region) -> None:
        self._file = file

    def __len__(self) -> int:
        return self._file.size

    def __getitem__(self, span: slice) -> bytes:
        start, stop, _ = span.indices(self._file.size)
        return self._file.peek(start, stop - start)


class _Image:
    """A parsed PE file. pefile tolerates truncated files, so reads also go through a `Region`, which checks bounds."""

    def __init__(self, file: Region) -> None:
        self.file = file
        self.pe = pefile.PE(data=_LazyBytes(file), fast_load=True)
        for section in self.pe.sections:
            file.part(section.PointerToRawData, section.SizeOfRawData, "a section")
        if not 0 < len(self.pe.sections) == self.pe.FILE_HEADER.NumberOfSections:
            raise DamagedBinaryError("its table of sections is cut short or garbled")

    def directory(self, index: int) -> tuple[int, int]:
        """The address and size of a data directory, or zeros if it is absent."""
        entries = self.pe.OPTIONAL_HEADER.DATA_DIRECTORY[index : index + 1]
        return next(((entry.VirtualAddress, entry.Size) for entry in entries if entry.VirtualAddress), (0, 0))

    def has(self, index: int) -> bool:
        return self.directory(index)[0] != 0

    def at(self, address: int) -> Region:
        return self.file.after(self.pe.get_offset_from_rva(address))

    def table(self, index: int) -> Region:
        return self.at(self.directory(index)[0])

    def strings(self, addresses: Iterator[int]) -> Iterator[str]:
        return self.file.strings(map(self.pe.get_offset_from_rva, addresses))

    def parse_directory(self, index: int, attribute: str) -> Any:
        self.pe.parse_data_directories([index], import_dllnames_only=True)
        return getattr(self.pe, attribute, [])


def read(file: Region, *, exports: bool) -> Iterator[Binary]:
    (header,) = file.unpack("<I", 0x3C)
    if file.read(header, 4, "the PE header") != b"PE\0\0":
        return  # A DOS program, or data that happens to start like one.
    image = _Image(file)
    machine = image.pe.FILE_HEADER.Machine
    binary = Binary(
        format="pe",
        platform=Platform("win", _MACHINES.get(machine, f"machine{machine}")),
        role=_role(image),
        debug_info=_has_dwarf(image),
    )
    if binary.role != "debug":
        # Unlike the other data directories, the signature's address is a file offset, not a virtual address.
        signature = file.part(*image.directory(_SIGNATURE), "the signature")
        binary = replace(binary, signed=signature.size > 0, version=_version(image))
    yield _with_native_facts(binary, image, exports) if binary.is_native else binary


def _with_native_facts(binary: Binary, image: _Image, exports: bool) -> Binary:
    hybrid = binary.platform.arch in ("x64", "arm64") and _is_hybrid(image)
    return replace(
        binary,
        # An ARM64EC file has the x64 machine type in its header, but runs only on Windows on Arm.
        platform=Platform("win", "arm64") if hybrid else binary.platform,
        hybrid=hybrid,
        needs=_needs(image),
        lacks=tuple(name for name, bit in _HARDENING.items() if not image.pe.OPTIONAL_HEADER.DllCharacteristics & bit),
        cuda=_cuda(image),
        exports=_exports(image) if exports else None,
    )


def _role(image: _Image) -> Role:
    code = [section for section in image.pe.sections if section.IMAGE_SCN_MEM_EXECUTE]
    if code and not any(section.SizeOfRawData for section in code):
        return "debug"
    if image.has(_DOTNET) and image.table(_DOTNET).unpack("<I", 16)[0] & (_IL_ONLY | _IL_LIBRARY):
        return "managed"
    if not (code or image.has(_EXPORTS) or image.has(_IMPORTS)):
        return "resources"
    return "library" if image.pe.FILE_HEADER.IMAGE_FILE_DLL else "executable"


def _is_hybrid(image: _Image) -> bool:
    """Whether the file is ARM64EC or ARM64X, which its load configuration shows by pointing to hybrid metadata."""
    if not image.has(_LOAD_CONFIG):
        return False
    config = image.table(_LOAD_CONFIG)
    return bool(config.unpack("<I", 0)[0] >= _HYBRID_METADATA + 8 and config.unpack("<Q", _HYBRID_METADATA)[0])


def _needs(image: _Image) -> tuple[Need, ...]:
    if image.has(_IMPORTS):
        image.table(_IMPORTS).read(0, 20, "the table of imports")
    # pefile replaces a non-ASCII DLL name with `*invalid*`, so the names are read from the file directly.
    plain = image.strings(entry.struct.Name for entry in image.parse_directory(_IMPORTS, "DIRECTORY_ENTRY_IMPORT"))
    delayed = image.strings(
        entry.struct.szName for entry in image.parse_directory(_DELAY_IMPORTS, "DIRECTORY_ENTRY_DELAY_IMPORT")
    )
    needs: dict[str, Need] = {}
    for need in [*map(Need, plain), *(Need(name, "delay") for name in delayed)]:
        needs.setdefault(need.name.lower(), need)
    return tuple(needs.values())


def _version(image: _Image) -> str | None:
    for info in image.parse_directory(_RESOURCES, "VS_FIXEDFILEINFO"):
        return ".".join(str(part) for half in (info.FileVersionMS, info.FileVersionLS) for part in divmod(half, 2**16))
    return None


def _has_dwarf(image: _Image) -> bool:
    """Whether the file has a `.debug_info` section, where MinGW puts debug information.

    A section name longer than eight bytes is stored as `/N`, where N is an offset into the string table that follows
    the COFF symbols.
    """
    header = image.pe.FILE_HEADER
    string_table = header.PointerToSymbolTable + header.NumberOfSymbols * _COFF_SYMBOL_SIZE
    offsets = (section.Name[1:].rstrip(b"\0") for section in image.pe.sections if section.Name.startswith(b"/"))
    return any(image.file.peek(string_table + int(at), 12) == b".debug_info\0" for at in offsets if at.isdigit())


def _cuda(image: _Image) -> Cuda | None:
    sections = {section.Name: section for section in image.pe.sections}
    section = sections.get(b".nv_fatb") or sections.get(b"__nv_rel")
    if section is None:
        return None
    size = min(section.Misc_VirtualSize, section.SizeOfRawData)
    return read_cuda(image.file.part(section.PointerToRawData, size, "a section"))


def _exports(image: _Image) -> frozenset[str]:
    """The exported names. pefile is not used, as it truncates long names and stops at the first it thinks invalid."""
    if not image.has(_EXPORTS):
        return frozenset()
    count, address = image.table(_EXPORTS).unpack("<I4xI", 24)
    names = image.at(address).part(0, 4 * count, "the table of exports")
    return frozenset(image.file.symbols(image.pe.get_offset_from_rva(name) for (name,) in names.records("<I")))
