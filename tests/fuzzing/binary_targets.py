"""Targets for ELF, PE and Mach-O files: their symbols, notes and signatures, and the rules that read those facts."""

import functools
import io
from contextlib import suppress

from packager.binaries import authenticode, macho_signature
from packager.binaries.facts import DamagedBinaryError
from packager.binaries.macho_image import MachOImage
from packager.binaries.pe_image import SIGNATURE, PeImage
from packager.binaries.read import read_binaries
from packager.binaries.region import Region
from packager.checks.runner import run_checks
from packager.linking.package_view import PackageView
from packager.model.blob import Blob
from packager.model.entry import Entry
from packager.model.format import PLAIN
from packager.model.policy import Policy
from packager.model.tree import Tree
from tests.support.binaries import SMALL_BINARIES
from tests.support.compiled import library

LC_CODE_SIGNATURE = 0x1D
# Initial-exec variables of its own and of another library, and notes for the CPU level and for Android.
WITH_TLS_AND_NOTES = """
#define FIXED __attribute__((tls_model("initial-exec"))) __thread
#define NOTE(name) __attribute__((section(name), aligned(8), used, retain)) static const unsigned
static FIXED char own[4096];
extern FIXED int other;
EXPORT char *f(void) { return own + other; }
NOTE(".note.cpu") cpu[] = {4, 16, 5, 0x554e47, 0xc0008002, 4, 4, 0};
NOTE(".note.android") android[] = {8, 4, 1, 0x72646e41, 0x64696f, 0, 21, 0};
"""


def check_binary(data):
    """Read a file, and run every rule on it. `read_binaries` turns any exception into damage, and the rules do not."""
    with suppress(DamagedBinaryError):
        binaries = read_binaries(io.BytesIO(data), len(data), exports=True)
        blob = Blob.of(data, "libcore.so").with_facts(content=b"", binaries=binaries)
        tree = Tree(name="core", container="folder", format=PLAIN, entries=(Entry("libcore.so", blob),))
        policy = Policy(glibc=(2, 28), macos=(11, 0))
        findings = run_checks([PackageView(tree, policy)], policy, ())
        "".join(finding.message for finding in findings).encode()
        return findings
    return None


def samples(kind, *more):
    return [*(each.read_bytes() for each in more), *(make() for name, make in SMALL_BINARIES.items() if kind in name)]


def elf_seeds():
    platforms = ("linux-x64", "linux-x86", "linux-arm64")
    return samples("elf", *(library("core", platform, source=WITH_TLS_AND_NOTES) for platform in platforms))


def macho_seeds():
    imports = [library("core", "osx-arm64")]
    return samples("macho", library("user", "osx-arm64", imports=imports, flags=["-rpath", "@loader_path"]))


def whole(content):
    return Region(io.BytesIO(content), len(content))


@functools.cache
def signed_dylib():
    """The file up to its signature, and the signature."""
    content = library("core", "osx-arm64").read_bytes()
    start = MachOImage(whole(content)).commands(LC_CODE_SIGNATURE)[0].word(0)
    return content[:start], content[start:]


@functools.cache
def signed_dll():
    content = SMALL_BINARIES["pe-signed"]()
    start, _ = PeImage(whole(content)).directory(SIGNATURE)
    return content[:start], content[start:]


def signature_target(signed, image_class, signature_fault):
    """The data takes the place of a real file's signature. No exception is expected at all."""

    def read(data):
        code, signature = signed()
        return signature_fault(image_class(whole(code + data.ljust(len(signature), b"\0"))))

    return read, lambda: [signed()[1]]


TARGETS = {
    "elf-rules": (check_binary, elf_seeds),
    "macho-rules": (check_binary, macho_seeds),
    "pe-rules": (check_binary, lambda: samples("pe-")),
    "macho-signature": signature_target(signed_dylib, MachOImage, macho_signature.signature_fault),
    "authenticode": signature_target(signed_dll, PeImage, authenticode.signature_fault),
}
