"""Small drops in ONNX Runtime's layout."""

from tests.support.compiled import file_name, library
from tests.support.drops import MANIFEST, NATIVE
from tests.support.files import write_tree, write_zip

TOKENS = {"linux-arm64": "linux-aarch64", "osx-arm64": "osx-aarch64", "win-arm64": "win-aarch64"}
BASE = "drops/win/onnxruntime-1.4.0.jar"
MERGED = "dist/onnxruntime-1.4.0.jar"
CLASS = b"\xca\xfe\xba\xbe\0\0\0\x34"
POM = """<project>
  <groupId>com.example</groupId>
  <artifactId>onnxruntime</artifactId>
  <version>1.4.0</version>
  <dependencies><dependency><groupId>g</groupId><artifactId>a</artifactId><version>1.4.0</version></dependency></dependencies>
</project>
"""


def natives(platform, token=None):
    core = library("onnxruntime", platform)
    folder = f"{NATIVE}/{token or TOKENS.get(platform, platform)}"
    return {
        f"{folder}/{file_name('onnxruntime', platform)}": core,
        f"{folder}/{file_name('onnxruntime4j_jni', platform)}": library("onnxruntime4j_jni", platform, imports=[core]),
    }


def manifest(**attributes):
    lines = [f"{name.replace('_', '-')}: {value}\r\n" for name, value in attributes.items()]
    return {MANIFEST: "".join(["Manifest-Version: 1.0\r\n", *lines, "\r\n"])}


def write_base(more=None):
    files = {"ai/onnxruntime/Ort.class": CLASS, **natives("win-x64"), **manifest(Implementation_Version="1.4.0")}
    return write_zip(BASE, files | (more or {}))


def write_drops():
    write_base()
    write_tree("drops/linux", natives("linux-x64"))
    write_tree("drops/mac", natives("osx-arm64"))
