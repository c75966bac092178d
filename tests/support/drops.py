"""ONNX Runtime's published JAR, taken apart into the drops that its pipeline merges."""

import math
import re
import zipfile
from pathlib import Path

from tests.support import real
from tests.support.compiled import file_name, library
from tests.support.files import write_tree, write_zip, zip_bytes

NATIVE = "ai/onnxruntime/native"
MANIFEST = "META-INF/MANIFEST.MF"
_DROP_NAMES = {"osx-aarch64": "osx-arm64"}
_PLATFORMS = {"osx-aarch64": "osx-arm64", "linux-aarch64": "linux-arm64"}


def split_onnxruntime(version="1.23.2", testing=None, largest=math.inf):
    """Each drop's files by its name. The Windows one holds the base JAR, and the others a library for tests.

    `largest` leaves out bigger files, which for old versions are hundreds of megabytes of symbols.
    """
    with zipfile.ZipFile(real.onnxruntime_jar(version)) as jar:
        wanted = [info for info in jar.infolist() if not info.is_dir() and info.file_size <= largest]
        published = {info.filename: jar.read(info) for info in wanted}
    drops, base = {}, {}
    for path, content in published.items():
        token = match[1] if (match := re.match(f"{NATIVE}/([^/]+)/", path)) else "win-x64"
        if token == "win-x64":
            base[path] = content
            continue
        platform = _PLATFORMS.get(token, token)
        drop = drops.setdefault(f"onnxruntime-java-{_DROP_NAMES.get(token, token)}", {})
        drop[path] = content
        drop[file_name("custom_op_library", platform)] = library("custom_op_library", platform)
    stem = f"onnxruntime-{version}"
    drops["onnxruntime-java-win-x64"] = {
        f"{stem}.jar": zip_bytes(base),
        f"{stem}.pom": real.maven(f"com.microsoft.onnxruntime:onnxruntime:{version}:pom"),
        f"{stem}-sources.jar": zip_bytes({MANIFEST: "Manifest-Version: 1.0\n", "ai/onnxruntime/A.java": "class A {}"}),
        f"{stem}-javadoc.jar": zip_bytes({MANIFEST: "Manifest-Version: 1.0\n", "index.html": "<p>Docs</p>"}),
        "testing.jar": zip_bytes({MANIFEST: "Manifest-Version: 1.0\n", **(testing or {"data.txt": "for tests"})}),
    }
    return drops


def write_zipped_drops(folder, drops):
    """As in 2020: an artifact for each drop, in it a zip, and in that one top folder."""
    for name, files in drops.items():
        write_zip(Path(folder, f"drop-{name}", f"{name}.zip"), {f"{name}/{path}": each for path, each in files.items()})


def write_folder_drops(folder, drops):
    """As today: plain folders, each with the CI system's own manifest."""
    for name, files in drops.items():
        write_tree(Path(folder, name), files | {"_manifest/spdx_2.2/manifest.spdx.json": f'{{"name": "{name}"}}'})


def onnxruntime_zipped_drops():
    """The folder of the zipped drops of 1.23.2, made once."""
    return real.cached("onnxruntime-zipped-drops", lambda folder: write_zipped_drops(folder, split_onnxruntime()))
