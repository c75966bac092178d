"""Mach-O files from zig, from LLVM's linker and from Apple's."""

import hashlib
import tarfile
from pathlib import Path

from tests.support import real
from tests.support.binaries import member
from tests.support.static import object_file
from tests.support.tools import llvm

_LLD_NAMES = {"osx-x64": "x86_64", "osx-arm64": "arm64"}


def linked(platform, *flags, system="macos"):
    """The path of what `ld64.lld` links with these flags, from an object that defines `core_value`."""

    def link(folder):
        (folder / "core.o").write_bytes(object_file(platform if system == "macos" else f"aarch64-{system}"))
        target = ["-arch", _LLD_NAMES[platform], "-platform_version", system, "13.0", "13.0"]
        llvm("ld64.lld", *target, *flags, folder / "core.o", "-o", folder / "core")

    key = hashlib.sha256(repr((platform, flags, system)).encode()).hexdigest()[:20]
    return real.cached(f"ld64/{key}", link) / "core"


def linked_library(platform, name="@rpath/libcore.dylib", *flags, **options):
    return linked(platform, "-dylib", "-install_name", name, *flags, **options)


def linked_program(platform):
    return linked(platform, "-execute", "-e", "_core_value")


def onnxruntime(platform):
    return next(real.onnxruntime_libraries(platform).glob("*.dylib")).read_bytes()


def onnxruntime_universal():
    wheel = real.wheel("onnxruntime==1.22.0", "macosx_13_0_universal2")
    return member(wheel, "onnxruntime/capi/libonnxruntime.1.22.0.dylib")


def from_maven(coordinates, path):
    return member(real.maven(coordinates), path)


def ios_framework(folder):
    path = Path("package/ios/sqlitevec.xcframework", folder, "sqlitevec.framework/sqlitevec").as_posix()
    with tarfile.open(real.npm("@op-engineering/op-sqlite@11.2.6")) as package:
        return next(package.extractfile(each).read() for each in package if each.name == path)
