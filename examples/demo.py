"""Package the real ONNX Runtime libraries of five platforms, and release them to a folder.

Usage: python demo.py [FOLDER]
"""

import shlex
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

VERSION = "1.23.2"
WHEEL_TAGS = {
    "linux-x64": "manylinux_2_28_x86_64",
    "linux-arm64": "manylinux_2_28_aarch64",
    "osx-x64": "macosx_13_0_x86_64",
    "osx-arm64": "macosx_13_0_arm64",
    "win-x64": "win_amd64",
}
COMMANDS = [
    "pkg inspect drops/*",
    f"pkg merge-jars drops/* --layout jna --name onnxruntime --version {VERSION} --nightly",
    "pkg archive drops/* --name onnxruntime",
    "pkg wheel drops/* --name onnxruntime-native",
    "pkg nuget drops/* --name OnnxRuntime.Native",
    "pkg npm drops/* --name onnxruntime-native",
    "pkg release --prerelease --to dir:site",
]


def download(drop: Path, tag: str) -> None:
    """The C library and its shared provider, out of one platform's wheel."""
    print(f"downloading ONNX Runtime {VERSION} for {drop.name}", flush=True)
    with tempfile.TemporaryDirectory(dir=drop.parent.parent) as scratch:
        selection = ["--no-deps", "--only-binary=:all:", f"--platform={tag}", "--python-version=3.11"]
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, *selection, "--dest", scratch, f"onnxruntime=={VERSION}"], check=True)
        with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
            names = [name for name in wheel.namelist() if "/libonnxruntime" in name or name.endswith(".dll")]
            wheel.extractall(scratch, names)
        Path(scratch, "onnxruntime", "capi").rename(drop)


def main(folder: Path) -> None:
    (folder / "drops").mkdir(parents=True, exist_ok=True)
    for platform, tag in WHEEL_TAGS.items():
        if not (folder / "drops" / platform).exists():
            download(folder / "drops" / platform, tag)
    for made in ("dist", "site"):
        shutil.rmtree(folder / made, ignore_errors=True)
    for command in COMMANDS:
        print(f"\n$ {command}", flush=True)
        if status := subprocess.call([sys.executable, "-m", "packager", *shlex.split(command)[1:]], cwd=folder):
            sys.exit(status)
    print(f"\nOpen {folder / 'site' / 'index.html'} to browse the release.")


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else ".cache/demo"))
