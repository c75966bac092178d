"""Each layout puts loose libraries where its project's published JAR has them, and the project's loader finds them."""

import re
from pathlib import Path

import pytest

from packager.core.file_names import library_name
from packager.model.layout import shipped_layouts
from tests.support.cli import pkg
from tests.support.compiled import library
from tests.support.files import read_zip, write_tree, write_zip
from tests.support.java import run_java
from tests.support.real import maven

# The published JARs, the libraries to take apart, what a build calls them, and options.
PUBLISHED = {
    "sqlite-jdbc": (["org.xerial:sqlite-jdbc:3.50.3.0"], r"/(?!Linux/arm/|Linux/armv6/)[\w-]+/\w+/[^/]+$", None, []),
    # Its libraries in aix/ppc64 and linux/mips64 are really 32-bit code.
    "zstd-jni": (["com.github.luben:zstd-jni:1.5.7-18"], r"^(?!aix|linux/mips64)", "libzstd-jni", []),
    "rocksdb": (["org.rocksdb:rocksdbjni:10.2.1"], r"linux64|osx|win64", "librocksdbjni", []),
    "onnxruntime": (["com.microsoft.onnxruntime:onnxruntime:1.4.0"], r"^(?!.*dSYM)", None, []),
    "lwjgl": (
        [
            "org.lwjgl:lwjgl:3.3.6",
            *(f"org.lwjgl:lwjgl:3.3.6:jar:natives-{each}" for each in ("linux", "macos-arm64", "windows")),
        ],
        *(r"", None, ["--package", "org.lwjgl"]),
    ),
    "javacpp": (
        [
            "org.bytedeco:javacpp:1.5.12",
            *(f"org.bytedeco:javacpp:1.5.12:jar:{each}" for each in ("linux-x86_64", "macosx-arm64")),
        ],
        *(r"", None, ["--package", "org.bytedeco.javacpp"]),
    ),
    "netty": (
        [f"io.netty:netty-transport-native-epoll:4.2.10.Final:jar:linux-{each}" for each in ("x86_64", "aarch_64")],
        *(r"", "libnetty_transport_native_epoll", []),
    ),
    "native-lib-loader": (
        ["org.scijava:native-lib-loader:2.5.0", "io.github.java-native:jssc:2.9.6"],
        r"(linux|osx|windows)_(arm)?64",
        None,
        [],
    ),
}
USES = {
    "sqlite-jdbc": """var database = java.sql.DriverManager.getConnection("jdbc:sqlite::memory:");
        System.out.println(database.createStatement().executeQuery("select 6 * 7").getInt(1));""",
    "zstd-jni": """byte[] packed = com.github.luben.zstd.Zstd.compress(new byte[42]);
        System.out.println(com.github.luben.zstd.Zstd.decompress(packed, 99).length);""",
    "rocksdb": """var database = org.rocksdb.RocksDB.open("db");
        database.put(new byte[1], new byte[42]);
        System.out.println(database.get(new byte[1]).length);
        database.close();""",
}


def use(statements, *jars):
    source = f"public class Use {{ public static void main(String[] unused) throws Exception {{ {statements} }} }}"
    return run_java("Use", source, *jars)


@pytest.mark.parametrize("layout", PUBLISHED)
def test_loose_libraries_land_where_the_published_jar_has_them(layout):
    coordinates, taken, stem, options = PUBLISHED[layout]
    published = {path: content for each in coordinates for path, content in read_zip(maven(each)).items()}
    libraries = {path: content for path, content in published.items() if library_name(path) and re.search(taken, path)}
    base = Path(maven(coordinates[0]).name.replace("-linux-x86_64", ""))
    write_zip(base, {path: each for path, each in read_zip(maven(coordinates[0])).items() if not library_name(path)})
    for number, (path, content) in enumerate(libraries.items()):
        name = f"{stem}{Path(path).suffix}".replace(".jnilib", ".dylib") if stem else Path(path).name
        write_tree(f"build/{number}", {name.removeprefix("lib") if name.endswith(".dll") else name: content})

    pkg("merge-jars", base, "build/*", "--layout", layout, *options, "-o", "fat.jar")

    assert len(libraries) > 1
    assert {path: each for path, each in read_zip("fat.jar").items() if library_name(path)} == libraries
    if layout in USES:
        assert use(USES[layout], "fat.jar") == "42"


def test_jna_loads_a_users_library_from_the_jar():
    platforms = ("linux-x64", "linux-arm64", "osx-arm64", "win-x64")
    pkg("merge-jars", *(library("answer", each, value=42) for each in platforms), "--layout", "jna", "-o", "answer.jar")
    jna = maven("net.java.dev.jna:jna:5.17.0")
    folders = {path.split("/")[0] for path in read_zip("answer.jar") if library_name(path)}
    assert len(folders) == len(platforms)
    assert folders <= {path.split("/")[3] for path in read_zip(jna) if library_name(path)}
    call = 'com.sun.jna.NativeLibrary.getInstance("answer").getFunction("answer_value").invokeInt(new Object[0])'
    assert use(f"System.out.println({call});", jna, "answer.jar") == "42"


def test_lwjgls_classifier_jars_merge_and_load():
    jars = [maven(each) for each in PUBLISHED["lwjgl"][0]]
    pkg("merge-jars", *jars, "--classifiers")
    assert {each.name for each in jars} == {each.name for each in Path("dist").glob("*.jar")}
    size = "org.lwjgl.system.MemoryUtil.memAlloc(42).capacity()"
    assert use(f"System.out.println({size});", "dist/lwjgl-3.3.6.jar") == "42"


def test_every_layout_is_listed_and_can_be_copied():
    listed = pkg("layouts").stdout
    assert [line.split()[0] for line in listed.splitlines()] == [layout.name for layout in shipped_layouts()]
    Path("copy.toml").write_text(pkg("layouts", "jna").stdout)
    pkg("merge-jars", library("x", "linux-x64"), "--layout", "copy.toml", "-o", "x.jar")
    assert "linux-x86-64/libx.so" in read_zip("x.jar")
    assert "did you mean `javacpp`" in pkg("merge-jars", "x.jar", "--layout", "javacp", status=2).stderr
