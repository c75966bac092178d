"""Facts from a Windows DLL or program."""

from collections.abc import Iterator

from msgspec.structs import replace

from packager.binaries.assembly import read_assembly
from packager.binaries.authenticode import signature_fault
from packager.binaries.cuda import read_gpu_code
from packager.binaries.facts import ALWAYS_VERIFIED_SIZE, Binary, Cuda, Need, Role
from packager.binaries.pe_image import DOTNET, EXPORTS, IMPORTS, LOAD_CONFIG, RESOURCES, SIGNATURE, PeImage
from packager.binaries.pe_symbols import ImportedDll, exported_names, imported_dlls, read_symbols
from packager.binaries.region import Region
from packager.core.platforms import Platform

_MACHINES = {0x14C: "x86", 0x8664: "x64", 0xAA64: "arm64", 0x1C0: "arm", 0x1C2: "arm", 0x1C4: "arm", 0x200: "ia64"}
_HARDENING = {"NX": 0x100, "ASLR": 0x40, "CFG": 0x4000}
_FORCE_INTEGRITY = 0x80
_IL_ONLY, _IL_LIBRARY = 1, 4
_HYBRID_METADATA = 200  # Where the 64-bit load configuration has `CHPEMetadataPointer`.
_COFF_SYMBOL_SIZE = 18


def read(file: Region, *, exports: bool, all_signatures: bool) -> Iterator[Binary]:
    (header,) = file.unpack("<I", 0x3C)
    if file.read(header, 4, "the PE header") != b"PE\0\0":
        return  # A DOS program, or data that happens to start like one.
    image = PeImage(file)
    machine = image.pe.FILE_HEADER.Machine
    binary = Binary(
        format="pe",
        platform=Platform("win", _MACHINES.get(machine, f"machine{machine}")),
        role=_role(image),
        debug_info=_has_dwarf(image),
    )
    if binary.role != "debug":
        binary = replace(_with_signature(binary, image, all_signatures), version=_version(image))
    if binary.role == "managed":
        binary = replace(binary, assembly=read_assembly(image))
    yield _with_native_facts(binary, image, exports) if binary.is_native else binary


def _with_signature(binary: Binary, image: PeImage, all_signatures: bool) -> Binary:
    # Unlike the other data directories, the signature's address is a file offset, not a virtual address.
    start, size = image.directory(SIGNATURE)
    # A file that ends inside its signature is cut short. One that ends before it was stripped, and still loads.
    if start < image.file.size:
        image.file.part(start, size, "the signature")
    needs_signature = bool(image.pe.OPTIONAL_HEADER.DllCharacteristics & _FORCE_INTEGRITY)
    verifies = all_signatures or needs_signature or image.file.size <= ALWAYS_VERIFIED_SIZE
    fault = signature_fault(image) if verifies else None
    return replace(binary, signed=size > 0, needs_signature=needs_signature, signature_fault=fault)


def _with_native_facts(binary: Binary, image: PeImage, exports: bool) -> Binary:
    hybrid = binary.platform.arch in ("x64", "arm64") and _is_hybrid(image)
    dlls, header = imported_dlls(image), image.pe.OPTIONAL_HEADER
    subsystem = f"{header.MajorSubsystemVersion}.{header.MinorSubsystemVersion}"
    return replace(
        binary,
        # An ARM64EC file has the x64 machine type in its header, but runs only on Windows on Arm.
        platform=Platform("win", "arm64") if hybrid else binary.platform,
        hybrid=hybrid,
        needs=_needs(dlls),
        minimum_os=subsystem if binary.role == "executable" else None,
        linker=f"{header.MajorLinkerVersion}.{header.MinorLinkerVersion}",
        lacks=tuple(name for name, bit in _HARDENING.items() if not header.DllCharacteristics & bit),
        cuda=_cuda(image),
        symbols=read_symbols(image, dlls),
        exports=frozenset(exported_names(image)) if exports else None,
    )


def _role(image: PeImage) -> Role:
    code = [section for section in image.pe.sections if section.IMAGE_SCN_MEM_EXECUTE]
    if code and not any(section.SizeOfRawData for section in code):
        return "debug"
    if image.has(DOTNET) and image.table(DOTNET).unpack("<I", 16)[0] & (_IL_ONLY | _IL_LIBRARY):
        return "managed"
    if not (code or image.has(EXPORTS) or image.has(IMPORTS)):
        return "resources"
    return "library" if image.pe.FILE_HEADER.IMAGE_FILE_DLL else "executable"


def _is_hybrid(image: PeImage) -> bool:
    """Whether the file is ARM64EC or ARM64X, which its load configuration shows by pointing to hybrid metadata."""
    if not image.has(LOAD_CONFIG):
        return False
    config = image.table(LOAD_CONFIG)
    return bool(config.unpack("<I", 0)[0] >= _HYBRID_METADATA + 8 and config.unpack("<Q", _HYBRID_METADATA)[0])


def _needs(dlls: list[ImportedDll]) -> tuple[Need, ...]:
    needs: dict[str, Need] = {}
    for dll in dlls:
        needs.setdefault(dll.name.lower(), Need(dll.name, dll.binding))
    return tuple(needs.values())


def _version(image: PeImage) -> str | None:
    for info in image.parse_directory(RESOURCES, "VS_FIXEDFILEINFO"):
        return ".".join(str(part) for half in (info.FileVersionMS, info.FileVersionLS) for part in divmod(half, 2**16))
    return None


def _has_dwarf(image: PeImage) -> bool:
    """Whether the file has a `.debug_info` section, where MinGW puts debug information.

    A section name longer than eight bytes is stored as `/N`, where N is an offset into the string table that follows
    the COFF symbols.
    """
    header = image.pe.FILE_HEADER
    string_table = header.PointerToSymbolTable + header.NumberOfSymbols * _COFF_SYMBOL_SIZE
    offsets = (section.Name[1:].rstrip(b"\0") for section in image.pe.sections if section.Name.startswith(b"/"))
    return any(image.file.peek(string_table + int(at), 12) == b".debug_info\0" for at in offsets if at.isdigit())


def _cuda(image: PeImage) -> Cuda | None:
    sections = {
        section.Name: (section.PointerToRawData, min(section.Misc_VirtualSize, section.SizeOfRawData))
        for section in image.pe.sections
    }
    linked, relocatable = (
        image.file.part(*sections[name], "a section") if name in sections else None
        for name in (b".nv_fatb", b"__nv_rel")
    )
    return read_gpu_code(linked, relocatable)
