"""Split ELF files are judged by loaders, gdb and eu-elflint."""

import random
import shutil
import tracemalloc
import zipfile
from pathlib import Path

import pytest

from packager.editing.edits import CannotEditError, Edits
from tests.editing import elf_judges as judges
from tests.editing.elf_judges import facts, sections, segments
from tests.editing.elf_samples import ENGINE, LIBRARY, SAMPLES, WORKS, Sample, edit, split, systems_of
from tests.support import real
from tests.support.loaders import built, load_failure
from tests.support.tools import run

_LINE = next(number for number, text in enumerate(ENGINE.split("\n"), 1) if "int hidden_function" in text)
_FOUND = f'Line {_LINE} of "engine.c'


def ask_gdb(path, command="info line hidden_function"):
    result = run("gdb", "-batch", "-nx", "-ex", command, path, check=False)
    return result.stdout + result.stderr


def add_section(path, name, content=b"content", *options):
    Path("content").write_bytes(content)
    run("llvm-objcopy", f"--add-section={name}=content", *options, path)


def content_of(path, name):
    section = sections(path)[name]
    return Path(path).read_bytes()[section.sh_offset :][: section.sh_size]


def split_and_compare(path):
    """Split the file, and check that it lost nothing but its debug information."""
    Path("again").mkdir()
    original = Path(shutil.copy(path, "again"))
    debug = split(path)
    assert judges.comparable_facts(path) == judges.facts_after(original, Edits(), is_split=True)
    assert judges.code_and_data(path) == judges.code_and_data(original)
    assert judges.build_id(path) == judges.build_id(debug) == judges.build_id(original)
    assert judges.is_congruent(path)
    assert judges.complaints(path) <= judges.complaints(original)
    assert not {".symtab", ".strtab", ".debug_info", ".zdebug_info", ".debug_line"} & sections(path).keys()
    assert facts(debug).role == "debug"
    assert (split(original).read_bytes(), original.read_bytes()) == (debug.read_bytes(), path.read_bytes())
    return debug


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_a_file_that_is_split_and_then_edited_works_and_has_its_lines(sample):
    path = sample.copy()
    size = path.stat().st_size
    debug = split_and_compare(path)
    assert path.stat().st_size < size
    edit(path)
    for system in systems_of(sample):
        assert WORKS in sample.output(path, system)
    if facts(path).platform.arch in ("x64", "x86"):
        assert _FOUND in ask_gdb(path)
        assert WORKS in sample.output(judges.stripped(path, "strip"))
    else:
        address = run("llvm-nm", debug).stdout.partition(" t hidden_function")[0].split()[-1]
        assert f"engine.c:{_LINE}" in run("llvm-symbolizer", f"--obj={path}", f"0x{address}").stdout


def test_the_debug_file_is_as_valid_as_that_of_objcopy():
    path = LIBRARY.copy()
    run("objcopy", "--only-keep-debug", path, "reference")
    debug = split(path)
    assert judges.complaints(debug, "--debuginfo") <= judges.complaints("reference", "--debuginfo")
    ours, theirs = (
        {name: (s.sh_type, s.sh_addr) for name, s in sections(each).items()} for each in (debug, "reference")
    )
    assert ours == theirs


def test_gdb_rejects_a_debug_file_that_has_changed():
    path = LIBRARY.copy()
    debug = split(path)
    debug.write_bytes(debug.read_bytes() + b"\0")
    assert _FOUND not in ask_gdb(path)


@pytest.mark.parametrize("flag", ["--compress-debug-sections=zlib", "--compress-debug-sections=zlib-gnu", "-q"])
def test_compressed_sections_and_kept_relocations_go_to_the_debug_file(flag):
    path = Sample(f"-shared -Wl,{flag}").copy()
    split_and_compare(path)
    assert not [name for name in sections(path) if "debug_" in name or name == ".rela.text"]
    assert _FOUND in ask_gdb(path)
    assert WORKS in LIBRARY.output(edit(path))


def test_a_static_program_is_split():
    path = built("program", 'int main(void) { return __builtin_puts("runs") < 0; }', "-g", "-static")
    split(path)
    assert run(path.absolute()).stdout == "runs\n"
    assert "Line 1 of" in ask_gdb(path, "info line main")


def test_sections_that_are_not_debug_information_stay():
    scripts = r'asm(".section .debug_gdb_scripts,\"aMS\",@progbits,1\n.byte 1\n.asciz \"printers.py\"\n.text");'
    path = built("libengine.so", scripts, "-g")
    names = [".rustc", ".gnu_debugdata", ".gnu.warning.f", ".note.stapsdt"]
    for name in names:
        add_section(path, name, name.encode().ljust(16, b"\0"))
    before = {name: content_of(path, name) for name in [*names, ".comment", ".debug_gdb_scripts"]}
    split(path)
    assert {name: content_of(path, name) for name in before} == before


@pytest.mark.parametrize(("system", "name"), [("arm", ".ARM.attributes"), ("riscv64", ".riscv.attributes")])
def test_the_attributes_of_the_cpu_stay(system, name):
    path = SAMPLES[f"zig-linux-{system}-library"].copy()
    before = content_of(path, name)
    split(path)
    assert content_of(path, name) == before
    offsets = [each.p_offset for each in segments(path, None) if each.p_type == "PT_RISCV_ATTRIBUTES"]
    assert offsets == [sections(path)[name].sh_offset] * (system == "riscv64")


def test_an_old_debug_link_is_replaced():
    path = LIBRARY.copy()
    Path("old-name.debug").write_text("old")
    run("objcopy", "--add-gnu-debuglink=old-name.debug", path)
    split(path)
    assert b"old-name.debug" not in path.read_bytes()
    assert _FOUND in ask_gdb(path)


@pytest.mark.parametrize("name", ["ld-library", "gold-program", "lld-pie", "zig-linux-arm64-library"])
def test_a_segment_after_the_debug_information_moves_up(name):
    path = SAMPLES[name].copy()
    add_section(path, ".debug_filler", random.Random(0).randbytes(2**20))
    split_and_compare(edit(path))
    assert path.stat().st_size < 200_000
    for each in (path, judges.stripped(path, "llvm-strip")):
        assert WORKS in SAMPLES[name].output(each)


def test_a_library_that_patchelf_has_edited_shrinks_and_grows():
    with zipfile.ZipFile(real.wheel("pillow==11.3.0", "manylinux_2_28_x86_64")) as wheel:
        wheel.extractall(members=[name for name in wheel.namelist() if name.startswith("pillow.libs/")])
    [path] = (each for each in Path("pillow.libs").iterdir() if ".symtab" in sections(each))
    size = path.stat().st_size
    assert segments(path, "PT_LOAD")[-1].p_offset > sections(path)[".symtab"].sh_offset
    split_and_compare(path)
    assert path.stat().st_size < size
    edit(path, Edits(search_paths=("$ORIGIN/a/longer/path", "$ORIGIN"), search_paths_inherited=True))
    assert load_failure("glibc", path) is None
    assert load_failure("glibc", judges.stripped(path, "strip")) is None


def test_appended_data_and_missing_section_headers_are_refused():
    path = LIBRARY.copy()
    path.write_bytes(path.read_bytes() + b"a signature")
    with pytest.raises(CannotEditError, match="11 bytes that no ELF header describes"):
        split(path)
    run("llvm-objcopy", "--strip-sections", LIBRARY.copy())
    with pytest.raises(CannotEditError, match="no section headers"):
        split(path)


def test_memory_does_not_grow_with_the_debug_information():
    path = LIBRARY.copy()
    add_section(path, ".debug_filler", bytes(32 * 2**20))
    tracemalloc.start()
    try:
        debug = split(path)
        assert tracemalloc.get_traced_memory()[1] < 8 * 2**20
    finally:
        tracemalloc.stop()
    assert path.stat().st_size < 2**20 < debug.stat().st_size
    assert _FOUND in ask_gdb(path)
