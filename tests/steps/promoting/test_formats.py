"""What changes inside each format, and what must not."""

import json
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.steps.promoting.builds import TIME, described, members, promote, record, traces
from tests.support import real
from tests.support.cli import pkg
from tests.support.compiled import library
from tests.support.drops import MANIFEST, onnxruntime_zipped_drops
from tests.support.ecosystems import deflated, dist_info, drop, finished_wheel, install, python, unpack
from tests.support.files import read_zip, write_tree, write_zip, zip_bytes
from tests.support.jars import CLASS, manifest, natives
from tests.support.tools import run

NIGHTLY = ("--version", "1.2.0", "--nightly", *TIME, "-o", "nightly")
DEV = "1.2.0.dev202612250800"
ALPHA = "1.2.0-alpha0.202612250800"
pytestmark = pytest.mark.usefixtures("repository")


def publish(*files):
    """Publish the nightly folder, or else these loose files, and return the release's name."""
    pkg("release", *([*files, *NIGHTLY[:-2]] if files else ["--from", "nightly"]), "--prerelease", "--to", "dir:site")
    return "dir:site@newest"


def pom(name, version, dependencies=()):
    def coordinates(name, version):
        return f"<groupId>com.example</groupId><artifactId>{name}</artifactId><version>{version}</version>"

    listed = "".join(f"<dependency>{coordinates(*each)}</dependency>" for each in dependencies)
    return f"<project>{coordinates(name, version)}<dependencies>{listed}</dependencies></project>"


def write_java_drop(name, version, dependencies=(), *, with_pom=True):
    own, folder = pom(name, version, dependencies), f"META-INF/maven/com.example/{name}"
    files = {"ai/onnxruntime/Ort.class": CLASS, **natives("linux-x64"), **natives("win-x64")}
    files |= manifest(Implementation_Version=version, Bundle_Version="1.2.0")
    files |= {"META-INF/maven/com.example/shaded/pom.xml": pom("shaded", version)}
    if with_pom:
        files |= {f"{folder}/pom.xml": own, f"{folder}/pom.properties": f"version={version}\n"}
    beside = {
        f"{name}-{version}.jar": zip_bytes(files),
        f"{name}-{version}-sources.jar": zip_bytes(manifest() | {"A.java": "class A {}"}),
        f"{name}-{version}-javadoc.jar": zip_bytes(manifest() | {"index.html": "Docs"}),
        "testing.jar": zip_bytes(manifest() | {"data.txt": name}),
        "ai/onnxruntime/native/win-x64/onnxruntime.pdb": "symbols",
    }
    return write_tree(name, beside)


@pytest.mark.parametrize("with_pom", [True, False])
@pytest.mark.parametrize(("own", "options"), [("1.23.2", ()), ("1.2.0-SNAPSHOT", ()), ("1.23.2", ("--restamp",))])
def test_a_jar_and_its_companions_equal_those_that_restamping_makes(own, options, with_pom):
    java = ("merge-jars", write_java_drop("engine", own, [("other", own)], with_pom=with_pom), "--classifiers")
    pkg(*java, *options, *NIGHTLY)
    pkg(*java, "--restamp", "--version", "1.3.0", "-o", "direct")
    direct = described("direct")
    assert {each["kind"] for each in direct.values()} >= {"jar", "sources", "javadoc", "symbols", "testing"}
    promote("nightly", version="1.3.0")
    assert described("dist") == direct
    promote(publish(), "--clean", version="1.3.0")
    assert described("dist") == {name: each for name, each in direct.items() if each["published"]}


def test_a_pom_follows_its_siblings_but_no_other_project():
    pkg("merge-jars", write_java_drop("core", "1.2.0"), *NIGHTLY)
    pkg("merge-jars", write_java_drop("gpu", "1.2.0", [("core", "[1.2.0]"), ("other", "1.2.0")]), *NIGHTLY)
    promote("nightly", version="1.3.0")
    expected = pom("gpu", "1.3.0", [("core", "[1.3.0]"), ("other", "1.2.0")]).encode()
    assert Path("dist/gpu-1.3.0.pom").read_bytes() == expected
    inside = read_zip("dist/gpu-1.3.0.jar")
    assert inside["META-INF/maven/com.example/gpu/pom.xml"] == expected
    assert inside["META-INF/maven/com.example/shaded/pom.xml"] == pom("shaded", "1.2.0").encode()
    assert described("dist")["testing-gpu-1.3.0.jar"]["belongs_to"] == "gpu-1.3.0.jar"


def test_a_jar_that_has_its_final_version_already_is_copied():
    pkg("merge-jars", write_java_drop("engine", "1.2.0"), *NIGHTLY)
    promote("nightly", version="v1.2.0")
    assert described("dist") == described("nightly")


def test_every_manifest_attribute_with_a_snapshots_version_changes():
    write_zip("engine-1.2.0-SNAPSHOT.jar", natives("linux-x64") | manifest(Specification_Version="1.2.0-SNAPSHOT"))
    pkg("merge-jars", "engine-1.2.0-SNAPSHOT.jar", *NIGHTLY)
    promote("nightly", version="1.2.0")
    assert b"Specification-Version: 1.2.0\r\n" in read_zip("dist/engine-1.2.0.jar")[MANIFEST]


def test_a_library_that_its_layout_names_after_the_version_is_renamed():
    java = ("merge-jars", drop("linux-x64"), "--layout", "zstd-jni", "--name", "engine", "--allow", "missing-library")
    pkg(*java, *NIGHTLY)
    pkg(*java, "--version", "1.2.0", "-o", "direct")
    promote(publish(), version="1.2.0")
    assert described("dist") == described("direct")
    assert "linux/amd64/libengine-1.2.0.so" in read_zip("dist/engine-1.2.0.jar")


def test_a_wheels_version_data_folder_and_pins_change():
    requirements = [f"engine-core=={DEV}", f"engine[gpu]>={DEV}; extra == 'all'", "other==1.2.0", f"stranger=={DEV}"]
    files = {
        "engine/__init__.py": "from ._version import *\nfrom ._version import __version__",
        "engine/_version.py": f"__version__ = version = '{DEV}'\nversion_tuple = (1, 2, 0, 'dev202612250800')\n",
        "engine/about.txt": f"Built as {DEV}",
        "engine-0.1.data/scripts/run-engine": "#!python\n",
    }
    metadata = "".join(f"Requires-Dist: {each}\n" for each in requirements)
    finished_wheel("py3-none-any", files, metadata=metadata).rename("engine-0.1-7-py3-none-any.whl")
    pkg("wheel", "engine-0.1-7-py3-none-any.whl", *NIGHTLY)
    pkg("wheel", drop(), "--name", "engine-core", *NIGHTLY)

    findings = promote("nightly", version="1.3.0rc1").json["findings"]
    wheel = "dist/engine-1.3.0rc1-7-py3-none-any.whl"
    assert [line for line in dist_info(wheel, "METADATA").splitlines() if "Requires" in line] == [
        "Requires-Dist: engine-core==1.3.0rc1",
        "Requires-Dist: engine[gpu]>=1.3.0rc1; extra == 'all'",
        "Requires-Dist: other==1.2.0",
        f"Requires-Dist: stranger=={DEV}",
    ]
    [warning] = findings
    assert all(word in warning["path"] + warning["message"] for word in ("METADATA", "about.txt", DEV))
    assert "engine-1.3.0rc1.data/scripts/run-engine" in read_zip(wheel)
    unpack(wheel)
    install(wheel)
    assert python("import engine; print(engine.__version__, engine.version_tuple)") == "1.3.0rc1 (1, 3, 0, 'rc1')"


def test_a_local_version_keeps_its_variant_and_loses_its_commit():
    for local in ("cpu", "cu126.g1a2b3c4"):
        folder = f"engine-{DEV}+{local}.dist-info"
        metadata = f"Metadata-Version: 2.1\nName: engine\nVersion: {DEV}+{local}\n"
        files = {f"{folder}/METADATA": metadata, f"{folder}/WHEEL": "Wheel-Version: 1.0\nTag: py3-none-any\n"}
        write_zip(f"loose/engine-{DEV}+{local}-py3-none-any.whl", files)
    promote(publish("loose/*"), version="1.2.0")
    assert list(described("dist")) == [f"engine-1.2.0+{each}-py3-none-any.whl" for each in ("cpu", "cu126")]


def test_another_tools_nuget_packages_keep_all_but_their_versions():
    def nuspec(name, version, core):
        needs = f'<dependency version="[{core}, 2.0.0)" id="core" /><dependency id="Other" version="1.2.0-rc1" />'
        fields = f"<id>{name}</id><version>{version}</version><authors>A</authors><description>D</description>"
        return f"<package><metadata>{fields}<!-- Kept. --><dependencies>{needs}</dependencies></metadata></package>"

    for name in ("Core", "Engine"):
        write_zip(f"loose/{name}.1.2.0-rc1.nupkg", {f"{name}.nuspec": nuspec(name, "1.2.0-rc1", "1.2.0-rc1")})
    promote(publish("loose/*"), version="1.2")
    assert read_zip("dist/Engine.1.2.0.nupkg") == {"Engine.nuspec": nuspec("Engine", "1.2.0", "1.2.0").encode()}


def test_a_props_file_of_the_users_own_gets_the_final_version():
    props = "<Project><PropertyGroup><EngineVersion>{}</EngineVersion></PropertyGroup></Project>"
    Path("own.props").write_text(props.format("1.2.0-alpha.0.20261225.800"))
    pkg("nuget", drop("linux-x64"), "--name", "Engine", "--add", "own.props=build/Engine.props", *NIGHTLY)
    promote("nightly", version="1.2.0")
    assert read_zip("dist/Engine.1.2.0.nupkg")["build/Engine.props"] == props.format("1.2.0").encode()


def test_an_archives_default_name_loses_its_time_and_an_inputs_own_version_stays():
    write_tree("zlib-1.2.0", {"lib/libz.so": library("z", "linux-x64"), "VERSION": "1.2.0\n"})
    pkg("archive", "zlib-1.2.0", "--format", "tar.zst", "--level", "15", *NIGHTLY)
    promote("nightly", version="v1.3.0")
    promoted, nightly = "dist/zlib-1.2.0-v1.3.0-linux-x64.tar.zst", next(Path("nightly").glob("*.zst"))
    assert Path(promoted).read_bytes() == nightly.read_bytes()


@pytest.mark.parametrize(
    ("suffix", "stamp"), [("zip", NIGHTLY[:3]), ("tar.gz", ("--version", "1.2.0-rc1")), ("tar.gz", ())]
)
def test_an_archives_top_folder_version_file_links_and_symbols_follow(suffix, stamp):
    folder = drop("linux-x64", {"lib/libonnxruntime.so": library("onnxruntime", "linux-x64", flags=("-fno-strip",))})
    (folder / "lib/libalias.so").symlink_to("libengine.so")
    (folder / "empty").mkdir()
    archive = ("archive", folder, "--name", "engine", "--layout", "onnxruntime", "--format", suffix, "--strip")
    pkg(*archive, *stamp, *TIME, "-o", "nightly")
    pkg(*archive, "--version", "1.2.0", "-o", "direct")
    for source in ("nightly", publish()):
        assert promote(source, "--clean", version="1.2.0").json["findings"] == []
        assert described("dist") == described("direct")
    assert members(Path(f"dist/engine-linux-x64-1.2.0.{suffix}"))["engine-linux-x64-1.2.0/VERSION_NUMBER"] == b"1.2.0\n"


def test_the_nightlys_repairs_stay_on_record_at_their_final_paths(key):
    folder = drop("linux-x64", flags=("-rpath", "/home/builder/lib"))
    archive = ("archive", folder, "--repair", "--file", "engine-{version}", "--root", "engine-{version}")
    pkg(*archive, *NIGHTLY)
    pkg("sign", "--from", "nightly", env=key.env)
    pkg(*archive, "--version", "1.2.0", "-o", "direct")
    [expected] = record("direct")["artifacts"]
    assert expected["repairs"]
    for source in ("nightly", publish()):
        promote(source, "--clean", version="1.2.0")
        assert record("dist")["artifacts"][0]["repairs"] == expected["repairs"]


def test_loose_files_are_renamed_and_their_checksums_are_left_behind():
    names = ["tool-1.2.0-261225-0800.bin", f"setup-{ALPHA}.exe", "NOTES.txt", "zlib-1.2.0.txt", "NOTES.txt.sha256"]
    write_tree("loose", dict.fromkeys(names, "content"))
    assert "zlib-1.2.0.txt keeps its name" in promote(publish("loose/*"), version="v1.3.0").stderr
    assert list(described("dist")) == ["NOTES.txt", "setup-1.3.0.exe", "tool-v1.3.0.bin", "zlib-1.2.0.txt"]


def test_a_tarball_that_pkg_cannot_write_is_copied_with_a_warning():
    write_tree(f"sdk-{ALPHA}", {"README": "Read me"})
    run("tar", "cJf", f"sdk-{ALPHA}.tar.xz", f"sdk-{ALPHA}")
    [warning] = promote(publish(f"sdk-{ALPHA}.tar.xz"), version="1.2.0").json["findings"]
    assert warning["path"] == f"sdk-{ALPHA}/README"
    assert Path("dist/sdk-1.2.0.tar.xz").read_bytes() == Path(f"sdk-{ALPHA}.tar.xz").read_bytes()


def test_another_tools_npm_package_keeps_all_but_its_version():
    promote(publish(shutil.copy(real.npm("bufferutil@4.0.8"), "addon.tgz")), version="4.1.0")
    before, after = members(Path("addon.tgz")), members(Path("dist/bufferutil-4.1.0.tgz"))
    metadata = "package/package.json"
    assert json.loads(after.pop(metadata)) == json.loads(before.pop(metadata)) | {"version": "4.1.0"}
    assert after == before


def test_an_uncompressed_zip_stays_uncompressed():
    pkg("wheel", drop("linux-x64"), "--level", "0", *NIGHTLY)
    [wheel] = promote("nightly").json["artifacts"]
    assert deflated(wheel["path"], "engine/lib/libengine.so") == library("engine", "linux-x64").read_bytes()


@pytest.mark.slow
def test_promoting_onnx_runtime_compresses_no_library_again():
    libraries = [real.onnxruntime_libraries(platform) for platform in real.ONNXRUNTIME_WHEEL_TAGS]
    fast = ("--level", "1", "--sbom", *NIGHTLY)
    pkg("merge-jars", onnxruntime_zipped_drops(), "--restamp", *fast)
    pkg("wheel", *map(real.onnxruntime_wheel, real.ONNXRUNTIME_WHEEL_TAGS), *fast)
    pkg("nuget", *libraries, "--name", "Example.OnnxRuntime", *fast)
    pkg("archive", *libraries, "--merge", "--name", "onnxruntime", "--root", "{name}-{version}", *fast)

    result = promote(publish(), version="1.23.2", limits={"RLIMIT_DATA": 400 * 2**20})
    compared = Counter()
    for artifact in record("dist")["artifacts"]:
        source = artifact["promoted_from"]
        for path in source["binaries"]:
            old_path = path.replace("onnxruntime-1.23.2/", f"onnxruntime-{ALPHA}/")
            assert deflated(f"dist/{artifact['name']}", path) == deflated(f"nightly/{source['name']}", old_path)
            compared[artifact["kind"]] += 1
    checked = pkg("check", "dist", "--json").json["packages"]
    assert compared.total() == result.json["binaries"]
    assert compared.total() - compared["symbols"] == sum(each["binaries"] for each in checked) == 39
    assert traces("dist") == []
    run(sys.executable, "-m", "twine", "check", *Path("dist").glob("*.whl"))
