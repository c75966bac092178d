"""The five pipelines in `examples/`, on real binaries where those are published."""

import json
import os
import shutil
import zipfile
from pathlib import Path

from tests.support import paddle, real
from tests.support.cli import pkg
from tests.support.compiled import file_name, library
from tests.support.drops import NATIVE, split_onnxruntime, write_zipped_drops
from tests.support.ecosystems import finished_wheel
from tests.support.files import read_zip, write_tree, write_zip
from tests.support.junit import junit_files
from tests.support.tools import ROOT, run

EXAMPLES = ROOT / "examples"


def built(example, *options):
    made = pkg("build", "--config", EXAMPLES / example / "pkg.toml", "--time", "2026-12-25T08:00Z", "--json", *options)
    return [artifact["name"] for artifact in made.json["artifacts"]]


def turing_provider(platform):
    """No published build is for sm_75 alone, so this one has just the headers of such code."""
    runtime = (
        library("cudart64_110", platform)
        if platform == "win-x64"
        else library("cudart", platform, soname="libcudart.so.12")
    )
    call = "cudart64_110_value" if platform == "win-x64" else "cudart_value"
    source = f"int {call}(void);\nEXPORT int provider(void) {{ return {call}(); }}\n{paddle.gpu_source(sass=['75'])}"
    name = "onnxruntime_providers_cuda"
    return {file_name(name, platform): library(name, platform, imports=[runtime], source=source)}


def core_libraries(platform):
    return {path.name.replace("so.1.23.2", "so.1"): path for path in real.onnxruntime_libraries(platform).iterdir()}


def inside(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def test_windows_cuda_zip(github, repository):
    with zipfile.ZipFile(real.wheel("onnxruntime-gpu==1.32.0", "win_amd64")) as wheel:
        for name, folder in (
            ("onnxruntime", "bin"),
            ("onnxruntime_providers_shared", "bin"),
            ("onnxruntime_providers_cuda", "lib"),
        ):
            write_tree("onnxruntime-gpu", {f"{folder}/{name}.dll": wheel.read(f"onnxruntime/capi/{name}.dll")})
    script = (EXAMPLES / "windows-cuda-zip/release.sh").read_text()
    # The published build is for a newer CUDA, and has no code for the two oldest GPUs that the example promises.
    refused = run("sh", "-c", script, check=False)
    assert ("cuda-arch-missing" in refused.stderr, refused.returncode, github.requests) == (True, 1, [])

    run("sh", "-c", script.replace("50;61-real;", "").replace("--cuda 12 --cudnn 8", "--cuda 13 --cudnn 9"))
    [release] = github.repository.releases
    describe = repository.git("describe", "--tags")
    assert (release.name, release.prerelease, release.draft) == (f"Build {describe}", True, False)
    assert github.repository.tags == {release.tag_name: repository.head}
    assert sorted(release.digests) == ["SHA256SUMS", "onnxruntime-gpu-win64.zip"]
    assert "onnxruntime-gpu/bin/onnxruntime.dll" in zipfile.ZipFile("dist/onnxruntime-gpu-win64.zip").namelist()


def test_paddle_matrix():
    variants = ["cu126_cudnn95_sm86", "cu126_cudnn95_sm89"]
    for variant in variants:
        paddle.cpp_tree(f"build/{variant}/paddle_inference_install_dir", variant)
        paddle.c_tree(f"build/{variant}/paddle_inference_c_install_dir", variant)
    packages = [f"PaddleInference.runtime.win64.{each}.3.0.0-alpha.0.20261225.800.nupkg" for each in variants]
    assert built("paddle-matrix") == [*(f"{tree}_{each}.zip" for tree in ("cpp", "c") for each in variants), *packages]
    assert "paddle/lib/common.dll" in read_zip(f"dist/c_{variants[0]}.zip")
    assert "runtimes/win-x64/native/common.dll" in read_zip(f"dist/{packages[0]}")

    shutil.copytree(f"build/{variants[0]}", "build/cu126_cudnn95_sm61")
    one_job = ["--config", EXAMPLES / "paddle-matrix/pkg.toml", "--set", "matrix.variant=cu126_cudnn95_sm61"]
    assert pkg("build", *one_job, "--json", status=1).rules() == {"cuda-arch-missing"}


def test_reduced_wheels():
    Path("VERSION_NUMBER").write_bytes(b"1.24.0\r\n")
    files = inside("engine/capi", core_libraries("win-x64") | turing_provider("win-x64"))
    for variant in ("RelWithDebInfo", "MinSizeRel"):
        finished_wheel("cp311-cp311-win_amd64", files | {"engine/kind.py": f"# {variant}"}, f"build/{variant}/dist")
    wheels = [
        f"engine_{each}-1.24.0.dev202612250800-cp311-cp311-win_amd64.whl" for each in ("relwithdebinfo", "minsizerel")
    ]
    assert built("reduced-wheels") == [name for wheel in wheels for name in (wheel, f"{wheel}.cdx.json")]
    inventory = json.loads(Path(f"dist/{wheels[0]}.cdx.json").read_text())
    assert {"onnxruntime.dll", "cudart64_110.dll"} <= {component["name"] for component in inventory["components"]}


def test_linux_cuda():
    Path("VERSION_NUMBER").write_text("1.23.2\n")
    tested = {"libcustom_op_library.so": library("custom_op_library", "linux-x64")}
    libraries = core_libraries("linux-x64") | turing_provider("linux-x64")
    write_tree("build/install", inside("lib", libraries | tested))
    finished_wheel("cp312-cp312-linux_x86_64", inside("engine/capi", libraries), "build/dist")
    published = read_zip(real.onnxruntime_jar())
    jar = {path: each for path, each in published.items() if not path.startswith(NATIVE) or "/linux-x64/" in path}
    providers = {name: each for name, each in libraries.items() if "providers" in name}
    write_zip("build/java/onnxruntime-1.23.2.jar", jar | inside(f"{NATIVE}/linux-x64", providers), method=0)
    write_tree("build/java", tested)
    version = "1.23.2-alpha0.202612250800"
    assert built("linux-cuda") == [
        f"onnxruntime-linux-x64-{version}.tar.gz",
        "engine-1.23.2.dev202612250800-cp312-cp312-manylinux_2_27_x86_64.whl",
        *(f"onnxruntime-{version}.jar", f"onnxruntime-{version}.pom", "testing.jar"),
    ]
    assert "custom_op" not in run("tar", "tf", f"dist/onnxruntime-linux-x64-{version}.tar.gz").stdout


def test_nightly_jar(github):
    write_zipped_drops("drops", split_onnxruntime("1.4.0", junit_files(), largest=20_000_000))
    write_tree(
        ".", {"VERSION_NUMBER": "1.4.0\n", "junit-platform-console-standalone.jar": real.maven(real.JUNIT_CONSOLE)}
    )
    write_zip("protobuf-java-3.9.2.jar", {"README": "These JUnit tests need none of its classes."})
    assert "1 JUnit test passed" in run("sh", EXAMPLES / "nightly-jar/release.sh").stdout
    [release] = github.repository.releases
    assert release.tag_name.startswith("1.4.0-")
    assert set(release.digests) == set(os.listdir("dist")) - {"release.json", "testing.jar"}
    version = pkg("version", "--from", "dist", "--format", "maven").stdout.strip()
    assert version.startswith("1.4.0-alpha0.")
    assert {f"onnxruntime-{version}.jar", f"onnxruntime-{version}.jar.cdx.json"} <= release.digests.keys()
