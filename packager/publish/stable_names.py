"""The second name of a file in a rolling release, which stays the same from build to build."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from packager.core.errors import PkgError
from packager.core.stamp import Stamp

_TIME = r"[0-9]{6}-[0-9]{4}"
_TIME_IN_VERSION = re.compile(r"(?:[0-9]{12}|[0-9]{8}\.[0-9]{1,4})$")
_WHEEL = re.compile(r"\.whl(?:\.|$)", re.IGNORECASE)


def stable_name(name: str, stamp: Stamp, tag: str) -> str:
    """The name with the rolling `tag` in place of the build's version and time. Unchanged if it has neither.

    The name of a wheel, or of a file that belongs to one, is unchanged too: pip needs the version in it.
    """
    return name if _WHEEL.search(name) else _pattern(stamp).sub(lambda _: stable_word(stamp, tag), name)


def stable_word(stamp: Stamp, tag: str) -> str:
    return tag.removeprefix(stamp.tag_prefix).replace("/", "-")


@cache
def _pattern(stamp: Stamp) -> re.Pattern[str]:
    """Matches a run of the build's spellings that is not part of a longer word or number."""
    one = "|".join(_spellings(stamp))
    run = rf"(?:{one})(?:[-_.+](?:{one}|{_TIME}))*"
    return re.compile(rf"(?<![A-Za-z0-9]){run}(?![A-Za-z0-9]|\.[0-9]+\.)")


def _spellings(stamp: Stamp) -> Iterator[str]:
    """Patterns, each before any that matches only its start.

    A version may have any time, since loose files are named before `pkg release` takes its stamp.
    """
    if stamp.phase != "at":
        for ecosystem in ("maven", "nuget", "pep440"):
            with suppress(PkgError):  # Some versions have no spelling in an ecosystem.
                start = _TIME_IN_VERSION.sub("", getattr(stamp, ecosystem))
                yield f"v?{re.escape(start)}{_TIME_IN_VERSION.pattern.removesuffix('$')}"
    if stamp.commit:
        yield re.escape(stamp.commit)
    yield re.escape(stamp.short_time)
    # `describe` with and without its `v`, but not as the end of a longer version.
    bare = stamp.describe[max(stamp.describe.find(stamp.version), 0) :]
    yield rf"(?<![-_.v][0-9]\.)(?:{re.escape(stamp.describe)}|v?{re.escape(bare)})"
    if stamp.phase == "at":
        with suppress(PkgError):
            yield rf"(?<![-_.v][0-9]\.){re.escape(stamp.nuget)}"
