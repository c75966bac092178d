"""GPU architectures as people declare them, and which code runs on which GPU."""

from typing import Literal

import msgspec

from packager.binaries.facts import Cuda, Version
from packager.core.errors import UsageError
from packager.core.regex import Regex
from packager.core.text import split_list

_TARGET = Regex(
    r"(?:(?P<real>sm_?)|(?P<virtual>compute_?))?(?P<major>[1-9]\d?)\.?(?P<minor>\d[af]?)(?P<form>-real|-virtual|\+ptx)?"
)
_JETSON = (53, 62, 72, 87, 101)
_FIRST_CUDA_WITH_ONE_ARM_BUILD = (13, 2)


class GpuTarget(msgspec.Struct, frozen=True):
    arch: str
    form: Literal["real", "virtual", "both"]
    """Machine code, PTX, or both, as in CMake."""

    def __str__(self) -> str:
        return self.arch if self.form == "both" else f"{self.arch}-{self.form}"


def parse_gpu_targets(text: str) -> tuple[GpuTarget, ...]:
    """Read `75-real;86`, and also `7.5 8.6+PTX` and `sm_75,compute_86`."""
    return tuple(dict.fromkeys(map(_target, split_list(text))))


def machine_code_serves(code: str, gpu: str, cuda: Version | None = None) -> bool:
    """Machine code runs on its own major version from its own minor on; `90a` runs on 9.0 alone.

    Jetson's code runs on no other GPU. Other code runs on a Jetson only if `cuda` is known to be 13.2 or later.
    """
    if _suffix(gpu) == "a" or _suffix(code) == "a":
        return _number(code) == _number(gpu) and _suffix(gpu) in ("", _suffix(code))
    if _number(code) in _JETSON or (_number(gpu) in _JETSON and (cuda or ()) < _FIRST_CUDA_WITH_ONE_ARM_BUILD):
        return _number(code) == _number(gpu)
    return _number(code) // 10 == _number(gpu) // 10 and _number(code) <= _number(gpu)


def ptx_serves(code: str, gpu: str) -> bool:
    """PTX is compiled for any later GPU, unless a suffix ties it to one GPU or family."""
    return machine_code_serves(code, gpu) if _suffix(code) or _suffix(gpu) else _number(code) <= _number(gpu)


def is_specific(arch: str) -> bool:
    """Whether an architecture is tied to one GPU or family, as `90a` and `100f` are."""
    return bool(_suffix(arch))


def sources_meant_for(cuda: Cuda, gpu: str) -> list[tuple[str, ...]]:
    """The targets of each source file, leaving out the files that lack code for this GPU on purpose.

    Those are the files only for GPUs such as `90a`. Having one shows that the library chooses its kernels by the GPU,
    so its files only for later GPUs than this one are then left out too.
    """
    archs = {source: [target.partition("_")[2] for target in source] for source in cuda.sources}
    general = [source for source, own in archs.items() if not all(map(is_specific, own))]
    if len(general) == len(archs):
        return general
    return [source for source in general if any(_number(arch) <= _number(gpu) for arch in archs[source])]


def _target(word: str) -> GpuTarget:
    if not (match := _TARGET.fullmatch(word.lower())):
        hint = "list them by number, like '75-real;86' or '90a;120-virtual'"
        raise UsageError(f"`{word}` in --cuda-archs is not a GPU architecture", hint=hint)
    arch = match["major"] + match["minor"]
    if match["real"] or match["form"] == "-real":
        return GpuTarget(arch, "real")
    return GpuTarget(arch, "virtual" if match["virtual"] or match["form"] == "-virtual" else "both")


def _number(arch: str) -> int:
    return int(arch.rstrip("af"))


def _suffix(arch: str) -> str:
    return arch.lstrip("0123456789")
