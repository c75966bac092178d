"""The ids of NuGet packages."""

import re

from packager.core.errors import UsageError
from packager.core.platforms import spelled

_ID = re.compile(r"\w+(?:[.-]\w+)*", re.ASCII)
_LONGEST_ID = 100


def checked_id(package: str) -> str:
    if not _ID.fullmatch(package) or len(package) > _LONGEST_ID:
        hint = f"use at most {_LONGEST_ID} ASCII letters, digits and _, with single . or - between them"
        raise UsageError(f"`{package}` cannot be a NuGet package's id", hint=hint)
    return package


def is_part(package: str, of: str) -> bool:
    """Whether an id is that which `--per-platform` gives one platform's part of another package."""
    start, _, platform = package.lower().rpartition(".")
    return start == of.lower() and platform in map(str, spelled(platform))
