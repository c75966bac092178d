"""Which published releases came before the one that is being made."""

from collections.abc import Sequence

from packager.publish.destination import Release
from packager.publish.release_store import ReleaseInfo
from packager.publish.versions import version_rank


def earlier_builds(release: Release, releases: Sequence[ReleaseInfo]) -> list[ReleaseInfo]:
    """The public builds of the same component that `pkg` stamped before this one, the most recent first."""
    own = release.stamp
    found = [
        (info.stamp.time, info)
        for info in _public_others(release, releases)
        if info.stamp and info.stamp.tag_prefix == own.tag_prefix and info.stamp.time < own.time
    ]
    return [info for _, info in sorted(found, key=lambda each: each[0], reverse=True)]


def lower_releases(release: Release, releases: Sequence[ReleaseInfo]) -> list[ReleaseInfo]:
    """The public full releases of the same component that have a lower version, the highest first."""
    prefix = release.stamp.tag_prefix
    own = version_rank(release.tag, prefix) or version_rank(release.stamp.describe)
    ranked = [
        (rank, info)
        for info in _public_others(release, releases)
        if not info.prerelease and (not info.stamp or info.stamp.tag_prefix == prefix)
        if (rank := version_rank(info.tag, prefix)) and own and rank < own
    ]
    return [info for _, info in sorted(ranked, key=lambda each: each[0], reverse=True)]


def build_name(info: ReleaseInfo) -> str:
    """What notes call an earlier release. A prerelease is never called by its version alone, which may not exist."""
    if not (info.prerelease and info.stamp):
        return info.tag
    if info.stamp.phase == "after":
        return info.stamp.prefixed_describe
    return info.stamp.tag if info.rolling else info.tag


def _public_others(release: Release, releases: Sequence[ReleaseInfo]) -> list[ReleaseInfo]:
    """Under the release's own tag, only the build that a rolling release is about to replace counts."""
    public = (each for each in releases if each.published and not each.withdrawn)
    return [each for each in public if release.rolling or each.tag != release.tag]
