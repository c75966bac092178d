"""Compare the versions that release tags name, to decide which release is the latest.

Each function looks at the tags of one `prefix`. A tag of another prefix, or of none, names no version for it.
"""

import re
from collections.abc import Iterable

from packager.core.stamp import bare_version, tag_rank
from packager.core.tag_prefix import without_prefix

Rank = tuple[tuple[int, ...], str, int]


def exact_rank(tag: str, prefix: str = "") -> Rank | None:
    """A sort key that is equal for all spellings of one version, such as `v1.2` and `1.2.0`. None for other tags."""
    if (rank := tag_rank(without_prefix(tag, prefix))) is None:
        return None
    numbers, stage, serial = rank
    while numbers and numbers[-1] == 0:
        numbers.pop()
    return tuple(numbers), stage, serial


def version_rank(tag: str, prefix: str = "") -> Rank | None:
    """Like `exact_rank`, but a version with an unordered suffix, such as `v1.4.2-hotfix`, ranks as `1.4.2`."""
    numbers = re.match(r"[0-9]+(\.[0-9]+)+", bare_version(without_prefix(tag, prefix)) or "")
    return exact_rank(tag, prefix) or (exact_rank(numbers[0]) if numbers else None)


def highest_rank(tags: Iterable[str], prefix: str = "") -> Rank | None:
    return max(filter(None, (version_rank(tag, prefix) for tag in tags)), default=None)


def is_outranked(tag: str, highest: Rank | None, prefix: str = "") -> bool:
    """Whether `tag` names a version below `highest`."""
    rank = version_rank(tag, prefix)
    return bool(rank and highest and rank < highest)
