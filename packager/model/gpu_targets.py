"""GPU architectures as people declare them, and which code runs on which GPU."""

import re
from dataclasses import dataclass
from typing import Literal

from packager.core.errors import UsageError
from packager.core.text import split_list

_TARGET = re.compile(
    r"(?:(?P<real>sm_?)|(?P<virtual>compute_?))?(?P<major>[1-9]\d?)\.?(?P<minor>\d[af]?)(?P<form>-real|-virtual|\+ptx)?"
)


@dataclass(frozen=True, slots=True)
class GpuTarget:
    arch: str
    form: Literal["real", "virtual", "both"]
    """Machine code, PTX, or both, as in CMake."""

    def __str__(self) -> str:
        return self.arch if self.form == "both" else f"{self.arch}-{self.form}"


def parse_gpu_targets(text: str) -> tuple[GpuTarget, ...]:
    """Read `75-real;86`, and also `7.5 8.6+PTX` and `sm_75,compute_86`."""
    return tuple(dict.fromkeys(map(_target, split_list(text))))


def machine_code_serves(code: str, gpu: str) -> bool:
    """Machine code runs on its own major version from its own minor on; `90a` runs on 9.0 alone."""
    if _suffix(gpu) == "a" or _suffix(code) == "a":
        return _number(code) == _number(gpu) and _suffix(gpu) in ("", _suffix(code))
    return _number(code) // 10 == _number(gpu) // 10 and _number(code) <= _number(gpu)


def ptx_serves(code: str, gpu: str) -> bool:
    """PTX is compiled for any later GPU, unless a suffix ties it to one GPU or family."""
    return machine_code_serves(code, gpu) if _suffix(code) or _suffix(gpu) else _number(code) <= _number(gpu)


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
