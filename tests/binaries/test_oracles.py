"""The facts of published binaries, held to what other programs say about them."""

import json
import re
import zipfile
from pathlib import Path

import pytest

from packager.binaries.facts import version_key
from tests.binaries import oracles
from tests.support import real
from tests.support.binaries import JNA, SQLITE, binaries_in, slices
from tests.support.cli import pkg
from tests.support.tools import run

CUOBJDUMP = ("nvidia-cuda-cuobjdump==13.4.92", "manylinux2014_x86_64")
PACKAGES = {
    "jna-has-32-bit-big-endian-bsd-and-solaris": lambda: real.maven(JNA),
    "sqlite-has-musl-and-android": lambda: real.maven(SQLITE),
    "jansi-has-mingw-and-32-bit-mach-o": lambda: real.maven("org.fusesource.jansi:jansi:2.4.1"),
    "glfw-exports-what-was-stripped": lambda: real.maven("org.lwjgl:lwjgl-glfw:3.3.6:jar:natives-macos-arm64"),
    "javafx-has-delay-imports": lambda: real.maven("org.openjfx:javafx-graphics:21.0.5:jar:win"),
    "pillow-was-patched-by-auditwheel": lambda: real.wheel("pillow==11.1.0", "manylinux_2_28_aarch64"),
    "onnxruntime-universal": lambda: real.wheel("onnxruntime==1.22.0", "macosx_13_0_universal2"),
    **{f"onnxruntime-{each}": lambda each=each: real.onnxruntime_wheel(each) for each in real.ONNXRUNTIME_WHEEL_TAGS},
}


def disagreements(path, binary):
    if binary.format == "elf":
        said = oracles.readelf(path)
    else:
        said = oracles.llvm_readobj(path) if binary.format == "pe" else oracles.llvm_objdump(path, binary.platform.arch)
    pairs = [(name, getattr(binary, name), value) for name, value in said.items()]
    if binary.format == "pe" and binary.platform.arch in ("x86", "x64"):
        said = oracles.objdump(path)
        pairs.append(("imports", [need.name for need in binary.needs if need.binding == "plain"], said.pop("imports")))
        pairs += [(name, getattr(binary, name), value) for name, value in said.items()]
    return [(name, found, expected) for name, found, expected in pairs if found != expected]


@pytest.mark.parametrize("package", PACKAGES.values(), ids=PACKAGES)
def test_facts_agree_with_readelf_objdump_and_llvm(package):
    compared = {}
    for name, content in binaries_in(package()):
        (path := Path("binary")).write_bytes(content)
        for binary in (each for each in slices(content) if each.format != "xcoff"):
            compared[name, str(binary.platform)] = disagreements(path, binary)
    assert compared
    assert {key: found for key, found in compared.items() if found} == {}


@pytest.mark.parametrize("platform", ["linux-x64", "linux-arm64"])
def test_symbol_versions_and_floors_agree_with_auditwheel(platform):
    wheel = real.onnxruntime_wheel(platform)
    audit = json.loads(run("auditwheel", "show", "--json", wheel).stdout)
    binaries = pkg("inspect", wheel, "--json").json["binaries"]

    needed = {version for binary in binaries for version in binary["needed_versions"]}
    assert needed == {version for versions in audit["versioned_symbols"].values() for version in versions}
    glibc = max((binary["glibc"] for binary in binaries), key=version_key)
    assert audit["sym_tag"].startswith(f"manylinux_{glibc.replace('.', '_')}_")


def unpacked(package, ending):
    with zipfile.ZipFile(package) as archive:
        return Path(archive.extract(next(name for name in archive.namelist() if name.endswith(ending)))).resolve()


@pytest.mark.parametrize(
    ("tag", "ending"), [("manylinux_2_28_x86_64", "_cuda.so"), ("win_amd64", "_cuda.dll")], ids=["elf", "pe"]
)
def test_gpu_architectures_agree_with_cuobjdump(tag, ending):
    (cuobjdump := unpacked(real.wheel(*CUOBJDUMP), "bin/cuobjdump")).chmod(0o755)
    provider = unpacked(real.wheel("onnxruntime-gpu==1.32.0", tag), ending)
    (binary,) = pkg("inspect", provider, "--json").json["binaries"]
    if ending.endswith(".dll"):
        run("objcopy", "--output-target=binary", "--only-section=.nv_fatb", provider, provider := "code.fatbin")
    listed = run(cuobjdump, "--list-elf", "--list-ptx", "--all-fatbin", provider).stdout

    assert set(binary["cuda"]["sass"]) == set(re.findall(r"\.sm_(\w+)\.cubin", listed)) >= {"75", "120a"}
    assert set(binary["cuda"]["ptx"]) == set(re.findall(r"\.sm_(\w+)\.ptx", listed))
    assert not binary["cuda"]["unknown"]
