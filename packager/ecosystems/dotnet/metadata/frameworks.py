"""Target frameworks, as folders, nuspecs and assemblies spell them, and which can use the assemblies of which."""

import re
from typing import NamedTuple

_NUMBERS = r"\d{1,5}(?:\.\d{1,5}){0,3}"
_SPELLING = re.compile(
    rf"\.?(?P<family>netstandard|netcoreapp|netframework|net)(?:,version=v)?(?P<version>{_NUMBERS})"
    rf"(?:,profile=\w*)?(?:-(?P<system>[a-z]+)(?P<system_version>{_NUMBERS})?)?",
    re.ASCII,
)
_CORE, _STANDARD, _FRAMEWORK = "netcoreapp", "netstandard", "netframework"
_NEWEST_STANDARD: dict[str, list[tuple[tuple[int, ...], tuple[int, ...]]]] = {
    _CORE: [((3, 0), (2, 1)), ((2, 0), (2, 0)), ((1, 0), (1, 6))],
    _FRAMEWORK: [((4, 6, 1), (2, 0)), ((4, 6), (1, 3)), ((4, 5, 1), (1, 2)), ((4, 5), (1, 1))],
}
"""For each family, the version from which it implements a version of .NET Standard."""


class Framework(NamedTuple):
    family: str
    version: tuple[int, ...]
    system: str = ""
    """The `windows` of `net8.0-windows7.0`."""
    system_version: str = ""

    def __str__(self) -> str:
        """The name of its folder in `lib/`."""
        if self.family == _FRAMEWORK:
            name = "net" + "".join(map(str, self.version))
        else:
            name = ("net" if self.is_modern else self.family) + ".".join(map(str, self.version))
        return f"{name}-{self.system}{self.system_version}" if self.system else name

    @property
    def is_modern(self) -> bool:
        """Whether it is .NET 5 or later."""
        return self.family == _CORE and self.version >= (5,)

    def can_use(self, other: "Framework") -> bool:
        """Whether a project for this framework can use an assembly for the other."""
        if other.system not in ("", self.system):
            return False
        if other.family == _STANDARD != self.family:
            return any(
                self.version >= since and other.version <= newest for since, newest in _NEWEST_STANDARD[self.family]
            )
        return other.family == self.family and other.version <= self.version

    @property
    def rank(self) -> tuple[bool, tuple[int, ...], bool]:
        """A sort key for frameworks that one project can use. NuGet takes the highest."""
        return self.family != _STANDARD, self.version, bool(self.system)


def parse_framework(text: str) -> Framework | None:
    """Read `net48`, `net8.0-windows`, `.NETStandard2.0` or `.NETCoreApp,Version=v8.0`. None for any other family."""
    if not (match := _SPELLING.fullmatch(text.strip().lower())):
        return None
    digits = match["version"]
    numbers = [*map(int, digits.split(".") if "." in digits else digits), 0]
    version = tuple(numbers[: 3 if any(numbers[2:3]) else 2])
    family = match["family"] if match["family"] != "net" else _CORE if version >= (5,) else _FRAMEWORK
    framework = Framework(family, version, match["system"] or "", match["system_version"] or "")
    # Before .NET 5, a name such as `net40-client` has a profile. More often it is just a folder, as `net48-debug` is.
    return framework if framework.is_modern or not framework.system else None
