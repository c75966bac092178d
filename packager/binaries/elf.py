"""Facts from an ELF file."""

from collections.abc import Iterator

from packager.binaries.cuda import read_cuda
from packager.binaries.elf_platform import ACCELERATORS, architecture_of, system_of
from packager.binaries.elf_tables import ElfTables
from packager.binaries.facts import Binary, Cuda, DamagedBinaryError, Need, Role
from packager.binaries.region import Region
from packager.core.platforms import Platform

_SHF_EXECINSTR = 4
_PF_X = 1
_DF_1_PIE = 0x8000000
_STB_LOCAL = 0
_GLIBC_PRIVATE = "GLIBC_PRIVATE"
_STV_DEFAULT, _STV_PROTECTED = 0, 3
_LINKER_SYMBOLS = (
    "_init",
    "_fini",
    "_edata",
    "_end",
    "__end__",
    "__bss_start",
    "__bss_start__",
    "__bss_end__",
    "_bss_end__",
)


def read(file: Region, *, exports: bool) -> Iterator[Binary]:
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
    versions = _needed_versions(elf)
    needs = tuple(Need(name, versions=versions.get(name, ())) for name in dict.fromkeys(elf.strings("DT_NEEDED")))
    system = system_of(set(_clues(elf, needs)))
    platform = Platform(system or "linux", arch)
    defined = elf.defined_versions()
    # The loader ignores RPATH where there is a RUNPATH.
    runpath, rpath = elf.strings("DT_RUNPATH"), elf.strings("DT_RPATH")
    hardening = {"RELRO": bool(elf.segments_of("PT_GNU_RELRO")), "ASLR": elf.header.e_type == "ET_DYN"}
    return Binary(
        format="elf",
        platform=platform,
        any_system=system is None,
        role="executable" if _is_program(elf) else "library",
        soname=next(iter(elf.strings("DT_SONAME")), None),
        needs=needs,
        search_paths=tuple(path for paths in runpath or rpath for path in paths.split(":") if path),
        search_paths_inherited=bool(rpath and not runpath),
        defined_versions=defined,
        debug_info=".debug_info" in elf.sections or ".zdebug_info" in elf.sections,
        exec_stack=_has_executable_stack(elf, platform),
        lacks=tuple(name for name, present in hardening.items() if not present),
        cuda=_cuda(elf),
        exports=_exports(elf, defined) if exports else None,
    )


def _needed_versions(elf: ElfTables) -> dict[str, tuple[str, ...]]:
    """The symbol versions needed from each library.

    `GLIBC_PRIVATE` is left out if all imports of it are weak. Every glibc defines that version, though with different
    symbols, so such a file is not tied to one glibc build.
    """
    versions = elf.needed_versions()
    if any(_GLIBC_PRIVATE in names for names in versions.values()) and elf.needs_only_weakly(_GLIBC_PRIVATE):
        return {library: tuple(name for name in names if name != _GLIBC_PRIVATE) for library, names in versions.items()}
    return versions


def _clues(elf: ElfTables, needs: tuple[Need, ...]) -> Iterator[str]:
    """Evidence of the operating system, in the form that `system_of` takes."""
    yield f"abi:{str(elf.header.e_ident.EI_OSABI).removeprefix('ELFOSABI_')}"
    yield from (f"note:{owner}" for owner in elf.note_owners())
    yield from (f"needs:{need.name}" for need in needs)
    yield from (f"version:{version}" for need in needs for version in need.versions)
    for segment in elf.segments_of("PT_INTERP")[:1]:
        yield "loader:" + elf.segment(segment).peek(0, 256).rstrip(b"\0").decode("latin-1")


def _is_program(elf: ElfTables) -> bool:
    if elf.header.e_type == "ET_EXEC" or any(flags & _DF_1_PIE for flags in elf.dynamic.get("DT_FLAGS_1", [])):
        return True
    # Older linkers do not set DF_1_PIE, so look for an interpreter. Some libraries have one too, so that they can be
    # run, but they also have a SONAME.
    return bool(elf.segments_of("PT_INTERP")) and "DT_SONAME" not in elf.dynamic


def _has_executable_stack(elf: ElfTables, platform: Platform) -> bool:
    if stacks := elf.segments_of("PT_GNU_STACK"):
        return bool(stacks[-1].p_flags & _PF_X)
    return platform.os == "linux" and platform.arch in ("x86", "x64")


def _cuda(elf: ElfTables) -> Cuda | None:
    # `__nv_relfatbin` holds relocatable device code, which matters only if it has not been linked into `.nv_fatbin`.
    section = elf.sections.get(".nv_fatbin") or elf.sections.get("__nv_relfatbin")
    return read_cuda(elf.section(section)) if section else None


def _exports(elf: ElfTables, versions: tuple[str, ...]) -> frozenset[str] | None:
    if ".dynsym" not in elf.sections:
        return None if elf.dynamic else frozenset()
    offsets = {
        name
        for name, info, other, section in elf.symbols(elf.sections[".dynsym"])
        if section and info >> 4 != _STB_LOCAL and other & 3 in (_STV_DEFAULT, _STV_PROTECTED)
    }
    # The linker adds a symbol named after each version that the file defines. Those are not real exports.
    return frozenset(elf.names.symbols(sorted(offsets))).difference(_LINKER_SYMBOLS, versions)
