"""The second name of a file in a rolling release, which stays the same from build to build."""

from packager.core.stamp import Stamp


def stable_name(name: str, stamp: Stamp, tag: str) -> str:
    """The name with the rolling `tag` in place of the build's version and time. Unchanged if it has neither."""
    word = tag.removeprefix(stamp.tag_prefix)
    for spelling in (f"{stamp.describe}-{stamp.short_time}", stamp.describe):
        name = name.replace(spelling, word)
    return name
