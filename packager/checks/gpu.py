"""`cuda-arch-missing` and `cuda-version`: is this the GPU build that was declared?"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from packager.binaries.facts import Cuda
from packager.checks.expectations import Expectations, Version
from packager.checks.gpu_targets import GpuTarget, machine_code_serves, ptx_serves
from packager.checks.known_libraries import find_runtime
from packager.checks.loader import Module
from packager.checks.paddle_record import build_records
from packager.checks.phrases import dotted, listed
from packager.checks.subject import Subject
from packager.core.finding import Finding, Severity
from packager.core.platforms import Platform

_NVIDIAS = re.compile("CUDA|cuDNN|NVIDIA|TensorRT")


def missing_architectures(subject: Subject) -> Iterator[Finding]:
    return unserved_gpus(subject, subject.expect.gpu_targets(), "--cuda-archs")


def wrong_cuda_versions(subject: Subject) -> Iterator[Finding]:
    declared = {"CUDA": subject.expect.cuda_version(), "cuDNN": subject.expect.cudnn_version()}
    for product, version in declared.items():
        if version:
            yield from other_versions(subject, product, version, f"--{product.lower()}")
        else:
            yield from _two_versions_at_once(subject, product)


def no_gpu_code(subjects: Sequence[Subject], expect: Expectations) -> Iterator[Finding]:
    """A CPU build in place of the GPU one. Beside others that is only a warning: not every platform needs a GPU."""
    targets = expect.gpu_targets()
    if not subjects or not (targets or expect.cuda_version() or expect.cudnn_version()):
        return
    packages = {module.binary.platform: subject.name for subject in subjects for module in subject.modules}
    with_code = {module.binary.platform for subject in subjects for module, _ in gpu_modules(subject)}
    served = with_code if targets else {platform for subject in subjects for platform in cuda_platforms(subject)}
    lacking = {str(each): name for each, name in packages.items() if each not in served and each.os in ("linux", "win")}
    if not served and not lacking:
        lacking = {"any platform": subjects[0].name}
    for platform, package in lacking.items():
        if targets:
            message = (
                f"has no GPU code for {platform}, though --cuda-archs names {listed(targets)}; is it the CPU build?"
            )
            yield Finding("cuda-arch-missing", "warning" if served else "error", package, message, package)
        else:  # It may still open CUDA by name.
            message = f"has neither GPU code nor an import of CUDA for {platform}; is it the CPU build?"
            yield Finding("cuda-version", "warning", package, message, package)


def gpu_modules(subject: Subject) -> list[tuple[Module, Cuda]]:
    """The binaries with GPU code, less NVIDIA's own."""
    return [(each, each.binary.cuda) for each in subject.modules if each.binary.cuda and not find_runtime(each.path)]


def cuda_platforms(subject: Subject) -> set[Platform]:
    """Those with GPU code or with an import of NVIDIA's libraries."""
    runtimes = ((each.importer, find_runtime(each.need.name)) for each in subject.imports)
    importers = [importer for importer, runtime in runtimes if runtime and _NVIDIAS.search(runtime.name)]
    return {module.binary.platform for module in (*importers, *(each for each in subject.modules if each.binary.cuda))}


def unserved_gpus(subject: Subject, targets: Sequence[GpuTarget], source: str) -> Iterator[Finding]:
    """A platform's largest GPU library must serve them all. Smaller ones are often kernels for some GPUs only."""
    modules = sorted(gpu_modules(subject), key=lambda pair: -pair[0].entry.blob.size) if targets else []
    largest: dict[Platform, int] = {}
    for module, cuda in modules:
        is_main = largest.setdefault(module.binary.platform, module.entry.blob.size) == module.entry.blob.size
        gaps: dict[tuple[Severity, str], list[str]] = defaultdict(list)
        for target in targets:
            if gap := _gap(cuda, target):
                gaps[gap].append(target.arch)
        for (severity, lack), archs in gaps.items():
            message = (
                f"{lack.format(listed(archs))}, though {source} promises it; it has {_held(cuda)}; "
                f"add {';'.join(archs)} to CMAKE_CUDA_ARCHITECTURES"
            )
            yield Finding(
                "cuda-arch-missing", severity if is_main and not cuda.unknown else "warning", module.path, message
            )


def other_versions(subject: Subject, product: str, version: Version, source: str) -> Iterator[Finding]:
    """Imports tell only the major version, and Paddle's `version.txt` the minor too."""
    promise = f"{source} says {product} {dotted(version)}"
    others: dict[tuple[str, int], list[str]] = defaultdict(list)
    for importer, name, major in _imported_versions(subject, product):
        if major != version[0]:
            others[importer.path, major].append(name)
    for (path, major), names in others.items():
        message = (
            f"imports {listed(names)} of {product} {major}, but {promise}, and it will not load with that; "
            "see which toolkit the build found"
        )
        yield Finding.error("cuda-version", path, message)
    for record in build_records(subject):
        built = record.version_of(product)
        if built and built[: len(version)] != version[: len(built)]:
            message = (
                f"records a build with {product} {dotted(built)}, but {promise}; is this another variant's output?"
            )
            yield Finding.error("cuda-version", record.path, message)
        elif product == "CUDA" and record.switch("WITH_GPU") is False:
            yield Finding.error(
                "cuda-version", record.path, f"has WITH_GPU: OFF, but {promise}; is this the CPU build?"
            )


def _gap(cuda: Cuda, target: GpuTarget) -> tuple[Severity, str] | None:
    has_machine_code = any(machine_code_serves(code, target.arch) for code in cuda.sass)
    has_ptx = any(ptx_serves(code, target.arch) for code in cuda.ptx)
    if not has_machine_code and not has_ptx:
        return "error", "has no code that runs on GPU architecture {}"
    if not has_machine_code and target.form != "virtual":
        slow = "has no machine code for {}, so those GPUs compile PTX at the first start"
        return "error" if target.form == "real" else "warning", slow
    if not has_ptx and (target.form == "virtual" or (target.form == "both" and not cuda.ptx)):
        return "error" if target.form == "virtual" else "warning", "has no PTX for {}, which later GPUs need"
    return None


def _held(cuda: Cuda) -> str:
    def named(kind: str, archs: Iterable[str]) -> str:
        return f"{kind} for {', '.join(archs)}" if archs else f"no {kind}"

    unread = ", and code that pkg cannot read" if cuda.unknown else ""
    return f"{named('machine code', cuda.sass)} and {named('PTX', cuda.ptx)}{unread}"


def _imported_versions(subject: Subject, product: str) -> Iterator[tuple[Module, str, int]]:
    for each in subject.imports:
        runtime = find_runtime(each.need.name)
        if runtime and (major := re.fullmatch(rf"{product} (\d{{1,9}})", runtime.name)):
            yield each.importer, each.need.name, int(major[1])


def _two_versions_at_once(subject: Subject, product: str) -> Iterator[Finding]:
    names: dict[Module, dict[int, str]] = defaultdict(dict)
    for importer, name, major in _imported_versions(subject, product):
        names[importer].setdefault(major, name)
    for importer, by_major in names.items():
        if len(by_major) > 1:
            message = (
                f"imports {listed(by_major.values())}, so users need {product} {listed(sorted(by_major))} at once; "
                "see which toolkits the build found"
            )
            yield Finding.warning("cuda-version", importer.path, message)
