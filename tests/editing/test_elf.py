"""Edited ELF files are judged by loaders, strip programs and eu-elflint."""

import re
import shutil
import struct
import tracemalloc
from pathlib import Path

import pytest
from msgspec.structs import replace

from packager.editing.edits import CannotEditError, Edits
from tests.editing import elf_judges as judges
from tests.editing.elf_judges import facts, sections, segments
from tests.editing.elf_samples import FOLDER, GROWING, LIBRARY, SAMPLES, WORKS, Sample, edit, systems_of
from tests.support import real
from tests.support.compiled import library
from tests.support.files import read_zip
from tests.support.loaders import built, load_failure
from tests.support.tools import run

_PT_NULL, _PT_NOTE, _PT_GNU_STACK = 0, 4, 0x6474E551
_DT_STRSZ, _DT_SONAME, _DT_RPATH = 10, 14, 15
_E_SHOFF, _P_OFFSET, _SH_ADDRALIGN = 40, 8, 48


def edit_and_compare(path, edits=GROWING):
    """Edit the file, and check that nothing changed but what was asked for."""
    original = shutil.copy(path, "original")
    edit(path, edits)
    assert judges.comparable_facts(path) == judges.facts_after(original, edits)
    assert judges.code_and_data(path).items() >= judges.code_and_data(original).items()
    assert judges.build_id(path) == judges.build_id(original)
    assert judges.is_congruent(path)
    assert judges.complaints(path) <= judges.complaints(original)
    assert edit(original, edits).read_bytes() == path.read_bytes()


def assert_works(sample, path):
    strip_programs = ["llvm-strip", *["strip"] * (facts(path).platform.arch in ("x64", "x86"))]
    for system in systems_of(sample):
        assert WORKS in sample.output(path, system)
        for program in strip_programs:
            assert WORKS in sample.output(judges.stripped(path, program), system), program


def name_tags(path):
    return re.findall(r"\((SONAME|RPATH|RUNPATH|FILTER|AUXILIARY)\).*\[(.*)\]", run("readelf", "-d", path).stdout)


def change_header_type(path, old, new):
    content = bytearray(path.read_bytes())
    offsets = range(64, 64 + 56 * struct.unpack_from("<H", content, 56)[0], 56)
    offset = next(each for each in offsets if struct.unpack_from("<I", content, each) == (old,))
    struct.pack_into("<I", content, offset, new)
    path.write_bytes(content)


def drop_stack_header(path):
    """Remove PT_GNU_STACK, and leave no slot free: it becomes a header that loaders ignore."""
    change_header_type(path, _PT_GNU_STACK, 0x6FFFFFF0)


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_a_file_with_longer_names_works_also_after_stripping(sample):
    path = sample.copy()
    edit_and_compare(path)
    assert judges.satisfies_bionic(path)
    assert judges.has_build_id_in_first_page(path)
    assert_works(sample, path)


def test_an_exception_is_caught_in_an_edited_library_for_arm64():
    sample = Sample("-shared /usr/aarch64-linux-gnu/lib/libstdc++.so.6", "aarch64-linux-gnu", "linux-arm64")
    assert WORKS in sample.output(edit(sample.copy()))


def test_the_samples_do_not_load_without_the_edit():
    assert "libhelper.so: cannot open" in judges.load(LIBRARY.copy(), "linux-x64").stdout


@pytest.mark.parametrize("name", ["ld-library", "gold-program", "lld-library", "lld-pie"])
def test_a_file_that_has_grown_before_grows_without_another_segment(name):
    path = edit(SAMPLES[name].copy(), Edits(search_paths=("/the/first/edit",)))
    count = len(segments(path, "PT_LOAD"))
    edit_and_compare(path)
    assert len(segments(path, "PT_LOAD")) == count
    assert b"/the/first/edit" not in path.read_bytes()
    assert_works(SAMPLES[name], path)


@pytest.mark.parametrize("name", ["ld-library", "gold-library", "lld-pie"])
def test_a_file_grows_again_and_again_with_strip_in_between(name):
    path = SAMPLES[name].copy()
    for length in range(100, 700, 100):
        run("strip", edit(path, Edits(search_paths=("x" * length,))))
    edit_and_compare(path)
    assert_works(SAMPLES[name], path)


@pytest.mark.parametrize("name", ["ld-library", "ld-pie", "gold-program", "musl-library", "zig-linux-arm-program"])
def test_a_file_without_section_headers_grows(name):
    sample, path = SAMPLES[name], SAMPLES[name].copy()
    run("llvm-objcopy", "--strip-sections", path)
    edit_and_compare(path)
    [first, *_, last] = segments(path, "PT_LOAD")
    assert last.p_vaddr - last.p_offset == first.p_vaddr - first.p_offset, "old kernels would not find the headers"
    for system in systems_of(sample):
        assert WORKS in sample.output(path, system)


def test_an_old_linkers_absolute_symbol_follows_the_dynamic_section():
    jar = real.maven("org.fusesource:sigar:1.6.4:jar:native")
    [content] = [content for name, content in read_zip(jar).items() if name.endswith("-x86-linux-1.6.4.so")]
    (path := Path("libsigar.so")).write_bytes(content)
    edit_and_compare(path, Edits(search_paths=("$ORIGIN",), soname="libsigar-renamed.so"))
    assert not judges.complaints(path)
    assert f"{segments(path, 'PT_DYNAMIC')[0].p_vaddr:08x} A _DYNAMIC" in run("nm", path).stdout


def test_a_program_from_go_grows():
    Path("main.go").write_text('package main\nfunc main() { println("Go runs") }\n')
    run("go", "build", "-buildmode=pie", "-o", "program", "main.go")
    edit_and_compare(path := Path("program"), replace(GROWING, soname=None))
    for each in (path, judges.stripped(path, "strip")):
        assert "Go runs" in judges.start(each, "linux-x64").stderr


def test_an_android_library_keeps_its_16_kb_pages():
    flags = ["-z", "max-page-size=16384"]
    path = Path(shutil.copy(library("engine", "linux-arm64", target="aarch64-linux-android", flags=flags), "."))
    edit_and_compare(path)
    assert facts(path).page_size == 16384
    assert judges.satisfies_bionic(path)


@pytest.mark.parametrize("linker", ["ld", "gold", "lld"])
def test_a_new_search_path_leaves_the_dynamic_section_under_relro(linker):
    path = edit(SAMPLES[f"{linker}-library"].copy(), replace(GROWING, soname=None))
    assert judges.has_dynamic_under_relro(path)
    assert WORKS in LIBRARY.output(path)


@pytest.mark.parametrize("old", ["/build/machine/lib", "/build/machine/lib:::::::", "::::::::::::::::"])
@pytest.mark.parametrize("tags", ["--enable-new-dtags", "--disable-new-dtags"])
@pytest.mark.parametrize(("inherited", "tag"), [(False, "RUNPATH"), (True, "RPATH")])
def test_a_shorter_search_path_replaces_the_old_one_in_place(old, tags, inherited, tag):
    path = built("libengine.so", "int f(void) { return 1; }", f"-Wl,{tags},-rpath,{old}")
    size = path.stat().st_size
    edit(path, Edits(search_paths=("$ORIGIN",), search_paths_inherited=inherited))
    assert sorted(name_tags(path)) == [(tag, "$ORIGIN"), ("SONAME", "libengine.so")]
    assert path.stat().st_size == size
    assert not re.search(rb"machine|::::", path.read_bytes())


@pytest.mark.parametrize("new", [(), ("$ORIGIN",), ("$ORIGIN/../long/lib",), (f"$ORIGIN/{FOLDER}",)])
def test_a_symbol_that_is_the_tail_of_the_search_path_survives(new):
    path = built("libengine.so", "int lib(void) { return 1; }", "-s", "-Wl,-rpath,/build/machine/x/lib")
    assert path.read_bytes().count(b"lib\0") == 1
    user = built("libuser.so", "int lib(void); int f(void) { return lib(); }", "-L.", "-lengine")
    edit_and_compare(path, Edits(search_paths=new))
    assert load_failure("glibc", path, user) is None
    assert b"/build/machine" not in path.read_bytes()


def test_an_import_that_is_the_tail_of_the_soname_is_renamed_alone():
    built("core.so")
    path = built("libcore.so", "int g(void) { return 1; }", "-Wl,--no-as-needed", "-L.", "-l:core.so")
    edit_and_compare(path, Edits(imports={"core.so": "c.so"}))
    assert facts(path).soname == "libcore.so"


def test_rpath_and_runpath_together_become_one():
    path = built("libengine.so", "int f(void) { return 1; }", "-Wl,--enable-new-dtags,-rpath,/build/machine")
    content = path.read_bytes()
    [dynamic] = segments(path, "PT_DYNAMIC")
    soname = content.index(struct.pack("<Q", _DT_SONAME), dynamic.p_offset)
    path.write_bytes(content[:soname] + struct.pack("<Q", _DT_RPATH) + content[soname + 8 :])
    assert sorted(dict(name_tags(path))) == ["RPATH", "RUNPATH"]
    assert name_tags(edit(path, Edits(search_paths=("$ORIGIN",)))) == [("RUNPATH", "$ORIGIN")]


def test_names_beyond_the_stated_size_of_the_string_table_survive():
    path = LIBRARY.copy()
    size = sections(path)[".dynstr"].sh_size
    stated, too_small = (struct.pack("<QQ", _DT_STRSZ, each) for each in (size, size - 20))
    assert path.read_bytes().count(stated) == 1
    path.write_bytes(path.read_bytes().replace(stated, too_small))
    run("llvm-objcopy", "--strip-sections", path, "without-sections")
    assert WORKS in LIBRARY.output(edit(path))
    with pytest.raises(CannotEditError, match="it is damaged"):
        edit("without-sections")


def test_a_large_symbol_does_not_look_like_a_text_relocation():
    edit_and_compare(built("libengine.so", "const char table[200000] = {1}; int f(int i) { return table[i]; }"))


def test_filters_are_renamed_with_the_imports():
    filtered = built("libfilter.so", "int f(void) { return 1; }", "-Wl,-F,libreal.so")
    auxiliary = built("libauxiliary.so", "int f(void) { return 1; }", "-Wl,-f,libreal.so")
    built("libreal-renamed.so")
    for path, tag in ((filtered, "FILTER"), (auxiliary, "AUXILIARY")):
        edit(path, Edits(search_paths=("$ORIGIN",), imports={"libreal.so": "libreal-renamed.so"}))
        assert (tag, "libreal-renamed.so") in name_tags(path)
        assert load_failure("glibc", path) is None


def test_the_loader_knows_a_library_by_its_new_soname():
    built(f"elsewhere/{FOLDER}.so")
    user = built("libuser.so", "int f(void); int g(void) { return f(); }", "-Lelsewhere", f"-l:{FOLDER}.so")
    path = built("libengine.so")
    assert load_failure("glibc", path, user) is not None
    assert load_failure("glibc", edit(path, Edits(soname=f"{FOLDER}.so")), user) is None


def test_no_edit_changes_no_byte():
    path = LIBRARY.copy()
    content = path.read_bytes()
    assert edit(path, Edits(imports={"libabsent.so": "libother.so"}, clear_exec_stack=True)).read_bytes() == content


_SHOW_STACK = """
#include <stdlib.h>
int main(void) { return system("grep -F [stack] /proc/$PPID/maps"); }
"""


@pytest.mark.parametrize("linking", ["-pie", "-static"])
def test_clearing_the_executable_stack_changes_one_byte(linking):
    path = built("program", _SHOW_STACK, linking, "-Wl,-z,execstack")
    content = path.read_bytes()
    assert " rwxp " in run(path.absolute()).stdout
    edit(path, Edits(clear_exec_stack=True))
    assert " rw-p " in run(path.absolute()).stdout
    assert sum(old != new for old, new in zip(content, path.read_bytes(), strict=True)) == 1


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_a_library_without_a_stack_header_gets_one(linker):
    path = built("libengine.so", "int f(void) { return 1; }", f"-fuse-ld={linker}")
    program = built("program", _SHOW_STACK, "-Wl,--no-as-needed,-rpath,$ORIGIN", "-L.", "-lengine").absolute()
    drop_stack_header(path)
    assert facts(path).exec_stack
    edit_and_compare(path, Edits(clear_exec_stack=True))
    assert " rw-p " in run(program).stdout


def test_an_unused_program_header_is_taken_before_anything_moves():
    path = built("libengine.so")
    change_header_type(path, _PT_GNU_STACK, _PT_NULL)
    before = sections(path)
    edit_and_compare(path, Edits(clear_exec_stack=True))
    assert sections(path) == before


_CODE_FIRST = "-shared -fuse-ld=bfd -Wl,-T,code-first.ld"


def test_where_code_follows_the_headers_a_repeated_note_gives_up_its_header():
    sample = Sample(f"{_CODE_FIRST} -Wl,-z,ibt")
    path = sample.copy()
    assert min(sections(path).items(), key=lambda item: item[1].sh_offset or 2**32)[0] == ".init"
    edit_and_compare(path)
    assert segments(path, "PT_GNU_PROPERTY")
    assert_works(sample, path)


def test_the_cpu_level_is_still_known_without_the_repeated_note():
    path = edit(Sample(f"{_CODE_FIRST} -Wl,-z,x86-64-v3").copy())
    assert facts(path).cpu_level == "x86-64-v3"


def test_where_code_follows_the_headers_and_none_is_spare_only_edits_in_place_are_made():
    path = Sample(f"{_CODE_FIRST} -Wl,-rpath,/build/machine/lib").copy()
    edit_and_compare(path, Edits(search_paths=("$ORIGIN",)))
    with pytest.raises(CannotEditError, match=r"no room to add to its program headers: \.init follows them"):
        edit(path)


_NOTE = (
    r"""asm(".section .note.crashpad.info,\"a\",@note\n.balign 4\n.long 4, 4, 1\n.asciz \"Cpd\"\n.long 0\n.text");"""
)


def test_a_note_that_may_hold_a_distance_is_not_moved():
    with pytest.raises(CannotEditError, match=r"\.note\.crashpad\.info follows them"):
        edit(built("libengine.so", _NOTE))
    path = built("libengine.so", _NOTE, "-fuse-ld=lld", "-Wl,-z,max-page-size=4096")
    run("llvm-objcopy", "--rename-section=.dynsym=.unknown", path)
    before = sections(path)[".note.crashpad.info"]
    edit(path)
    assert sections(path)[".note.crashpad.info"] == before
    assert not segments(path, "PT_PHDR")
    assert load_failure("glibc", path) is None


def test_appended_data_stays_through_an_edit_in_place_and_prevents_growth():
    path = built("libengine.so", "int f(void) { return 1; }", "-Wl,-rpath,/build/machine/lib")
    path.write_bytes(path.read_bytes() + b"an archive")
    assert edit(path, Edits(search_paths=("$ORIGIN",))).read_bytes().endswith(b"an archive")
    with pytest.raises(CannotEditError, match="ends in 10 bytes that no ELF header describes"):
        edit(path)


@pytest.mark.parametrize("target", ["mips-linux-none", "powerpc64-linux-none", "loongarch64-linux-none"])
def test_an_untested_cpu_is_refused(target):
    path = shutil.copy(library("engine", "linux-x64", target=target), ".")
    with pytest.raises(CannotEditError, match=f"does not edit ELF files for linux-{facts(path).platform.arch}"):
        edit(path)


def test_a_static_program_has_no_names_to_change():
    with pytest.raises(CannotEditError, match="linked statically"):
        edit(built("program", "int main(void) {}", "-static"))


def test_files_that_are_damaged_or_not_loadable_are_refused():
    path = LIBRARY.copy()
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(CannotEditError, match="it is damaged"):
        edit(path)
    with pytest.raises(CannotEditError, match="not an ELF library or program"):
        edit(built("engine.o", "int f(void) { return 1; }", "-c"))


@pytest.mark.parametrize(
    ("section", "field", "reason"), [(".comment", _SH_ADDRALIGN, "claims an alignment"), (None, _P_OFFSET, "its end")]
)
def test_a_header_that_would_make_the_file_huge_is_refused(section, field, reason):
    path = LIBRARY.copy()
    content = bytearray(path.read_bytes())
    if section:
        header = struct.unpack_from("<Q", content, _E_SHOFF)[0] + 64 * list(sections(path)).index(section)
    else:
        header = 64 + 56 * [each.p_type for each in segments(path, None)].index("PT_GNU_EH_FRAME")
    struct.pack_into("<Q", content, header + field, 2**40)
    path.write_bytes(content)
    with pytest.raises(CannotEditError, match=reason):
        edit(path)


def test_memory_does_not_grow_with_the_file():
    path = built("libengine.so", "const char large[32 << 20] = {1};")
    tracemalloc.start()
    try:
        edit(path)
        assert tracemalloc.get_traced_memory()[1] < 8 * 2**20
    finally:
        tracemalloc.stop()
    assert load_failure("glibc", path) is None
