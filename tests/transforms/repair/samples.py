"""What the tests of repair share: readers for a package's binaries that are not pkg's own, and small inputs."""

import hashlib
import re
import shutil
from pathlib import Path

from tests.support.ecosystems import made
from tests.support.loaders import built
from tests.support.tools import run


def sha256(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def unpacked(result, folder="unpacked"):
    """A command's first package, unpacked by `unzip`."""
    run("unzip", "-qo", made(result)[0], "-d", folder)
    return Path(folder)


def repaired(result):
    """The rules of each file's repairs."""
    rules = {}
    for repair in result.json["repairs"]:
        rules.setdefault(repair["path"], set()).add(repair["rule"])
    return rules


def dynamic(path, tag):
    """The strings of one tag of an ELF file's dynamic section."""
    return re.findall(rf"\({tag}\).*\[(.*)\]", run("readelf", "-d", path).stdout)


def load_commands(path, kind, arch="arm64"):
    """The paths in a Mach-O file's load commands of one kind."""
    listing = run("llvm-objdump", "--macho", "--private-headers", f"--arch={arch}", path).stdout
    return re.findall(rf"cmd {kind}\n.*\n\s*(?:name|path) (.*) \(offset", listing)


def importer(path, provider, *flags, name="engine", libc="glibc"):
    """A library whose function `name` calls `helper`, which `provider` has."""
    source = f"int helper(void); int {name}(void) {{ return helper() + 1; }}"
    return built(path, source, Path(provider).absolute(), *flags, libc=libc)


def helper(path, *flags, value=41, libc="glibc"):
    source = f'int puts(const char *); int helper(void) {{ return {value}; }} void greet(void) {{ puts("hello"); }}'
    return built(path, source, *flags, libc=libc)


def build_tree(*flags, libc="glibc"):
    """`tree/lib/libengine.so`, which finds `tree/lib/sub/libhelper.so` only through a folder that is gone."""
    provider = helper("gone/libhelper.so", *flags, libc=libc)
    importer("tree/lib/libengine.so", provider, f"-Wl,-rpath,{provider.parent.absolute()}", *flags, libc=libc)
    shutil.move("gone", "tree/lib/sub")
    return Path("tree")
