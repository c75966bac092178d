"""What binutils and LLVM say about a file, under the names that `Binary` has for it."""

import re

from packager.binaries.facts import Need
from tests.support.tools import run

# Every linker adds these, so they are no part of a library's interface.
_LINKERS_OWN = re.compile(r"_(init|fini|edata|end)|_+(end|bss_start|bss_end)(__)?")
_MACH_O_BINDINGS = {"LOAD": "plain", "REEXPORT": "plain", "LOAD_UPWARD": "plain", "LOAD_WEAK": "weak"}


def readelf(path):
    text = run("readelf", "--wide", "--file-header", "--segments", "--sections", "--dynamic", "-V", path).stdout
    definitions, _, wanted = text.partition("Version needs section")
    versions = {part.split()[0]: tuple(re.findall(r"Name: (\S+)", part)) for part in wanted.split("File: ")[1:]}
    defined = tuple(re.findall(r"Flags: (?!BASE)\w+ +Index: \d+ +Cnt: \d+ +Name: (\S+)", definitions))

    def tag(name):
        return re.findall(rf"\({name}\) .*?\[(.*)\]", text)

    symbols = run("readelf", "--wide", "--dyn-syms", path).stdout
    visible = r"(?:GLOBAL|WEAK|UNIQUE) +(?:DEFAULT|PROTECTED) +(?:\[.*?\] +)?(?:\d+|ABS|COM|PRC\S+) ([^@\s]+)"
    said = {
        "soname": next(iter(tag("SONAME")), None),
        "needs": tuple(Need(name, versions=versions.get(name, ())) for name in dict.fromkeys(tag("NEEDED"))),
        "search_paths": tuple(filter(None, ":".join(tag("RUNPATH") or tag("RPATH")).split(":"))),
        "search_paths_inherited": bool(tag("RPATH") and not tag("RUNPATH")),
        "defined_versions": defined,
        "debug_info": re.search(r"\] \.z?debug_info ", text) is not None,
        "lacks": ("RELRO",) * ("GNU_RELRO" not in text) + ("ASLR",) * ("EXEC (Executable" in text),
        "exports": {name for name in re.findall(visible, symbols) if not _LINKERS_OWN.fullmatch(name)} - set(defined),
    }
    if stack := re.search(r"GNU_STACK .* (R?W?E?) +\w+$", text, re.MULTILINE):
        said["exec_stack"] = "E" in stack[1]
    return said


def objdump(path):
    """For x86 and x64 DLLs: Debian's binutils reads no other."""
    text = run("objdump", "--private-headers", path).stdout
    flags = int(re.search(r"DllCharacteristics\s+(\w+)", text)[1], 16)
    return {
        "imports": _each_once(re.findall(r"DLL Name: (.+)", text)),
        "lacks": tuple(name for name, bit in {"NX": 0x100, "ASLR": 0x40, "CFG": 0x4000}.items() if not flags & bit),
        "signed": re.search(r"Entry 4 0+ 0+ Security", text) is None,
        "exports": set(re.findall(r"\t\[ *\d+\] (\S+)", text.partition("[Ordinal/Name Pointer] Table")[2])),
    }


def llvm_readobj(path):
    text = run("llvm-readobj", "--file-headers", "--coff-imports", "--coff-exports", "--coff-resources", path).stdout
    imports = _each_once(re.findall(r"^Import \{\n  Name: (.+)", text, re.MULTILINE))
    delayed = _each_once([*imports, *re.findall(r"^DelayImport \{\n  Name: (.+)", text, re.MULTILINE)])[len(imports) :]
    dump = "".join(re.findall(r"^ +[0-9A-F]{4,}: ([0-9A-F ]+?) +\|", text, re.MULTILINE)).replace(" ", "")
    fixed = re.search("BD04EFFE.{8}(.{4})(.{4})(.{4})(.{4})", dump)
    words = [int.from_bytes(bytes.fromhex(fixed[index]), "little") for index in (2, 1, 4, 3)] if fixed else []
    flags = {"NX": "NX_COMPAT", "ASLR": "DYNAMIC_BASE", "CFG": "GUARD_CF"}
    return {
        "needs": (*map(Need, imports), *(Need(name, "delay") for name in delayed)),
        "role": "library" if "IMAGE_FILE_DLL" in text else "executable",
        "version": ".".join(map(str, words)) or None,
        "lacks": tuple(name for name, flag in flags.items() if f"IMAGE_DLL_CHARACTERISTICS_{flag}" not in text),
        "signed": "CertificateTableSize: 0x0\n" not in text,
        "exports": set(re.findall(r"^Export \{\n.*\n  Name: (.+)", text, re.MULTILINE)),
    }


def llvm_objdump(path, arch):
    arch = {"x64": "x86_64", "x86": "i386"}.get(arch, arch)
    text = run("llvm-objdump", "--macho", f"--arch={arch}", "--private-headers", "--exports-trie", path).stdout
    commands = re.findall(r"cmd LC_(\w+?)(?:_DYLIB)?\n.*\n +(?:name|path) (.+) \(offset", text)
    floor = re.search(r"minos (\S+)|LC_VERSION_MIN_MACOSX\n.*\n +version (\S+)", text)
    version = re.search(r"LC_ID_DYLIB\n(?:.*\n){3} +current version (?!0\.0\.0)(\S+)", text)
    needs = (Need(name, _MACH_O_BINDINGS[kind]) for kind, name in commands if kind in _MACH_O_BINDINGS)
    said = {
        "soname": next((name for kind, name in commands if kind == "ID"), None),
        "needs": tuple(dict.fromkeys(needs)),
        "search_paths": tuple(name for kind, name in commands if kind == "RPATH"),
        "macos": floor and (floor[1] or floor[2]),
        "version": version and version[1],
        "signed": "LC_CODE_SIGNATURE" in text,
    }
    # LLVM 14 does not find the exports of a file that has chained fix-ups.
    if "LC_DYLD_INFO" in text:
        said["exports"] = set(re.findall(r"^(?:0x\w+ |\[re-export\]) _?(\S+)", text, re.MULTILINE))
    return said


def _each_once(names):
    """Windows ignores letter case."""
    first = {}
    for name in names:
        first.setdefault(name.lower(), name)
    return list(first.values())
