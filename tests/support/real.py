"""Published packages, fetched by version with the ordinary clients into the ignored cache."""

import contextlib
import os
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

from tests.support.tools import CACHE, run

ONNXRUNTIME_WHEEL_TAGS = {
    "linux-x64": "manylinux_2_28_x86_64",
    "linux-arm64": "manylinux_2_28_aarch64",
    "osx-x64": "macosx_13_0_x86_64",
    "osx-arm64": "macosx_13_0_arm64",
    "win-x64": "win_amd64",
}
JUNIT_CONSOLE = "org.junit.platform:junit-platform-console-standalone:1.14.2"
# Optimising takes a short-lived Java more time than it saves.
SHORT_MAVEN_RUN = {"MAVEN_OPTS": f"{os.environ.get('MAVEN_OPTS', '')} -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}


def cached(key, fill):
    """A folder that `fill` has filled, once. It appears by rename, so parallel tests may race for it."""
    folder = CACHE / "real" / key.replace(":", "_").replace("==", "-")
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        staging = Path(tempfile.mkdtemp(dir=folder.parent, prefix=".filling-"))
        try:
            fill(staging)
            with contextlib.suppress(OSError):
                staging.rename(folder)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
    return folder


def wheel(requirement, tag, python="3.11"):
    """A wheel from the package index: `wheel("onnxruntime==1.23.2", "win_amd64")`."""

    def download(folder):
        selection = ["--no-deps", "--only-binary=:all:", "--platform", tag, "--python-version", python]
        run(sys.executable, "-m", "pip", "download", "--quiet", *selection, "--dest", folder, requirement)

    return next(cached(f"{requirement}-{tag}", download).iterdir())


def maven(coordinates):
    """A file from Maven, by `group:artifact:version[:type[:classifier]]`."""

    def download(folder):
        goal = ["dependency:copy", f"-Dartifact={coordinates}", "-DoutputDirectory=."]
        run("mvn", "-q", "-B", *goal, cwd=folder, env=os.environ | SHORT_MAVEN_RUN)

    return next(cached(coordinates, download).iterdir())


def onnxruntime_wheel(platform):
    return wheel("onnxruntime==1.23.2", ONNXRUNTIME_WHEEL_TAGS[platform])


def onnxruntime_jar(version="1.23.2"):
    return maven(f"com.microsoft.onnxruntime:onnxruntime:{version}")


def onnxruntime_libraries(platform):
    """A folder with the C library of one platform (and its shared provider), named as in the wheel."""

    def unpack(folder):
        with zipfile.ZipFile(onnxruntime_wheel(platform)) as archive:
            for name in archive.namelist():
                file = name.removeprefix("onnxruntime/capi/")
                if file.startswith("libonnxruntime") or file.endswith(".dll"):
                    (folder / file).write_bytes(archive.read(name))

    return cached(f"onnxruntime-libraries-{platform}", unpack)
