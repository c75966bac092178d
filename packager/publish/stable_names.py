"""The second name of a file in a rolling release, which stays the same from build to build."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import permutations

from packager.core.errors import PkgError
from packager.core.stamp import Stamp, without_stamp

_TIME = r"[0-9]{6}-[0-9]{4}"
_TIME_IN_VERSION = re.compile(r"(?:[0-9]{12}|[0-9]{8}\.[0-9]{1,4})$")
_VERSION = re.compile(r"[0-9]+(?:\.[0-9]+)+|[0-9a-f]{40}")
_WHEEL = re.compile(r"\.whl(?:\.|$)", re.IGNORECASE)


def stable_name(name: str, stamp: Stamp, tag: str) -> str:
    """The name with the rolling `tag` in place of the build's version and time. Unchanged if it has neither.

    The name of a wheel, or of a file that belongs to one, is unchanged too: pip needs the version in it.
    """
    return name if _WHEEL.search(name) else _pattern(stamp).sub(lambda _: stable_word(stamp, tag), name)


def stable_word(stamp: Stamp, tag: str) -> str:
    return tag.removeprefix(stamp.tag_prefix).replace("/", "-")


def has_time_of(name: str, stamp: Stamp) -> bool:
    """Whether the name has the time of this build, in any of its spellings."""
    time = stamp.time
    spellings = stamp.short_time, f"{time:%Y%m%d%H%M}", f"{time:%Y%m%d}.{time.hour * 100 + time.minute}"
    return any(re.search(rf"(?<![0-9]){re.escape(each)}(?![0-9])", name) for each in spellings)


def guess_copies(digests: Mapping[str, str]) -> set[str]:
    """The stable names among a release's files, where its stamp and tag are not known."""
    twins: dict[str, list[str]] = defaultdict(list)
    for name, sha256 in digests.items():
        twins[sha256].append(name)
    pairs = (pair for names in twins.values() for pair in permutations(names, 2))
    return {name for name, original in pairs if _has_word_for_version(name, original)}


def _has_word_for_version(name: str, original: str) -> bool:
    """False if the version is only left out, as in `libx.so` beside `libx.so.1.2`."""
    is_shortened = any(
        original.startswith(name[:cut]) and original.endswith(name[cut:]) for cut in range(len(name) + 1)
    )
    return not is_shortened and _specificity(name) < _specificity(original)


def _specificity(name: str) -> tuple[bool, int]:
    return without_stamp(name) != name, len(_VERSION.findall(name))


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
