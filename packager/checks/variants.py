"""Check a package against what its variant's name declares, such as `cu126_cudnn95_sm86`."""

import re
from collections.abc import Iterator
from typing import Self

import msgspec

from packager.binaries.facts import Version
from packager.checks.build_options import build_options
from packager.checks.gpu import cuda_platforms, gpu_binaries, other_versions, unserved_gpus
from packager.core.finding import Finding
from packager.core.regex import Regex
from packager.core.rule_ids import RuleId
from packager.core.text import listed
from packager.linking.package_view import PackageView
from packager.model.gpu_targets import GpuTarget, machine_code_serves

_WORD = "(?<![a-z0-9]){}(?![a-z0-9])"
# In `cuda12-1.23.2` and `cu12_9.1.0` the package's own version follows, so `-` and `_` never start a minor version.
_CUDA = Regex(_WORD.format(r"cu(?:da)?(1\d|[89](?=\d))(?:\.?(\d))?(?:\.\d+)?"))
_CUDNN = Regex(_WORD.format(r"cudnn([7-9])(?:\.?(\d{1,2}))?(?:\.\d+)*"))
_GPUS = Regex(_WORD.format(r"sm_?([1-9]\d{1,2}[af]?(?:_[3-9]\d[af]?|_1[0-2]\d[af]?)*)"))


class VariantName(msgspec.Struct, frozen=True):
    cuda: Version | None
    cudnn: Version | None
    gpus: tuple[str, ...]
    words: tuple[str, ...]

    @classmethod
    def read(cls, name: str) -> Self:
        name = name.lower()
        cuda, cudnn = (_single_version(pattern.findall(name)) for pattern in (_CUDA, _CUDNN))
        gpus = tuple(arch for archs in _GPUS.findall(name) for arch in archs.split("_"))
        return cls(cuda, cudnn, gpus, tuple(re.findall("[a-z0-9]+", name)))


def variant_mismatches(view: PackageView) -> Iterator[Finding]:
    """Check the binaries against `--variant` or, without it, the package's name, which users rely on just as much."""
    yield from build_mismatches(view)
    if not view.binaries:
        return
    name, source = _declared_variant(view)
    yield from unserved_gpus(
        view, [GpuTarget(arch, "real") for arch in name.gpus], source, name.cuda or view.policy.cuda
    )
    yield from _built_for_other_gpus(view, name, source)
    if view.variant and name.gpus and not gpu_binaries(view):
        message = f"has no GPU code, though {source} names {listed(name.gpus)}; is it the CPU build?"
        yield Finding.warning(RuleId.CUDA_ARCH_MISSING, view.tree.name, message)
    elif view.variant and name.cuda and not cuda_platforms(view):
        message = f"has neither GPU code nor an import of CUDA, though {source} names it; is it the CPU build?"
        yield Finding.warning(RuleId.CUDA_VERSION, view.tree.name, message)


def build_mismatches(view: PackageView) -> Iterator[Finding]:
    """Compare the name with what the import tables and the file of build options record."""
    name, source = _declared_variant(view)
    for product, version in (("CUDA", name.cuda), ("cuDNN", name.cudnn)):
        if version:
            yield from other_versions(view, product, version, source)
    yield from _compare_with_switches(view, name, source)


def _declared_variant(view: PackageView) -> tuple[VariantName, str]:
    source = f"the variant {view.variant}" if view.variant else "the package's name"
    return VariantName.read(view.variant or view.tree.stem), source


def _single_version(found: list[tuple[str, str]]) -> Version | None:
    """The one version in a name. None if it has none or several, as a package for CUDA 11 and 12 may."""
    return tuple(int(number) for number in found[0] if number) if len(set(found)) == 1 else None


def _built_for_other_gpus(view: PackageView, name: VariantName, source: str) -> Iterator[Finding]:
    """Warn if the GPU code is only compatible with the named architecture, and was not built for it.

    Code for 8.6 runs on 8.9, but under the name `sm89` it is most likely another job's output.
    """
    by_arch = {code: placed for placed, cuda in gpu_binaries(view) for code in cuda.sass}
    for gpu in set(name.gpus) - {code.rstrip("af") for code in by_arch} - by_arch.keys():
        if serving := [code for code in by_arch if machine_code_serves(code, gpu)]:
            message = f"runs on {gpu} as {source} says, but was built for {listed(serving)}; is this another variant?"
            yield Finding.warning(RuleId.CUDA_ARCH_MISSING, by_arch[serving[0]].path, message)


def _compare_with_switches(view: PackageView, name: VariantName, source: str) -> Iterator[Finding]:
    for recorded in build_options(view):
        for word in name.words:
            for implied, wrong_value in ((recorded.info.turns_on, False), (recorded.info.turns_off, True)):
                if recorded.switch(*(options := implied.get(word, ()))) is wrong_value:
                    message = (
                        f"has {options[0]}: {'ON' if wrong_value else 'OFF'}, but {source} says {word}; "
                        "is this another variant's output?"
                    )
                    yield Finding.error(RuleId.VERSION_MISMATCH, recorded.path, message)
