"""Helpers for naming outputs: the template variables, and the common prefix of several inputs' names."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile

from packager.core.file_names import library_name
from packager.core.platforms import Platform
from packager.core.regex import Regex
from packager.core.templates import Variables
from packager.model.plan_inputs import PlanInputs

NAME_VARIABLES = ("name", "variant", "platform", "os", "arch", "describe", "time", "tag", "version", "commit")

_PLATFORM_SUFFIX = Regex(
    r"(?:^|[-_ ])(?:natives|linux|musl|osx|mac(?:osx?)?|darwin|win(?:dows|32)?)(?:[-_ ].*)?$", re.IGNORECASE
)


def name_variables(name: str, variant: str | None, platforms: Sequence[Platform], inputs: PlanInputs) -> Variables:
    stamp = inputs.stamp
    only = platforms[0] if len(platforms) == 1 else None
    return {
        "name": name,
        "variant": variant or "",
        "platform": str(only or ""),
        "os": only.os if only else "",
        "arch": only.arch if only else "",
        "describe": lambda: stamp().describe,
        "time": lambda: stamp().short_time,
        "tag": lambda: stamp().unprefixed_tag,
        "version": inputs.version,
        "commit": lambda: stamp().commit or "",
    }


def common_start(names: Iterable[str]) -> str:
    """The leading words that all names share, without any platform: `x-1.0` for `x-1.0-linux-x64`, `x-1.0-win-x64`."""
    if len(different := set(names)) == 1:
        return different.pop()
    columns = zip(*(re.split(r"(?=[-_ ])", name) for name in different), strict=False)
    words = [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]
    return before_system("".join(words))


def before_system(name: str) -> str:
    """`x-1.0` for `x-1.0-linux-x64` and `x-1.0-natives-windows`."""
    return _PLATFORM_SUFFIX.sub("", name)


def with_plain_suffix(path: str) -> str:
    """Lower-case a library's suffix: `x.dll` for `x.DLL`.

    Loaders ask for the lower-case suffix, and lookups in a JAR or on Linux are case-sensitive.
    """
    named = library_name(path)
    return re.sub(rf"(?i)\.{named.suffix}(?=(?:\.\d\w*)*$)", f".{named.suffix}", path) if named else path
