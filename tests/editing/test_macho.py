"""The Mach-O editor, judged by `llvm-objdump` and by hashing each page again."""

import io
import re
import struct
import tracemalloc
from pathlib import Path

import pytest

from packager.binaries.read import read_binaries
from packager.editing.edits import CannotEditError, Edits
from packager.editing.macho import edit_macho
from tests.editing import macho_samples as samples
from tests.editing.macho_judges import code_directories, imports, lipo, listing, names, signature_range, thin_slices
from tests.editing.macho_samples import from_maven, linked, linked_library
from tests.support.binaries import SQLITE, facts, slices
from tests.support.compiled import library
from tests.support.files import as_bytes
from tests.support.static import object_file, universal_static

ROOM = ("-headerpad", "0x1000")
EXEC_STACK = 0x20000


def from_zig(platform):
    return library("user", platform, imports=[library("core", platform)], flags=("-headerpad_max_install_names",))


def with_two_directories():
    return from_maven(SQLITE, "org/sqlite/native/Mac/x86_64/libsqlitejdbc.dylib")


def really_signed():
    return from_maven("org.jetbrains.pty4j:pty4j:0.13.2", "resources/com/pty4j/native/darwin/libpty.dylib")


# For each sample, the number of code directories in each slice. All their signatures are ad hoc.
SAMPLES = {
    "zig-arm64": (lambda: from_zig("osx-arm64"), [1]),
    "zig-x64": (lambda: from_zig("osx-x64"), [0]),
    "lld-library": (lambda: linked_library("osx-arm64", "/build/libcore.dylib", "-rpath", "/build", *ROOM), [1]),
    "lld-bundle": (lambda: linked("osx-arm64", "-bundle", *ROOM), [1]),
    "lld-program": (lambda: linked("osx-x64", "-execute", "-e", "_core_value", *ROOM), [0]),
    "apple-arm64": (lambda: samples.onnxruntime("osx-arm64"), [1]),
    "apple-x64": (lambda: samples.onnxruntime("osx-x64"), [0]),
    "apple-universal": (samples.onnxruntime_universal, [0, 1]),
    "ios-simulator": (lambda: samples.ios_framework("ios-arm64_x86_64-simulator"), [0, 1]),
    "sha1-and-sha256": (with_two_directories, [2]),
    "32-bit": (
        lambda: from_maven(
            "org.fusesource.jansi:jansi:2.4.1", "org/fusesource/jansi/internal/native/Mac/x86/libjansi.jnilib"
        ),
        [0],
    ),
    "big-endian": (
        lambda: from_maven("org.fusesource:sigar:1.6.4:jar:native", "libsigar-universal64-macosx-1.6.4.dylib"),
        [0, 0],
    ),
}


def edited(content, *edits):
    file = io.BytesIO(as_bytes(content))
    edit_macho(file, edits)
    return file.getvalue()


def patched(content, offset, new):
    return content[:offset] + new + content[offset + len(new) :]


def stale_pages(thin):
    return [directory.stale_pages for directory in code_directories(thin, listing(thin))]


def kinds(commands):
    return [re.search(r"cmd (\S+)", command)[1] for command in commands[1:]]


def first_section(commands):
    return min(int(offset) for offset in re.findall(r"\n +offset ([1-9]\d*)", "".join(commands)))


@pytest.mark.parametrize(("sample", "directories"), SAMPLES.values(), ids=SAMPLES)
def test_names_and_paths_change_and_nothing_else(sample, directories):
    content = as_bytes(sample())
    edits = [
        Edits(
            search_paths=("@loader_path", "@loader_path/../lib é"),
            soname=binary.soname and "@rpath/librenamed.dylib",
            imports={need.name: "@rpath/libmoved.dylib" for need in binary.needs[:1]},
        )
        for binary in slices(content, exports=False)
    ]
    result = edited(content, *edits)
    assert result == edited(content, *edits) == edited(result, *edits)
    assert len(result) == len(content)
    for old, new, own, count in zip(thin_slices(content), thin_slices(result), edits, directories, strict=True):
        before, after = listing(old), listing(new)
        assert names(after, "LC_RPATH") == list(own.search_paths)
        assert names(after, "LC_ID_DYLIB") == ([own.soname] if own.soname else [])
        assert imports(after) == [own.imports.get(name, name) for name in imports(before)]
        others = [[each for each in side[1:] if not re.search("LC_RPATH|_DYLIB\n", each)] for side in (before, after)]
        assert others[0] == others[1]
        code = slice(first_section(before), signature_range(before).start if count else None)
        assert new[code] == old[code]
        assert code_directories(new, after) == code_directories(old, before)
        assert stale_pages(new) == [[]] * count


@pytest.mark.parametrize("sample", [lambda: from_zig("osx-arm64"), lambda: from_zig("osx-x64"), really_signed])
def test_no_edit_leaves_a_sound_file_as_it_is(sample):
    content = as_bytes(sample())
    assert edited(content, *[Edits()] * len(thin_slices(content))) == content


def test_search_paths_take_the_place_of_the_old_ones_and_freed_bytes_are_zero():
    content = linked_library("osx-arm64", "x", "-rpath", "/build/secret", "-rpath", "/kept", "-rpath", "/kept")
    before = kinds(listing(content.read_bytes()))
    result = edited(content, Edits(search_paths=("/kept",)))
    assert kinds(listing(result)) == [
        kind for index, kind in enumerate(before) if kind != "LC_RPATH" or index == before.index("LC_RPATH")
    ]
    assert b"secret" not in result
    assert result.count(b"/kept") == 1
    assert names(listing(edited(content, Edits(search_paths=()))), "LC_RPATH") == []


def test_a_search_path_that_is_not_utf8_keeps_its_bytes():
    content = linked_library("osx-x64", "x", "-rpath", "/cafe", *ROOM).read_bytes().replace(b"/cafe", b"/caf\xe9")
    assert b"/caf\xe9\0" in edited(content, Edits(search_paths=("@loader_path", *facts(content).search_paths)))


@pytest.mark.parametrize(
    ("number", "kind"),
    [
        (0xC, "LC_LOAD_DYLIB"),
        (0x80000018, "LC_LOAD_WEAK_DYLIB"),
        (0x8000001F, "LC_REEXPORT_DYLIB"),
        (0x20, "LC_LAZY_LOAD_DYLIB"),
        (0x80000023, "LC_LOAD_UPWARD_DYLIB"),
    ],
)
def test_each_kind_of_import_is_renamed(number, kind):
    content = from_zig("osx-arm64").read_bytes()
    content = patched(content, content.index(b"@rpath/libcore.dylib") - 24, struct.pack("<I", number))
    result = edited(content, Edits(imports={"@rpath/libcore.dylib": "@loader_path/../far/away/libcore.dylib"}))
    assert "@loader_path/../far/away/libcore.dylib" in names(listing(result), kind)


def test_a_dylib_use_command_keeps_its_marker_and_flags():
    content = from_zig("osx-arm64").read_bytes()
    fields = struct.pack("<5I", 28, 0x1A741800, 0x20000, 0x10000, 0x8)
    content = patched(content, content.index(b"@rpath/libcore.dylib") - 16, fields + b"@rpath/libc.dylib\0")
    result = edited(content, Edits(imports={"@rpath/libc.dylib": "@loader_path/a/longer/name.dylib"}))
    assert fields + b"@loader_path/a/longer/name.dylib\0" in result
    assert "@loader_path/a/longer/name.dylib" in imports(listing(result))


def test_the_request_for_an_executable_stack_is_cleared():
    plain = samples.linked_program("osx-arm64").read_bytes()
    asking = edited(patched(plain, 24, struct.pack("<I", struct.unpack_from("<I", plain, 24)[0] | EXEC_STACK)), Edits())
    assert "ALLOW_STACK_EXECUTION" in listing(asking)[0]
    assert edited(asking, Edits(clear_exec_stack=True)) == plain


@pytest.mark.parametrize("sample", [lambda: samples.onnxruntime("osx-arm64"), with_two_directories])
def test_every_stale_page_is_renewed(sample):
    content = sample()
    last = signature_range(listing(content)).start - 1
    stale = patched(patched(content, 300_000, b"changed"), last, b"!")
    assert {len(pages) for pages in stale_pages(stale)} == {2}
    renewed = edited(stale, Edits())
    assert not any(stale_pages(renewed))
    assert renewed[: last + 1] == stale[: last + 1]


def test_a_slice_without_edits_is_not_touched():
    arm = from_zig("osx-arm64").read_bytes().replace(b"libuser", b"libUSER", 1)
    intel, untouched = thin_slices(edited(lipo(from_zig("osx-x64"), arm), Edits(soname="new"), None))
    assert names(listing(intel), "LC_ID_DYLIB") == ["new"]
    assert untouched == arm
    assert stale_pages(untouched) == [[0]]


def test_a_signers_signature_is_left_stale():
    content = really_signed()
    result = edited(content, Edits(soname="x"), Edits(soname="x"))
    for old, new in zip(thin_slices(content), thin_slices(result), strict=True):
        start = signature_range(listing(new)).start
        assert new[start:] == old[start:]
        assert stale_pages(new) == [[0], [0]]


def test_only_a_sound_signature_without_a_signer_is_ad_hoc():
    signed = from_zig("osx-arm64").read_bytes()
    garbled = patched(signed, signature_range(listing(signed)).start, b"junk")
    assert facts(signed).signed_ad_hoc
    assert facts(with_two_directories()).signed_ad_hoc  # codesign writes an empty blob for the signer.
    assert not facts(from_zig("osx-x64")).signed_ad_hoc
    assert facts(garbled).has_signer
    assert [binary.has_signer for binary in slices(really_signed())] == [True, True]


def test_ad_hoc_is_known_where_the_pages_are_not_compared():
    content = patched(with_two_directories(), 300_000, b"changed") + bytes(4 * 2**20)
    (binary,) = read_binaries(io.BytesIO(content), len(content), all_signatures=False)
    assert (binary.signed_ad_hoc, binary.signature_fault) == (True, None)


@pytest.mark.parametrize("platform", ["osx-x64", "osx-arm64"])
def test_the_commands_may_fill_the_room_but_not_exceed_it(platform):
    content = linked_library(platform, "x", *ROOM).read_bytes()
    room = first_section(listing(content)) - 32 - struct.unpack_from("<I", content, 20)[0]
    longest = "p" * (room // 8 * 8 - 13)
    assert names(listing(edited(content, Edits(search_paths=(longest,)))), "LC_RPATH") == [longest]
    with pytest.raises(CannotEditError, match=f"need {8 - room % 8} bytes more") as refusal:
        edited(content, Edits(search_paths=(f"{longest}p",)))
    assert "-headerpad_max_install_names" in refusal.value.cure


def with_directory_field(offset, value):
    content = with_two_directories()
    return patched(content, code_directories(content, listing(content))[1].start + offset, value)


def signed_at_another_size():
    content = with_two_directories()
    return with_directory_field(32, struct.pack(">I", signature_range(listing(content)).start - 1))


REFUSALS = {
    "not a library": (lambda: object_file("osx-arm64"), Edits()),
    "not a library, a bundle": (lambda: universal_static("osx-arm64"), Edits()),
    "no install name": (lambda: linked("osx-arm64", "-bundle", *ROOM), Edits(soname="x")),
    "import /usr/lib/libSystem.B.dylib twice": (
        lambda: from_zig("osx-arm64"),
        Edits(imports={"@rpath/libcore.dylib": "/usr/lib/libSystem.B.dylib"}),
    ),
    "hashes of a kind": (lambda: with_directory_field(37, b"\x09"), Edits()),
    "of another size": (signed_at_another_size, Edits()),
}


@pytest.mark.parametrize("reason", REFUSALS)
def test_refusals(reason):
    sample, edits = REFUSALS[reason]
    with pytest.raises(CannotEditError, match=reason):
        edited(sample(), edits)


def test_memory_does_not_grow_with_the_file():
    (path := Path("large")).write_bytes(samples.onnxruntime("osx-arm64"))
    tracemalloc.start()
    try:
        with path.open("r+b") as file:
            edit_macho(file, [Edits(soname="x")])
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < path.stat().st_size / 10
