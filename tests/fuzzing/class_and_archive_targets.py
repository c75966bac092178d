"""Targets for the readers of Java class files and static libraries, with the rules that use their facts."""

import functools
import importlib
import io
from contextlib import suppress

from packager.binaries.facts import Binary, DamagedBinaryError
from packager.binaries.java_class import is_class_file, read_class
from packager.binaries.region import Region
from packager.binaries.static_library import read_static_library, read_universal_static_library
from packager.binaries.symbols import Exports, Symbols
from packager.containers.forward_reader import ForwardReader
from packager.core.platforms import Platform
from packager.ecosystems.java.format import JAR
from packager.ecosystems.java.rules.jni import missing_jni_functions
from packager.linking.package_view import PackageView
from packager.model.blob import Blob
from packager.model.entry import Entry
from packager.model.tree import Tree
from tests.support import static
from tests.support.jni import EVERY_FORM, compile_java

importlib.import_module("packager.binaries.macho")  # `pkg` imports it on first use, too late to instrument it.

PIECE_SIZE = 100


def _library(platform, export):
    symbols = Symbols(exports=Exports([export]))
    binary = Binary(format="pe", platform=Platform.parse(platform), symbols=symbols)
    return Entry(f"{platform}/a.dll", Blob.of(b"x", "a.dll").with_facts(content=b"", binaries=(binary,)))


LIBRARIES = _library("win-x64", "Java_my_1app_Engine_add"), _library("win-x86", "Java_old_Engine_add")


def java_class(data):
    """Read a class, and check a JAR with it. Each finding must be printable."""
    if not is_class_file(data):
        return None
    found = read_class(data)
    entry = Entry("A.class", Blob.of(data, "A.class").with_facts(content=b"", classes=(found,)))
    tree = Tree(name="a.jar", container="zip", format=JAR, entries=(entry, *LIBRARIES))
    assert all(finding.message.encode() for finding in missing_jni_functions(PackageView(tree)))
    return found


def static_library(data):
    """None if it is damaged. Reading forwards in small pieces must give what reading a whole file does."""
    if data.startswith(b"\xca\xfe\xba"):
        with suppress(DamagedBinaryError):
            return read_universal_static_library(Region(io.BytesIO(data), len(data)))
        return None
    pieces = (data[start : start + PIECE_SIZE] for start in range(0, len(data), PIECE_SIZE))
    results = [None, None]
    for index, file in enumerate([io.BytesIO(data), ForwardReader(pieces)]):
        with suppress(DamagedBinaryError):
            results[index] = read_static_library(Region(file, len(data)))
    assert results[0] == results[1]
    return results[0]


def class_seeds():
    return list(compile_java(EVERY_FORM)[0].values())


@functools.cache
def archive_seeds():
    thin = static.archive(static.object_file("linux-x64"), command=("llvm-ar", "rcsT", "out.a"))
    whole = [static.static(platform) for platform in ("linux-x64", "osx-arm64", "win-x64")]
    return [*whole, thin, static.import_library("arm64"), static.universal_static("osx-x64", "aarch64-ios")]


TARGETS = {"java-class": (java_class, class_seeds), "ar": (static_library, archive_seeds)}
