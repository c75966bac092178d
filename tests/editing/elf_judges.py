"""Ask real loaders and tools about an ELF file, before and after an edit."""

import gzip
import hashlib
import re
import shutil
from pathlib import Path

from elftools.elf.elffile import ELFFile
from msgspec.structs import replace

from packager.binaries.read import read_binaries
from tests.support.real import cached
from tests.support.tools import ROOT, installed, run

EMULATED = {
    "linux-arm64": ("aarch64", "aarch64-linux-gnu"),
    "linux-arm": ("arm", "arm-linux-gnueabihf"),
    "linux-x86": ("i386", "i686-linux-gnu"),
    "linux-ppc64le": ("ppc64le", "powerpc64le-linux-gnu"),
    "linux-s390x": ("s390x", "s390x-linux-gnu"),
    "linux-riscv64": ("riscv64", "riscv64-linux-gnu"),
}
"""For each platform, qemu's name of the CPU and the folder in /usr with its C library."""
OLD_GLIBC = "glibc 2.17"
_LOADERS = ROOT / "packager/ecosystems/smoke/programs"


def old_glibc():
    return installed("glibc-2.17/x86_64-conda-linux-gnu/sysroot")


def old_libstdcxx():
    """The folder of a libstdc++ that needs no more than glibc 2.17."""
    return installed("glibc-2.28/lib")


def start(program, system, **options):
    """Run a program on `system`, which is a platform or `OLD_GLIBC`."""
    prefix = []
    if system in EMULATED:
        cpu, folder = EMULATED[system]
        prefix = [f"qemu-{cpu}", "-L", f"/usr/{folder}", "-E", f"LD_LIBRARY_PATH=/usr/{folder}/lib"]
    elif system == OLD_GLIBC:
        folders = f"{old_glibc()}/lib64:{old_libstdcxx()}"
        prefix = [old_glibc() / "lib64/ld-linux-x86-64.so.2", "--inhibit-cache", "--library-path", folders]
    return run(*prefix, Path(program).absolute(), check=False, env={}, timeout=60, **options)


def load(library, system):
    """Load a library with every symbol bound, in the program that `pkg test` uses."""
    packed = (_LOADERS / f"{'linux-x64' if system == OLD_GLIBC else system}.gz").read_bytes()

    def unpack(folder):
        (folder / "load").write_bytes(gzip.decompress(packed))
        (folder / "load").chmod(0o755)

    library = Path(library).absolute()
    (library.parent / "libraries.txt").write_text(f"{library}\n")
    return start(
        cached(f"load-elf-{hashlib.sha256(packed).hexdigest()[:12]}", unpack) / "load", system, cwd=library.parent
    )


def stripped(path, program):
    """A stripped copy beside the file, or None if the program does not take it."""
    copy = Path(shutil.copy(path, f"{path}.stripped"))
    return None if run(program, copy, check=False).returncode else copy


def complaints(path, *options):
    """What eu-elflint finds, without the numbers of sections and symbols, which an edit may change."""
    result = run("eu-elflint", "--gnu-ld", "--quiet", *options, path, check=False)
    return {
        re.sub(r"\[ *\d+\]|\b(0x[\da-f]+|\d+)\b", "N", line) for line in (result.stdout + result.stderr).splitlines()
    }


def facts(path, **options):
    with Path(path).open("rb") as file:
        [binary] = read_binaries(file, Path(path).stat().st_size, **options)
    return binary


def facts_after(path, edits, is_split=False):
    """The facts that the file must have after these edits: the edited ones change, and no other."""
    old = comparable_facts(path)
    needs = tuple(replace(need, name=edits.imports.get(need.name, need.name)) for need in old.needs)
    new = replace(old, needs=needs, soname=edits.soname or old.soname, debug_info=old.debug_info and not is_split)
    if edits.search_paths is not None:
        inherited = edits.search_paths_inherited and bool(edits.search_paths)
        new = replace(new, search_paths=edits.search_paths, search_paths_inherited=inherited)
    return replace(new, exec_stack=old.exec_stack and not edits.clear_exec_stack)


def comparable_facts(path):
    return replace(facts(path, exports=True), symbols=None)


def segments(path, kind):
    with Path(path).open("rb") as file:
        return [segment.header for segment in ELFFile(file).iter_segments(kind)]


def sections(path):
    with Path(path).open("rb") as file:
        return {section.name: section.header for section in ELFFile(file).iter_sections()}


def code_and_data(path):
    """The address and the digest of each loaded section of code or data, found as the loader finds it."""
    loads, found = segments(path, "PT_LOAD"), {}
    with Path(path).open("rb") as file:
        for name, section in sections(path).items():
            if section.sh_type == "SHT_PROGBITS" and section.sh_flags & 2 and section.sh_size and name != ".interp":
                load = next(each for each in loads if 0 <= section.sh_addr - each.p_vaddr < each.p_filesz)
                file.seek(load.p_offset + section.sh_addr - load.p_vaddr)
                found[name] = section.sh_addr, hashlib.sha256(file.read(section.sh_size)).hexdigest()
    return found


def build_id(path):
    """The GNU build id as a running process finds it, through PT_NOTE."""
    with Path(path).open("rb") as file:
        notes = (note for segment in ELFFile(file).iter_segments("PT_NOTE") for note in segment.iter_notes())
        return next((note.n_desc for note in notes if note.n_type == "NT_GNU_BUILD_ID"), None)


def has_build_id_in_first_page(path):
    """That page is the only one of a library's read-only pages that Linux writes to a core dump."""
    note = sections(path).get(".note.gnu.build-id")
    return note is not None and note.sh_offset + note.sh_size <= 4096


def is_congruent(path):
    """Whether each segment's offset and address agree modulo its alignment, as glibc before 2.35 demands."""
    return all((load.p_vaddr - load.p_offset) % load.p_align == 0 for load in segments(path, "PT_LOAD"))


def has_dynamic_under_relro(path):
    [dynamic] = segments(path, "PT_DYNAMIC")
    return any(0 <= dynamic.p_vaddr - relro.p_vaddr < relro.p_memsz for relro in segments(path, "PT_GNU_RELRO"))


def satisfies_bionic(path):
    """Android's loader compares `.dynamic` with PT_DYNAMIC, and reads names from the section that it links to."""
    with Path(path).open("rb") as file:
        elf = ELFFile(file)
        [segment], [section] = elf.iter_segments("PT_DYNAMIC"), elf.iter_sections("SHT_DYNAMIC")
        names = elf.get_section(section["sh_link"])
        tags = {tag.entry.d_tag: tag.entry.d_val for tag in section.iter_tags()}
        return (
            (section["sh_offset"], section["sh_size"]) == (segment["p_offset"], segment["p_filesz"])
            and (names["sh_addr"], names["sh_size"]) == (tags["DT_STRTAB"], tags["DT_STRSZ"])
            and elf["e_shoff"] % (elf.elfclass // 8) == 0
        )
