"""Binaries to read: small ones made here, and the ones in published packages."""

import io
import struct
import zipfile

from packager.binaries.read import is_binary, read_binaries
from tests.support import real
from tests.support.compiled import library

JNA = "net.java.dev.jna:jna:5.17.0"
SQLITE = "org.xerial:sqlite-jdbc:3.50.3.0"


def slices(content, exports=True):
    content = content if isinstance(content, bytes) else content.read_bytes()
    return read_binaries(io.BytesIO(content), len(content), exports=exports)


def facts(content):
    (binary,) = slices(content)
    return binary


def member(package, path):
    with zipfile.ZipFile(package) as archive:
        return archive.read(path)


def binaries_in(package):
    """The path and content of each."""
    with zipfile.ZipFile(package) as archive:
        for name in archive.namelist():
            with archive.open(name) as file:
                if is_binary(head := file.read(512)):
                    yield name, head + file.read()


def fat_binary(*targets):
    """What nvcc embeds for one source file, such as `sm_90a` and `compute_90`, with empty payloads."""
    entries = b""
    for kind, arch in (target.split("_") for target in targets):
        flags = {"a": 0x100000, "f": 0x200000}.get(arch[-1], 0)
        entries += struct.pack("<H2xIQ12xI8xQ16x", 2 if kind == "sm" else 1, 64, 0, int(arch.rstrip("af")), flags)
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries


def gpu_library(platform, section_content):
    section = ".nv_fatb" if platform.startswith("win") else ".nv_fatbin"
    values = ",".join(map(str, section_content))
    source = f"""__attribute__((section("{section}"))) const unsigned char code[] = {{{values}}};
        EXPORT const void *kernels(void) {{ return code; }}"""
    return library("kernels", platform, source=source)


def exporting(platform, *functions, name="core", **options):
    source = "".join(f"EXPORT int {function}(void) {{ return {index}; }}\n" for index, function in enumerate(functions))
    return library(name, platform, source=source, **options)


def universal(*paths):
    """Thin Mach-O files joined, as `lipo -create` does."""
    header, body = struct.pack(">II", 0xCAFEBABE, len(paths)), b""
    for content in (path.read_bytes() for path in paths):
        header += struct.pack(">5I", *struct.unpack_from("<II", content, 4), 2**14 + len(body), len(content), 14)
        last_end = len(body) + len(content)
        body += content + bytes(-len(content) % 2**14)
    return header.ljust(2**14, b"\0") + body[:last_end]


def _importing(platform):
    return library("user", platform, imports=[library("core", platform)]).read_bytes()


def _with_gpu_code(platform):
    return gpu_library(platform, fat_binary("sm_75", "sm_90a", "compute_90")).read_bytes()


def _from_onnxruntime(platform, name):
    return member(real.onnxruntime_wheel(platform), f"onnxruntime/capi/{name}")


def _from_jna(path):
    return member(real.maven(JNA), f"com/sun/jna/{path}")


# Between them they have every table that is read. Each name starts with its format.
SMALL_BINARIES = {
    "elf-64": lambda: _importing("linux-x64"),
    "elf-32": lambda: _importing("linux-x86"),
    "elf-cuda": lambda: _with_gpu_code("linux-x64"),
    "elf-versions": lambda: _from_onnxruntime("linux-x64", "libonnxruntime_providers_shared.so"),
    "elf-big-endian": lambda: _from_jna("linux-ppc/libjnidispatch.so"),
    "pe-imports": lambda: _importing("win-x64"),
    "pe-cuda": lambda: _with_gpu_code("win-x64"),
    "pe-signed": lambda: _from_onnxruntime("win-x64", "onnxruntime_providers_shared.dll"),
    "pe-32": lambda: _from_jna("win32-x86/jnidispatch.dll"),
    "macho-thin": lambda: _importing("osx-x64"),
    "macho-old": lambda: _from_jna("darwin-x86-64/libjnidispatch.jnilib"),
    "macho-universal": lambda: universal(library("core", "osx-x64"), library("core", "osx-arm64")),
    "xcoff-32": lambda: _from_jna("aix-ppc/libjnidispatch.a"),
    "xcoff-64": lambda: _from_jna("aix-ppc64/libjnidispatch.a"),
}
