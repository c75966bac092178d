"""The benchmark's inputs, made once from published packages in the ignored cache."""

import shutil
import zipfile
from collections.abc import Callable
from pathlib import Path

from packager.binaries.java_class import read_class
from tests.support import compiled, real
from tests.support.drops import NATIVE, write_zipped_drops
from tests.support.files import read_zip, zip_bytes

HEADERS = 20_000
MANY_FILES = 200_000
UPLOAD_SIZE = 3 * 2**29
_JARS = 4
_PACKAGE = "ai/onnxruntime"


def _cached(name: str, fill: Callable[[Path], object]) -> Path:
    return Path(real.cached(f"benchmark-{name}", fill))


def gpu_wheel() -> Path:
    return Path(real.wheel("onnxruntime-gpu==1.32.0", "manylinux_2_28_x86_64"))


def outside_library() -> Path:
    """A stand-in for cuRAND. Bundling it makes a tool edit the GPU wheel's CUDA provider, which imports it."""

    def fill(folder: Path) -> None:
        shutil.copy(compiled.library("curand", "linux-x64", soname="libcurand.so.10"), folder / "libcurand.so.10")

    return _cached("outside", fill)


def zipped_drops() -> Path:
    """ONNX Runtime 1.23.2's JAR without its symbols, as five zipped drops of which one holds the base."""

    def fill(folder: Path) -> None:
        drops: dict[str, dict[str, bytes]] = {}
        for path, content in read_zip(real.onnxruntime_jar()).items():
            if ".dSYM/" not in path:
                token = path.split("/")[3] if path.startswith(f"{NATIVE}/") else "win-x64"
                drops.setdefault(token, {})[path] = content
        drops["win-x64"] = {"onnxruntime-1.23.2.jar": zip_bytes(drops["win-x64"])}
        write_zipped_drops(folder, drops)

    return _cached("drops", fill)


def libraries() -> Path:
    """ONNX Runtime's C library, a folder for each of five platforms."""

    def fill(folder: Path) -> None:
        for platform in real.ONNXRUNTIME_WHEEL_TAGS:
            shutil.copytree(real.onnxruntime_libraries(platform), folder / platform)

    return _cached("libraries", fill)


def cuda_provider() -> Path:
    """The CUDA provider for Windows, with the small library that it imports."""

    def fill(folder: Path) -> None:
        with zipfile.ZipFile(real.wheel("onnxruntime-gpu==1.32.0", "win_amd64")) as wheel:
            for name in ("onnxruntime_providers_cuda.dll", "onnxruntime_providers_shared.dll"):
                (folder / name).write_bytes(wheel.read(f"onnxruntime/capi/{name}"))

    return _cached("cuda", fill)


def cuda_wheel_tree() -> Path:
    """The same two libraries, as `wheel pack` wants them."""

    def fill(folder: Path) -> None:
        shutil.copytree(cuda_provider(), folder / "cuda")
        (info := folder / "cuda-1.0.dist-info").mkdir()
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: cuda\nVersion: 1.0\n")
        (info / "WHEEL").write_text("Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-win_amd64\n")

    return _cached("cuda-wheel", fill)


def tenfold_cuda_provider() -> Path:
    """One file ten times the size: a DLL ignores what follows it."""

    def fill(folder: Path) -> None:
        for library in cuda_provider().iterdir():
            with (folder / library.name).open("wb") as file:
                file.writelines([library.read_bytes()] * (10 if "cuda" in library.name else 1))

    return _cached("cuda-tenfold", fill)


def headers(count: int) -> Path:
    """Paddle's headers over and over, each with a line of its own so that no two are alike."""

    def fill(folder: Path) -> None:
        with zipfile.ZipFile(real.wheel("paddlepaddle==3.0.0", "win_amd64")) as wheel:
            texts = [(name, wheel.read(name)) for name in wheel.namelist() if name.endswith(".h")]
        for number in range(count):
            name, text = texts[number % len(texts)]
            (path := folder / str(number // len(texts)) / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(b"// %d\n%b" % (number, text))

    return _cached(f"headers-{count}", fill)


def many_classes() -> Path:
    """ONNX Runtime's JAR, and four more that hold its classes over and over, each time in another Java package."""

    def fill(folder: Path) -> None:
        files = read_zip(real.onnxruntime_jar())
        classes = [
            (path, content)
            for path, content in files.items()
            if path.endswith(".class") and not read_class(content).native_methods
        ]
        for part in range(_JARS):
            with zipfile.ZipFile(folder / f"part{part}-1.23.2.jar", "w", zipfile.ZIP_DEFLATED) as jar:
                for number in range(part, MANY_FILES, _JARS):
                    path, content = classes[number % len(classes)]
                    package = f"ai/onnx{number // len(classes):07}"  # As long as the old one, so the class stays valid.
                    jar.writestr(path.replace(_PACKAGE, package), content.replace(_PACKAGE.encode(), package.encode()))
        shutil.copy(real.onnxruntime_jar(), folder / "onnxruntime-1.23.2.jar")

    return _cached("many-classes", fill)


def large_asset() -> Path:
    def fill(folder: Path) -> None:
        with (folder / "asset.bin").open("wb") as file:
            file.writelines([gpu_wheel().read_bytes()] * 7)
            file.truncate(UPLOAD_SIZE)

    return _cached("asset", fill) / "asset.bin"
