"""Facts from an ELF file."""

from collections.abc import Iterator

from packager.binaries.cuda import read_gpu_code
from packager.binaries.elf_notes import android_api_level, cpu_level, ndk_version
from packager.binaries.elf_platform import ACCELERATORS, architecture_of, system_of
from packager.binaries.elf_symbols import ElfSymbols
from packager.binaries.elf_tables import ElfTables
from packager.binaries.elf_tls import thread_locals
from packager.binaries.facts import Binary, Cuda, DamagedBinaryError, Need, Role, common_alignment
from packager.binaries.region import Region
from packager.core.platforms import Platform

_SHF_EXECINSTR = 4
_PF_X = 1
_SMALLEST_PAGE = 4096
_DF_1_NOOPEN, _DF_1_PIE = 0x40, 0x8000000
_GLIBC_PRIVATE = "GLIBC_PRIVATE"


def read(file: Region, *, exports: bool, all_signatures: bool) -> Iterator[Binary]:
    elf = ElfTables(file)
    arch = architecture_of(elf.header.e_machine, elf.bits, elf.little_endian)
    if role := _role_if_never_loaded(elf, arch):
        yield Binary(
            format="elf", platform=Platform("linux", arch), any_system=True, role=role, debug_info=role == "debug"
        )
    else:
        _require_complete(elf)
        yield _read_loadable(elf, arch, exports)


def _role_if_never_loaded(elf: ElfTables, arch: str) -> Role | None:
    if elf.header.e_type in ("ET_REL", "ET_CORE") or arch in ACCELERATORS:
        return "object"
    code = [section for section in elf.sections.values() if section.sh_flags & _SHF_EXECINSTR]
    return "debug" if code and all(section.sh_type == "SHT_NOBITS" for section in code) else None


def _require_complete(elf: ElfTables) -> None:
    """Raise `DamagedBinaryError` if there is nothing to load, or a segment or section runs past the end of the file."""
    if elf.header.e_type not in ("ET_DYN", "ET_EXEC") or not elf.segments_of("PT_LOAD"):
        raise DamagedBinaryError("its ELF header describes nothing to load")
    for segment in elf.segments_of("PT_LOAD"):
        elf.segment(segment)
    for section in elf.sections.values():
        elf.section(section)


def _read_loadable(elf: ElfTables, arch: str, exports: bool) -> Binary:
    symbols = ElfSymbols(elf)
    versions = _required_versions(elf, symbols)
    imported = dict.fromkeys([*elf.strings("DT_NEEDED"), *elf.strings("DT_FILTER")])
    needs = tuple(Need(name, versions=versions.get(name, ())) for name in imported)
    system = system_of(set(_clues(elf, needs)))
    platform = Platform(system or "linux", arch)
    # The loader ignores RPATH where there is a RUNPATH.
    runpath, rpath = elf.strings("DT_RUNPATH"), elf.strings("DT_RPATH")
    hardening = {"RELRO": bool(elf.segments_of("PT_GNU_RELRO")), "ASLR": elf.header.e_type == "ET_DYN"}
    mappings = _mappings(elf)
    return Binary(
        format="elf",
        platform=platform,
        any_system=system is None,
        role="executable" if _is_program(elf) else "library",
        soname=next(iter(elf.strings("DT_SONAME")), None),
        needs=needs,
        search_paths=tuple(path for paths in runpath or rpath for path in paths.split(":") if path),
        search_paths_inherited=bool(rpath and not runpath),
        defined_versions=tuple(elf.defined_versions.values()),
        minimum_os=android_api_level(elf),
        ndk=ndk_version(elf),
        cpu_level=cpu_level(elf),
        debug_info=".debug_info" in elf.sections or ".zdebug_info" in elf.sections,
        page_size=common_alignment(each for shift, align in mappings for each in (shift, max(align, _SMALLEST_PAGE))),
        misaligned=any(shift % max(align, _SMALLEST_PAGE) for shift, align in mappings),
        thread_locals=thread_locals(elf),
        refuses_dlopen=elf.header.e_type == "ET_EXEC" or elf.has_flag("DT_FLAGS_1", _DF_1_NOOPEN | _DF_1_PIE),
        exec_stack=_has_executable_stack(elf, platform),
        lacks=tuple(name for name, present in hardening.items() if not present),
        cuda=_cuda(elf),
        symbols=symbols.for_linking(),
        exports=symbols.exported_names() if exports else None,
        weak_exports=symbols.weakly_defined_names() if exports else frozenset(),
    )


def _required_versions(elf: ElfTables, symbols: ElfSymbols) -> dict[str, tuple[str, ...]]:
    """The symbol versions that each library must define.

    `GLIBC_PRIVATE` is left out if all imports of it are weak. Every glibc defines that version, though with different
    symbols, so such a file is not tied to one glibc build.
    """
    versions: dict[str, tuple[str, ...]] = {}
    weak = elf.weak_versions
    for index, (library, name) in elf.needed_versions.items():
        if index not in weak and not (name == _GLIBC_PRIVATE and symbols.needs_only_weakly(name)):
            versions[library] = (*versions.get(library, ()), name)
    return versions


def _mappings(elf: ElfTables) -> list[tuple[int, int]]:
    """For each segment that the loader checks, the distance from its offset to its address, and its alignment."""
    # The kernel maps a program, and skips the segments that take nothing from the file. glibc checks them all.
    segments = [segment for segment in elf.segments_of("PT_LOAD") if segment.p_filesz or not _is_program(elf)]
    return [(segment.p_vaddr - segment.p_offset, segment.p_align) for segment in segments]


def _clues(elf: ElfTables, needs: tuple[Need, ...]) -> Iterator[str]:
    """Evidence of the operating system, in the form that `system_of` takes."""
    yield f"abi:{elf.header.os_abi}"
    yield from (f"note:{note.owner}" for note in elf.notes)
    yield from (f"needs:{need.name}" for need in needs)
    yield from (f"version:{version}" for need in needs for version in need.versions)
    for segment in elf.segments_of("PT_INTERP")[:1]:
        yield "loader:" + elf.segment(segment).peek(0, 256).rstrip(b"\0").decode("latin-1")


def _is_program(elf: ElfTables) -> bool:
    if elf.header.e_type == "ET_EXEC" or elf.has_flag("DT_FLAGS_1", _DF_1_PIE):
        return True
    # Older linkers do not set DF_1_PIE, so look for an interpreter. Some libraries have one too, so that they can be
    # run, but they also have a SONAME.
    return bool(elf.segments_of("PT_INTERP")) and "DT_SONAME" not in elf.dynamic


def _has_executable_stack(elf: ElfTables, platform: Platform) -> bool:
    if stacks := elf.segments_of("PT_GNU_STACK"):
        return bool(stacks[-1].p_flags & _PF_X)
    return platform.os == "linux" and platform.arch in ("x86", "x64")


def _cuda(elf: ElfTables) -> Cuda | None:
    linked, relocatable = (
        elf.section(elf.sections[name]) if name in elf.sections else None for name in (".nv_fatbin", "__nv_relfatbin")
    )
    return read_gpu_code(linked, relocatable)
