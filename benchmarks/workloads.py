"""Each piece of work as shell scripts: `pkg`'s first, then the peer that it is held against, then the others."""

from collections.abc import Callable
from pathlib import Path
from shlex import quote

from benchmarks import inputs
from tests.support import real

Scripts = dict[str, str]
_NAMED = "--version 1.0 -o out"
_FLOOR = f"python {quote(str(Path(__file__).with_name('floor.py')))}"
_EVERYTHING = """
inputs = "in/*"
name = "onnxruntime"
output = [{kind = "archive"}, {kind = "jar", layout = "jna"}, {kind = "wheel"}, {kind = "nuget"}]
"""
_GORELEASER = """
version: 2
project_name: x
dist: out
builds: [{skip: true}]
archives: [{meta: true, formats: [zip], name_template: x, files: ["in/**"]}]
"""


def _on(source: Path, scripts: Scripts) -> Scripts:
    """`in` is the input."""
    return {name: f"ln -s {quote(str(source))} in\n{script}" for name, script in scripts.items()}


def merge() -> Scripts:
    jar_uf = """for drop in in/*/*.zip; do unzip -q "$drop" -d x; done
        mv x/win-x64/*.jar out/; rmdir x/win-x64
        for drop in x/*; do jar uf out/*.jar -C "$drop" ai; done"""
    scripts = {"pkg": "pkg merge-jars in -o out", "unzip, `jar uf`": jar_uf}
    return _on(inputs.zipped_drops(), scripts | {"floor": f"{_FLOOR} inflate in/*/*.zip"})


def merge_classes() -> Scripts:
    return _on(inputs.many_classes(), {"pkg": "pkg merge-jars in --base in/onnxruntime-1.23.2.jar -o out"})


def _zip(source: Path, *, peers: bool = True) -> Scripts:
    scripts = {"pkg": f"pkg archive in {_NAMED}"}
    if peers:
        scripts |= {
            "`zip -6`": "zip -6 -qr out/x.zip in/",
            "7-Zip `-mx=1`": 'cd in; 7z a -tzip -mx=1 "$OLDPWD/out/x.zip" .',
            "GoReleaser": f"echo '{_GORELEASER}' > .goreleaser.yaml; goreleaser release --snapshot --clean",
            "floor": f"{_FLOOR} deflate in",
        }
    return _on(source, scripts)


def wheel() -> Scripts:
    pack = f"cp -rs {quote(str(inputs.cuda_wheel_tree()))} tree; wheel pack tree -d out"
    return _on(inputs.cuda_provider(), {"pkg": f"pkg wheel in --name cuda {_NAMED}", "`wheel pack`": pack})


def restamp() -> Scripts:
    file = quote(str(inputs.gpu_wheel()))
    return {
        "pkg": f"pkg wheel {file} {_NAMED}",
        "`wheel unpack`, `wheel pack`": f"wheel unpack {file} -d x; wheel pack x/* -d out",
        "floor": f"{_FLOOR} inflate {file}",
    }


def repair() -> Scripts:
    file = quote(str(inputs.gpu_wheel()))
    left_out = " ".join(f"--exclude '{glob}'" for glob in ("libcublas*", "libcuda*", "libcudnn*", "libnv*"))
    auditwheel = f"LD_LIBRARY_PATH=$PWD/in auditwheel repair {file} {left_out} -w out"
    scripts = {"pkg": f"pkg wheel {file} --repair --bundle-from in {_NAMED}", "`auditwheel repair`": auditwheel}
    return _on(inputs.outside_library(), scripts)


def check() -> Scripts:
    file = quote(str(inputs.gpu_wheel()))
    return {"pkg": f"pkg check {file}", "`unzip -t`": f"unzip -tq {file}"}


def tarball(suffix: str, program: str, codec: str) -> Scripts:
    scripts = {
        "pkg": f"pkg archive in --format tar.{suffix} {_NAMED}",
        f"`tar`, `{program}`": f"tar c in/. | {program} > out/x.{suffix}",
        "floor": f"{_FLOOR} {codec} in",
    }
    return _on(inputs.libraries(), scripts)


def everything() -> Scripts:
    build = f"echo '{_EVERYTHING}' > pkg.toml; pkg build {_NAMED}"
    return _on(inputs.libraries(), {"pkg": build, "pkg, the zips alone": f"pkg archive 'in/*' {_NAMED}"})


def start_up(command: str) -> Scripts:
    checkout = quote(str(real.CACHE.parent))
    return {"pkg": f"cd {checkout}; {command}", "empty Python": f"cd {checkout}; python -c pass"}


WORKLOADS: dict[str, Callable[[], Scripts]] = {
    "merge five zipped drops": merge,
    "zip five libraries": lambda: _zip(inputs.libraries()),
    "zip the CUDA provider": lambda: _zip(inputs.cuda_provider()),
    "zip it at ten times the size": lambda: _zip(inputs.tenfold_cuda_provider(), peers=False),
    "wheel from the CUDA provider": wheel,
    "restamp the GPU wheel": restamp,
    "repair the GPU wheel": repair,
    "check the GPU wheel": check,
    "tar.gz of five libraries": lambda: tarball("gz", "pigz", "deflate"),
    "tar.zst of five libraries": lambda: tarball("zst", "zstd -T0", "zstd"),
    "JAR, zips, wheels and nupkg": everything,
    "zip 20,000 headers": lambda: _zip(inputs.headers(inputs.HEADERS)),
    "zip 200,000 headers": lambda: _zip(inputs.headers(inputs.MANY_FILES), peers=False),
    "merge 200,000 classes": merge_classes,
    "`pkg --help`": lambda: start_up("pkg --help"),
    "`pkg version`": lambda: start_up("pkg version"),
}
