"""INPUT arguments: an optional `PLATFORM=`, then a path or a glob."""

import glob
import logging
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from packager.core.errors import PkgError
from packager.core.platforms import Platform, spelled

log = logging.getLogger(__name__)


@dataclass(frozen=True, order=True, slots=True)
class Input:
    path: Path
    stated: tuple[Platform, ...] = ()


def resolve_inputs(arguments: Iterable[str]) -> list[Input]:
    """The inputs in an order of their own, each once. Everything that is missing is reported together."""
    split = [split_platform(argument) for argument in arguments]
    matched = _matches([pattern for _, pattern in split])
    found = {Input(path, stated) for stated, pattern in split for path in matched[pattern]}
    # Two spellings of one path are one input.
    return sorted({(each.path.resolve(), each.stated): each for each in sorted(found)}.values())


def split_platform(argument: str) -> tuple[tuple[Platform, ...], str]:
    """Take `PLATFORM=` off the front, unless the whole is a path."""
    platform, equals, rest = argument.partition("=")
    if equals and rest and "/" not in platform and not _matching(argument):
        return spelled(platform) or (Platform.parse(platform),), rest
    return (), argument


def expand(*patterns: str) -> list[Path]:
    """The paths that globs match, each once; an error if one matches nothing."""
    return sorted({path for paths in _matches(patterns).values() for path in paths})


def _matches(patterns: Iterable[str]) -> dict[str, list[Path]]:
    matched = {pattern: _matching(pattern) for pattern in patterns}
    for pattern in matched:
        for folder in _unreadable_folders(pattern):
            log.warning("the folder %s cannot be read, so `%s` matches nothing in it", folder, pattern)
    if missing := [f"`{pattern}`" for pattern, paths in matched.items() if not paths]:
        raise PkgError(f"nothing matches {', '.join(missing)}", hint=f"paths are relative to {Path.cwd()}")
    return matched


def _unreadable_folders(pattern: str) -> list[str]:
    """`glob` passes over them in silence, and one may hold a platform's drop."""
    above = [str(each) for each in PurePosixPath(pattern.replace("\\", "/")).parents if re.search("[*?]", str(each))]
    folders = {folder for each in above for folder in glob.glob(f"{each}/", recursive=True)}  # noqa: PTH207
    return sorted(folder for folder in folders if not os.access(folder, os.R_OK | os.X_OK))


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
