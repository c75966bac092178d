"""`floor-too-high`: does each binary run on the oldest system that was promised?"""

from collections.abc import Iterator
from typing import Literal

from packager.binaries.facts import Binary, version_key
from packager.core.finding import Finding
from packager.core.text import dotted, listed
from packager.ecosystems.python.platform_tag import (
    SKIPPED_MACOS,
    needs_newer_macos,
    promise_of,
    system_versions,
    tags_in,
)
from packager.linking import manylinux
from packager.linking.package_view import PackageView
from packager.model.policy import Version

_FIRST_MACOS_WITHOUT_MINOR_TAGS = 11


def linux_floors(view: PackageView) -> Iterator[Finding]:
    declared = view.policy.oldest_glibc()
    for placed, versions in system_versions(view).items():
        arch = placed.binary.platform.arch
        limits = [*_promised(view, placed.binary, "glibc"), *([(declared, "--glibc")] if declared else [])]
        if placed.binary.platform.os != "linux" or not limits:
            continue
        glibc, source = min(limits)
        if unknown := manylinux.unknown(versions):
            message = (
                f"needs {listed(unknown)}, which no known release of glibc or libstdc++ guarantees, so it may not load "
                f"with glibc {dotted(glibc)}, which {source} promises; "
                "build it on a system that old, and use only the C library's public functions"
            )
            yield Finding.error("floor-too-high", placed.path, message)
        elif too_new := manylinux.beyond(versions, glibc, arch):
            earned = manylinux.oldest_glibc(versions, arch)
            truth = f"promise glibc {dotted(earned)} (manylinux_{earned[0]}_{earned[1]})" if earned else "promise less"
            message = (
                f"needs {listed(too_new)}, so it will not load with glibc {dotted(glibc)}, which {source} promises; "
                f"build it on a system that old, or {truth}"
            )
            yield Finding.error("floor-too-high", placed.path, message)


def macos_floors(view: PackageView) -> Iterator[Finding]:
    declared = view.policy.oldest_macos()
    for placed in view.binaries:
        binary = placed.binary
        limits = [*([(declared, "--macos")] if declared else []), *sorted(_promised(view, binary, "macos"))[:1]]
        if broken := [(oldest, source) for oldest, source in limits if needs_newer_macos(binary, oldest)]:
            oldest, source = broken[0]
            major = version_key(binary.macos or "0")[0]
            message = (
                f"needs macOS {binary.macos} on {binary.platform.arch}, so it may not load on {dotted(oldest)}, "
                f"which {source} promises; build it with MACOSX_DEPLOYMENT_TARGET={dotted((*oldest, 0)[:2])}"
            )
            if source != "--macos" and major == oldest[0] >= _FIRST_MACOS_WITHOUT_MINOR_TAGS:
                yield Finding.warning("floor-too-high", placed.path, f"{message}, since no tag can say a minor version")
            else:
                yield Finding.error("floor-too-high", placed.path, message)
    yield from _rounded_past_macos_15(view)


def _rounded_past_macos_15(view: PackageView) -> Iterator[Finding]:
    """Warn of a minimum such as 15.5, which a compiler takes from the build machine, and which makes the tag 26."""
    if not (binaries := [placed for placed in view.binaries if placed.binary.macos]):
        return
    newest = max(binaries, key=lambda placed: version_key(placed.binary.macos or "0"))
    major, *rest = version_key(newest.binary.macos or "0")
    for oldest, source in sorted(_promised(view, newest.binary, "macos"))[:1]:
        if any(rest) and oldest[0] > major and oldest[0] >= SKIPPED_MACOS.stop:
            message = (
                f"needs macOS {newest.binary.macos}, and no tag can say a minor version, so with {source} installers "
                f"take the wheel only on macOS {oldest[0]} or later; build it with MACOSX_DEPLOYMENT_TARGET={major}.0"
            )
            yield Finding.warning("floor-too-high", newest.path, message)


def _promised(view: PackageView, binary: Binary, floor: Literal["glibc", "macos"]) -> Iterator[tuple[Version, str]]:
    for tag in tags_in(view.tree.name) if view.tree.kind == "wheel" else ():
        promise = promise_of(tag)
        if (oldest := promise.glibc if floor == "glibc" else promise.macos) and any(
            map(binary.runs_on, promise.platforms)
        ):
            yield oldest, f"the tag {tag}"
