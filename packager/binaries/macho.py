"""Facts from a Mach-O file, thin or universal."""

from collections.abc import Iterator
from typing import Any, Literal

from macholib import mach_o
from macholib.ptypes import sizeof
from msgspec.structs import replace

from packager.binaries.facts import ALWAYS_VERIFIED_SIZE, Binary, DamagedBinaryError, Need, Role, common_alignment
from packager.binaries.macho_image import THIN, MachOImage, parse
from packager.binaries.macho_signature import read_signature, signature_fault
from packager.binaries.macho_symbols import exported_names, read_symbols
from packager.binaries.region import Region
from packager.core.platforms import Platform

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
_HASWELL = 8
_ROLES: dict[int, Role] = {
    mach_o.MH_EXECUTE: "executable",
    mach_o.MH_DYLIB: "library",
    mach_o.MH_BUNDLE: "library",
    mach_o.MH_DSYM: "debug",
}
IMPORT_COMMANDS: dict[int, Literal["plain", "delay", "weak"]] = {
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


def read(file: Region, *, exports: bool, all_signatures: bool) -> Iterator[Binary]:
    if file.read(0, 4) in THIN:
        yield _read_slice(MachOImage(file), exports, all_signatures)
        return
    slices = list(_read_universal(file, exports, all_signatures))
    # An `x86_64h` slice needs nothing of the CPU if there is a plain slice for the system to fall back on.
    on_baseline = {each.platform for each in slices if not each.cpu_level}
    yield from (replace(each, cpu_level=None) if each.platform in on_baseline else each for each in slices)


def slices_of(file: Region) -> list[Region]:
    """Where each slice is, in the order in which `read` gives them. A thin file is its own slice."""
    return [file] if file.read(0, 4) in THIN else [content for _, content in universal_slices(file)]


def universal_slices(file: Region) -> Iterator[tuple[Any, Region]]:
    """The `fat_arch` and the content of each slice."""
    header = parse(mach_o.fat_header, file, 0, ">")
    structure = mach_o.fat_arch64 if header.magic == mach_o.FAT_MAGIC_64 else mach_o.fat_arch
    for index in range(header.nfat_arch):
        entry = parse(structure, file, sizeof(header) + index * sizeof(structure), ">")
        yield entry, file.part(entry.offset, entry.size, f"its {_architecture(entry)} slice")


def _read_universal(file: Region, exports: bool, all_signatures: bool) -> Iterator[Binary]:
    for entry, content in universal_slices(file):
        if content.peek(0, 8) == b"!<arch>\n":
            yield Binary(format="macho", platform=Platform("osx", _architecture(entry)), role="object")
        else:
            yield _read_slice(MachOImage(content), exports, all_signatures)


def _read_slice(image: MachOImage, exports: bool, all_signatures: bool) -> Binary:
    role = _ROLES.get(image.header.filetype, "object")
    architecture = _architecture(image.header)
    system, minimum, sdk = _system(image, is_intel=architecture in ("x86", "x64"))
    platform = Platform(system, architecture)
    segments = [command.fields for command in image.commands(mach_o.LC_SEGMENT, mach_o.LC_SEGMENT_64)]
    for segment in segments:
        image.file.part(segment.fileoff, segment.filesize, "a segment")
    if role in ("object", "debug"):
        return Binary(format="macho", platform=platform, role=role, debug_info=role == "debug")
    if not segments:
        raise DamagedBinaryError("its Mach-O header describes nothing to load")
    identity = next(iter(image.commands(mach_o.LC_ID_DYLIB)), None)
    needs = [Need(command.name, IMPORT_COMMANDS[command.kind]) for command in image.commands(*IMPORT_COMMANDS)]
    needs_signature = system == "osx" and architecture in ("arm64", "arm64e")
    signature = read_signature(image)
    verifies = all_signatures or needs_signature or image.file.size <= ALWAYS_VERIFIED_SIZE
    return Binary(
        format="macho",
        platform=platform,
        role=role,
        soname=identity.name if identity else None,
        needs=tuple(dict.fromkeys(needs)),
        search_paths=tuple(command.name for command in image.commands(mach_o.LC_RPATH)),
        search_paths_inherited=True,
        minimum_os=_dotted(minimum).removesuffix(".0") if minimum else None,
        sdk=_dotted(sdk).removesuffix(".0") if sdk else None,
        cpu_level="x86-64-v3" if architecture == "x64" and image.header.cpusubtype & 0xFF == _HASWELL else None,
        version=_dotted(identity.word(2)) if identity and identity.word(2) else None,
        debug_info=any(segment.segname.rstrip(b"\0") == b"__DWARF" for segment in segments),
        signed=bool(image.commands(mach_o.LC_CODE_SIGNATURE)),
        signed_ad_hoc=bool(signature and signature.is_ad_hoc),
        needs_signature=needs_signature,
        signature_fault=signature_fault(image) if verifies else None,
        page_size=_page_size(image, segments),
        exec_stack=bool(image.header.flags & mach_o.MH_ALLOW_STACK_EXECUTION),
        lacks=("ASLR",) if role == "executable" and not image.header.flags & mach_o.MH_PIE else (),
        symbols=read_symbols(image, [need.name for need in needs]),
        exports=frozenset(exported_names(image)) if exports else None,
        weak_exports=frozenset(exported_names(image, only_weak=True) if exports else ()),
    )


def _page_size(image: MachOImage, segments: list[Any]) -> int:
    """Each segment is mapped straight from the file, so a slice's place in a universal file counts too."""
    starts = (start for segment in segments if segment.filesize for start in (segment.fileoff, segment.vmaddr))
    return common_alignment([image.file.start, *starts])


def _architecture(header: Any) -> str:
    name = _CPUS.get(header.cputype, f"cpu{int(header.cputype)}")
    return "arm64e" if name == "arm64" and header.cpusubtype & 0xFF == _ARM64E else name


def _system(image: MachOImage, *, is_intel: bool) -> tuple[str, int, int]:
    """The system, its minimum version and the SDK's. A library for both macOS and Mac Catalyst counts as macOS."""
    named = [(each.word(0), each.word(1), each.word(2)) for each in image.commands(mach_o.LC_BUILD_VERSION)]
    older = image.commands(*_SYSTEMS_BY_COMMAND)
    named += [(_SYSTEMS_BY_COMMAND[each.kind], each.word(0), each.word(1)) for each in older]
    number, minimum, sdk = min(named, default=(1, 0, 0))
    if is_intel:  # Older linkers name the device's system for a simulator too, and no device has an Intel CPU.
        number = _SIMULATOR_OF.get(number, number)
    return _SYSTEMS.get(number, f"apple{number}"), minimum, sdk


def _dotted(version: int) -> str:
    return f"{version >> 16}.{version >> 8 & 0xFF}.{version & 0xFF}"
