"""INPUT arguments: an optional `PLATFORM=`, then a path or a glob."""

import glob
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from packager.core.errors import PkgError
from packager.core.platforms import Platform, spelled


@dataclass(frozen=True, order=True, slots=True)
class Input:
    path: Path
    stated: tuple[Platform, ...] = ()


def resolve_inputs(arguments: Iterable[str]) -> list[Input]:
    """The inputs in an order of their own, each once. Everything that is missing is reported together."""
    found: set[Input] = set()
    missing = []
    for argument in arguments:
        stated, pattern = split_platform(argument)
        paths = _matching(pattern)
        found.update(Input(path, stated) for path in paths)
        if not paths:
            missing.append(pattern)
    if missing:
        raise _nothing_matches(missing)
    # Two spellings of one path are one input.
    return sorted({(each.path.resolve(), each.stated): each for each in sorted(found)}.values())


def split_platform(argument: str) -> tuple[tuple[Platform, ...], str]:
    """Take `PLATFORM=` off the front, unless the whole is a path."""
    platform, equals, rest = argument.partition("=")
    if equals and rest and "/" not in platform and not _matching(argument):
        return spelled(platform) or (Platform.parse(platform),), rest
    return (), argument


def expand(pattern: str) -> list[Path]:
    """The paths that a glob matches; an error if there are none."""
    if paths := _matching(pattern):
        return paths
    raise _nothing_matches([pattern])


def _matching(pattern: str) -> list[Path]:
    # Workflows are shared between systems, so a backslash separates folders everywhere.
    portable = pattern.replace("\\", "/")
    for literal in filter(None, (pattern, portable)):
        if Path(literal).exists():
            return [Path(literal)]
    # Brackets are tried as text first: `build [x64]/*.zip` is commoner than a character class.
    for candidate in (portable.replace("[", "[[]"), portable):
        if names := glob.glob(candidate, recursive=True):  # noqa: PTH207 - Path.glob takes no absolute pattern.
            paths = set(map(Path, names))
            return sorted(path for path in paths if paths.isdisjoint(path.parents))
    return []


def _nothing_matches(patterns: list[str]) -> PkgError:
    message = f"nothing matches {', '.join(f'`{pattern}`' for pattern in patterns)}"
    return PkgError(message, hint=f"paths are relative to {Path.cwd()}")
