"""Edit the ELF files of published packages, and compare each with its original. Not a test.

    python -m tests.editing.published_elf [--each NUMBER] [PART OF A NAME]...

The packages are those of tests/project/survey.txt. From each, some files of every platform get a longer search path, a
new SONAME and a renamed import, after their debug information is split off if they have any or have a symbol table.
It prints every refusal and every difference, and then the totals. A loader counts only where it loads the original.
The checks in brackets cannot hold for every layout.
"""

import argparse
import shutil
import tarfile
import tempfile
import zipfile
from collections import Counter, defaultdict
from pathlib import Path

from packager.binaries.facts import DamagedBinaryError
from packager.editing.edits import CannotEditError, Edits
from tests.editing import elf_judges as judges
from tests.editing.elf_samples import FOLDER, edit, split
from tests.project import survey

_LARGEST_PACKAGE, _LARGEST_FILE = 60 * 2**20, 30 * 2**20
_OTHER_SYSTEMS = ("macos", "osx", "darwin", "win", "ios_")
_LOADABLE = ("linux-x64", "linux-musl-x64", *judges.EMULATED)
# A loader or a C library cannot be loaded a second time under another name.
_NEVER_RENAMED = ("ld-", "ld64.", "libc.", "libpthread.")


def packages(names):
    for line in Path(survey.__file__).with_suffix(".txt").read_text().splitlines():
        source, *coordinates = line.partition(" --external ")[0].split()
        if any(name in line for name in names or [""]) and not any(system in line for system in _OTHER_SYSTEMS):
            package = survey.FETCHERS[source](*coordinates)
            if package.stat().st_size <= _LARGEST_PACKAGE:
                yield package


def unpack(package, folder):
    if zipfile.is_zipfile(package):
        with zipfile.ZipFile(package) as archive:
            archive.extractall(folder)
    else:
        with tarfile.open(package) as archive:
            archive.extractall(folder, (member for member in archive if member.isfile() and ".." not in member.name))


def chosen_files(folder, count):
    """Up to `count` ELF libraries of each platform, spread evenly over their sorted paths."""
    by_platform = defaultdict(list)
    for path in sorted(folder.rglob("*")):
        if path.is_file() and path.stat().st_size <= _LARGEST_FILE and is_elf(path):
            try:
                binary = judges.facts(path)
            except DamagedBinaryError:
                continue
            if binary.role == "library":
                by_platform[binary.platform].append(path)
    return [path for paths in by_platform.values() for path in paths[:: max(len(paths) // count, 1)][:count]]


def is_elf(path):
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def growing_edits(binary):
    old = next((need.name for need in binary.needs if not need.name.startswith(_NEVER_RENAMED)), None)
    return Edits(
        search_paths=(*binary.search_paths, f"$ORIGIN/{FOLDER}"),
        search_paths_inherited=binary.search_paths_inherited,
        soname=f"0123abcd-{binary.soname or 'libnew.so'}",
        imports={old: f"0123abcd-{old}"} if old else {},
        clear_exec_stack=True,
    )


def loads(path, system):
    return path is not None and judges.load(path, system).returncode == 0


def provide_renamed_import(original, edits, system):
    """Link the new name of the import to the file that the original has just loaded under the old one."""
    folder = original.parent / FOLDER
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    loaded = [Path(line) for line in (original.parent / "loaded.txt").read_text().splitlines()]
    for old, new in edits.imports.items():
        target = next((path for path in loaded if path.name == old), Path(old))
        # A library of the package keeps its folder, which its own `$ORIGIN` stands for.
        link = (target.parent if target.is_relative_to(tempfile.gettempdir()) else folder) / new
        link.unlink(missing_ok=True)
        link.symlink_to(target)


def compare(original, edited, edits):
    """Yield the name of each check that applies, and whether the edited file passes it."""
    binary = judges.facts(original)
    was_split = Path(f"{edited}.debug").exists()
    yield "facts", judges.comparable_facts(edited) == judges.facts_after(original, edits, was_split)
    yield "code and data stay", judges.code_and_data(edited).items() >= judges.code_and_data(original).items()
    yield "build id stays", judges.build_id(edited) == judges.build_id(original)
    if judges.has_build_id_in_first_page(original):
        yield "(build id stays in the first page)", judges.has_build_id_in_first_page(edited)
    yield "no new complaint of eu-elflint", judges.complaints(edited) <= judges.complaints(original)
    if judges.is_congruent(original):
        yield "offsets and addresses agree", judges.is_congruent(edited)
    if judges.has_dynamic_under_relro(original):
        yield "(.dynamic stays under RELRO)", judges.has_dynamic_under_relro(edited)
    if binary.platform.os == "android":
        yield "section headers as bionic wants them", judges.satisfies_bionic(edited)
    platform = str(binary.platform)
    for system in [platform] * (platform in _LOADABLE) + [judges.OLD_GLIBC] * (platform == "linux-x64"):
        if not loads(original, system):
            continue
        provide_renamed_import(original, edits, system)
        yield f"loads on {system}", loads(edited, system)
        for program in ("strip", "llvm-strip") if system == platform else ():
            if loads(judges.stripped(original, program), system):
                yield f"loads after {program}", loads(judges.stripped(edited, program), system)


def edited_copy(original, edits):
    copy = Path(shutil.copy(original, f"{original}.edited"))
    if {".symtab", ".debug_info"} & judges.sections(copy).keys():
        split(copy)
    return edit(copy, edits)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--each", type=int, default=2, help="how many files to take of each platform in a package")
    parser.add_argument("names", nargs="*")
    options = parser.parse_args()
    platforms, refusals, tried, passed = Counter(), Counter(), Counter(), Counter()
    for package in packages(options.names):
        with tempfile.TemporaryDirectory() as folder:
            unpack(package, folder)
            for original in chosen_files(Path(folder), options.each):
                name, binary = f"{package.name}: {original.relative_to(folder)}", judges.facts(original)
                edits = growing_edits(binary)
                try:
                    edited = edited_copy(original, edits)
                except CannotEditError as error:
                    print(f"{name}: refused: {error}", flush=True)
                    refusals[str(error).partition(" for ")[0]] += 1
                    continue
                platforms[str(binary.platform)] += 1
                tried["split"] += Path(f"{edited}.debug").exists()
                for check, holds in compare(original, edited, edits):
                    tried[check] += 1
                    passed[check] += holds
                    if not holds:
                        print(f"{name}: failed: {check}", flush=True)
    print(f"Edited {platforms.total()} files, and split {tried.pop('split')} of them: {dict(platforms.most_common())}")
    print(f"Refused {refusals.total()}: {dict(refusals)}")
    for check, count in sorted(tried.items()):
        print(f"{check}: {passed[check]} of {count}")


if __name__ == "__main__":
    main()
