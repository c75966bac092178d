"""Node.js's names for platforms: the values of `process.platform` and `process.arch`."""

from packager.core.platforms import Platform

_SYSTEMS = {
    "aix": ("aix",),
    "android": ("android",),
    "darwin": ("osx",),
    "freebsd": ("freebsd",),
    "linux": ("linux", "linux-musl"),
    "netbsd": ("netbsd",),
    "openbsd": ("openbsd",),
    "sunos": ("solaris",),
    "win32": ("win",),
}
_ARCHITECTURES = {
    "arm": ("arm",),
    "arm64": ("arm64",),
    "ia32": ("x86",),
    "loong64": ("loongarch64",),
    "mips": ("mips",),
    "mipsel": ("mips",),
    "mips64el": ("mips64",),
    "ppc": ("ppc",),
    "ppc64": ("ppc64le", "ppc64"),
    "riscv64": ("riscv64",),
    "s390": ("s390",),
    "s390x": ("s390x",),
    "x64": ("x64",),
}
NODE_SYSTEMS, NODE_CPUS = tuple(_SYSTEMS), tuple(_ARCHITECTURES)
LIBCS = {"linux": "glibc", "linux-musl": "musl"}
"""The value of `libc` for each system that has one."""


def platforms_of(os: str, cpu: str, libc: str | None = None) -> tuple[Platform, ...]:
    """The platforms that Node.js calls by these names. Empty if `pkg` does not know a name.

    There can be several: `linux` stands for both C libraries, and `ppc64` for both byte orders.
    """
    systems = [system for system in _SYSTEMS.get(os, ()) if libc is None or LIBCS.get(system, libc) == libc]
    return tuple(Platform(system, arch) for system in systems for arch in _ARCHITECTURES.get(cpu, ()))


def node_names(platform: Platform) -> tuple[str, str] | None:
    """The `os` and `cpu` of a platform. None if Node.js does not run on it."""
    systems = [os for os, own in _SYSTEMS.items() if platform.os in own]
    cpus = [cpu for cpu, own in _ARCHITECTURES.items() if platform.arch in own]
    return (systems[0], cpus[-1]) if systems and cpus else None


def node_key(platform: Platform) -> str:
    """What the loader and the names of packages call a platform: `win32-x64`, `linux-x64-gnu` or `linux-x64-musl`."""
    libc = {"linux": "-gnu", "linux-musl": "-musl"}.get(platform.os, "")
    return "-".join(node_names(platform) or ()) + libc
