"""Inputs for `pkg aar`, and Google's Prefab as the consumer of what it makes."""

import zipfile
from pathlib import Path

from tests.support import real
from tests.support.cli import pkg
from tests.support.compiled import library
from tests.support.files import read_zip, write_tree, write_zip, zip_bytes
from tests.support.tools import run

FBJNI = "com.facebook.fbjni:fbjni:0.7.0"
ABIS = {"arm64-v8a": "android-arm64", "armeabi-v7a": "android-arm", "x86": "android-x86", "x86_64": "android-x64"}
HEADER = {"include/engine/api.h": "int engine_value(void);\n"}
CLASSES = {"us/Engine.class": "first", "us/Session.class": "second"}


def manifest(level=21, package="us.engine", more=""):
    return f"""<?xml version="1.0" encoding="utf-8"?>
<manifest xmlns:android="http://schemas.android.com/apk/res/android" package="{package}">
    <uses-sdk android:minSdkVersion="{level}" />{more}
</manifest>"""


def engine(abi, name="engine", **options):
    return library(name, ABIS[abi], **options)


def drop(abi, more=(), **options):
    return write_tree(f"drops/{abi}", {"lib/libengine.so": engine(abi, **options), **dict(more)})


def part(abi, more=(), name=None):
    """The AAR of one ABI, as Gradle builds it."""
    files = {"AndroidManifest.xml": manifest(), "classes.jar": zip_bytes(CLASSES), "R.txt": ""}
    files |= {f"jni/{abi}/libengine.so": engine(abi), **dict(more)}
    return write_zip(f"parts/{name or f'engine-1.0-{abi}.aar'}", files)


def fbjni_by_abi():
    """The published AAR, without the other ABIs' folders in each part."""
    files = read_zip(real.maven(f"{FBJNI}:aar"))
    for abi in ABIS:
        others = [f"{start}{other}/" for other in ABIS if other != abi for start in ("jni/", "android.")]
        own = {path: content for path, content in files.items() if not any(each in path for each in others)}
        yield write_zip(f"parts/fbjni-0.7.0-{abi}.aar", own)


def aar(*arguments, **options):
    return pkg("aar", *arguments, "--json", **options)


def loose(*arguments, **options):
    return aar(*(arguments or ["drops/*"]), "--name", "engine", "--version", "1.2.3", **options)


def files_of(result):
    return read_zip(result.json["artifacts"][0]["path"])


def names(result):
    return [each["name"] for each in result.json["artifacts"]]


def messages(result, rule):
    return "\n".join(f"{each['path']}: {each['message']}" for each in result.json["findings"] if each["rule"] == rule)


def prefab(package, abi="arm64-v8a", api=21, stl="c++_shared"):
    """The CMake files that Prefab generates for an app, by name. It exits with 0 even if it rejects a library."""
    folder = Path(f"prefab-{Path(package).stem}-{abi}-{api}-{stl}").resolve()
    with zipfile.ZipFile(package) as archive:
        archive.extractall(folder)
    command = ["java", "-XX:TieredStopAtLevel=1", "-jar", real.maven("com.google.prefab:cli:2.1.0:jar:all")]
    app = ["--platform", "android", "--abi", abi, "--os-version", api, "--stl", stl, "--ndk-version", 27]
    run(*command, "--build-system", "cmake", *app, "--output", folder / "out", folder / "prefab")
    return {path.name: path for path in (folder / "out").rglob("*.cmake")}
