"""What a wheel's platform tag promises, and the tag that its binaries earn."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from packager.binaries.facts import Binary, version_key
from packager.core.errors import PkgError
from packager.core.platforms import Platform, spelled
from packager.ecosystems.python.metadata.names import Tags
from packager.linking import manylinux
from packager.linking.loader import PlacedBinary
from packager.linking.package_view import PackageView
from packager.model.policy import Version
from packager.model.tree import Entry, Tree

_WINDOWS = {"x64": "win_amd64", "arm64": "win_arm64", "x86": "win32"}
_LINUX_MACHINES = {"x64": "x86_64", "x86": "i686", "arm64": "aarch64", "arm": "armv7l"}
_MACOS_MACHINES = {("x64",): "x86_64", ("arm64",): "arm64", ("arm64", "x64"): "universal2"}
_OLD_MANYLINUX = {"manylinux1": "manylinux_2_5", "manylinux2010": "manylinux_2_12", "manylinux2014": "manylinux_2_17"}
_VERSIONED = re.compile(r"(manylinux|musllinux|macosx|android)_(\d{1,3})(?:_(\d{1,3}))?_(\w+)")
_FIRST_ARM_MACOS = (11, 0)
_GLIBC_LOADER = re.compile(r"ld-linux.*\.so\.\d+|ld(?:64)?\.so\.\d+")

SKIPPED_MACOS = range(16, 26)
"""Major versions that never existed: macOS 26 followed 15."""


@dataclass(frozen=True, slots=True)
class Promise:
    """Where one platform tag says that a wheel works. No platforms: `any`, or a tag that `pkg` does not know."""

    platforms: tuple[Platform, ...]
    glibc: Version | None = None
    macos: Version | None = None


def promise_of(tag: str) -> Promise:
    policy, _, machine = tag.lower().partition("_")
    if not (match := _VERSIONED.fullmatch(f"{_OLD_MANYLINUX.get(policy, policy)}_{machine}")):
        return Promise(spelled(tag))
    system, version = match[1], (int(match[2]), int(match[3] or 0))
    # `intel`, `universal` and `fat64` are the old sets of architectures, of which only x86-64 is left.
    machine = "x86_64" if re.fullmatch(r"intel|universal|fat\d+", match[4]) else match[4]
    platforms = spelled(f"{system.replace('manylinux', 'linux')}-{machine}")
    return Promise(platforms, version if system == "manylinux" else None, version if system == "macosx" else None)


def tags_in(wheel_name: str) -> list[str]:
    """The platform tags in a wheel's file name."""
    parts = wheel_name[: -len(".whl")].split("-")
    return parts[-1].lower().split(".") if len(parts) >= 5 else []


def compute_platform_tag(entries: Iterable[Entry], platforms: Sequence[Platform] = ()) -> str:
    """The widest platform tag that these files keep the promise of; `any` if none of them is a binary.

    `platforms` is the wheel's platform (both, for universal2); by default, what all the binaries have in common.
    A Linux build that no known manylinux covers earns only `linux_*`.
    """
    view = _wheel(entries)
    if not (platforms := sorted(platforms or _common_platforms(view))):
        return "any"
    system, arch = platforms[0].os, platforms[0].arch
    binaries = [placed for placed in view.binaries if any(map(placed.binary.runs_on, platforms))]
    machine = _LINUX_MACHINES.get(arch, arch)
    if {each.os for each in platforms} == {"osx"} and (tag := _macos_tag(binaries, platforms)):
        return tag
    if len(platforms) == 1 and system == "linux":
        needed = system_versions(view)
        glibc = manylinux.oldest_glibc({version for placed in binaries for version in needed[placed]}, arch)
        return f"manylinux_{glibc[0]}_{glibc[1]}_{machine}" if glibc else f"linux_{machine}"
    if len(platforms) == 1 and system == "linux-musl":
        return f"musllinux_1_2_{machine}"  # musl has no symbol versions, so nothing proves an older one.
    if len(platforms) == 1 and system == "win" and arch in _WINDOWS:
        return _WINDOWS[arch]
    hint = "wheels are made for Linux, macOS and Windows; leave the others out with --exclude"
    raise PkgError(f"no wheel tag stands for {' and '.join(map(str, platforms))}", hint=hint)


def tag_is_true(tag: str, entries: Iterable[Entry]) -> bool:
    """Whether the binaries keep all that a platform tag, or several with dots between them, promises."""
    view = _wheel(entries)
    needed = system_versions(view)

    def is_kept(promise: Promise) -> bool:
        common = _common_platforms(view, promise.platforms)
        binaries = [placed for placed in view.binaries if any(map(placed.binary.runs_on, promise.platforms))]
        too_new = (
            (promise.glibc and manylinux.beyond(needed[placed], promise.glibc, placed.binary.platform.arch))
            or (promise.macos and needs_newer_macos(placed.binary, promise.macos))
            for placed in binaries
        )
        return bool(common) and set(common) == set(promise.platforms) and not any(too_new)

    return not view.binaries or all(is_kept(promise_of(each)) for each in tag.split("."))


def system_versions(view: PackageView) -> dict[PlacedBinary, set[str]]:
    """The symbol versions that each binary needs from the system, and not from the package.

    A process has glibc loaded before it loads any library. So a copy of glibc in the package lowers no floor, unless
    the package starts its own programs with its own loader.
    """
    own_glibc = _runs_on_own_glibc(view)
    shipped = {placed.binary.soname for placed in view.binaries}
    versions: dict[PlacedBinary, set[str]] = defaultdict(set)
    for each in view.imports:
        name = each.need.name
        already_loaded = not own_glibc and (name == "libc.so.6" or _GLIBC_LOADER.fullmatch(name))
        if each.outcome == "system" or (each.outcome == "found" and already_loaded):
            # The parts of one glibc call each other through its private interface.
            internal = {"GLIBC_PRIVATE"} if own_glibc and name in shipped else set()
            versions[each.importer].update(set(each.need.versions) - internal)
    return versions


def needs_newer_macos(binary: Binary, oldest: Version) -> bool:
    oldest = max(oldest, _FIRST_ARM_MACOS) if binary.platform.arch == "arm64" else oldest
    return binary.platform.os == "osx" and _macos(binary) > (*oldest, 0, 0)[:3]


def _runs_on_own_glibc(view: PackageView) -> bool:
    """Whether the package has a program, and a dynamic loader to start it with."""
    binaries = [placed.binary for placed in view.binaries]
    has_loader = any(_GLIBC_LOADER.fullmatch(binary.soname or "") for binary in binaries)
    return has_loader and any(binary.role == "executable" for binary in binaries)


def _wheel(entries: Iterable[Entry]) -> PackageView:
    return PackageView(Tree(name="", kind="wheel", entries=tuple(entries)))


def _common_platforms(view: PackageView, among: Sequence[Platform] | None = None) -> list[Platform]:
    """The platforms that every binary runs on, or failing that every extension module, or every library."""
    files = [entry for entry in view.code if entry.blob.native]
    seen = sorted({placed.binary.platform for placed in view.binaries})
    libraries = [entry for entry in files if entry.blob.native[0].role == "library"]
    extensions = [entry for entry in files if is_extension_module(entry.path)]
    for deciding in filter(None, (files, extensions, libraries)):
        common = [p for p in seen if all(any(b.runs_on(p) for b in entry.blob.native) for entry in deciding)]
        if common and among is not None:
            return [p for p in among if all(any(b.runs_on(p) for b in entry.blob.native) for entry in deciding)]
        if common:
            return common
    if files and among is None:
        details = [f"{entry.path}: {', '.join(map(str, entry.blob.platforms))}" for entry in files[:20]]
        raise PkgError("one wheel cannot hold these platforms", details=details, hint="give each its own input")
    return []


def is_extension_module(path: str) -> bool:
    return re.search(r"\.(?:(?:cpython|pypy|graalpy)[^./]*|abi3)\.so$|\.pyd$", path, re.IGNORECASE) is not None


def _macos(binary: Binary) -> Version:
    return (*version_key(binary.macos or "0"), 0, 0)[:3]


def _macos_tag(binaries: Sequence[PlacedBinary], platforms: Sequence[Platform]) -> str | None:
    if not (machine := _MACOS_MACHINES.get(tuple(platform.arch for platform in platforms))):
        return None
    first = _FIRST_ARM_MACOS if machine == "arm64" else (10, 9)
    floors = [_macos(placed.binary) for placed in binaries if needs_newer_macos(placed.binary, first)]
    major, minor, patch = max(floors, default=(*first, 0))
    # From macOS 11 on installers match only a minor of 0, so 13.3 has to become 14.0.
    if major == 10 and minor + bool(patch) < 16:
        return f"macosx_10_{minor + bool(patch)}_{machine}"
    major += bool(minor or patch)
    return f"macosx_{SKIPPED_MACOS.stop if major in SKIPPED_MACOS else major}_0_{machine}"


def platforms_of_tags(tags: Tags) -> tuple[Platform, ...]:
    return tuple(sorted({each for tag in tags.platform_tags for each in promise_of(tag).platforms}))
