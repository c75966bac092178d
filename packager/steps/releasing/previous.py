"""Which published releases came before the one that is being made."""

from collections.abc import Sequence

from packager.core.stamp import Stamp
from packager.publish.destination import Release
from packager.publish.release_store import ReleaseInfo
from packager.publish.versions import version_rank


def previous_releases(release: Release, releases: Sequence[ReleaseInfo]) -> list[ReleaseInfo]:
    """The public releases of the same component that came before this one, the nearest first."""
    # Under the release's own tag, only the build that a rolling release is about to replace counts.
    others = [each for each in releases if each.is_public and (release.rolling or each.tag != release.tag)]
    return _earlier_builds(release.stamp, others) if release.prerelease else _lower_versions(release, others)


def build_name(info: ReleaseInfo) -> str:
    """What notes call an earlier release. A prerelease is never called by its version alone, which may not exist."""
    if not (info.prerelease and info.stamp):
        return info.tag
    if info.stamp.phase == "after":
        return info.stamp.prefixed_describe
    return info.stamp.tag if info.rolling else info.tag


def _earlier_builds(own: Stamp, others: Sequence[ReleaseInfo]) -> list[ReleaseInfo]:
    found = [each for each in others if each.stamp and each.tag_prefix == own.tag_prefix and each.stamp.time < own.time]
    return sorted(found, key=lambda info: info.build_order, reverse=True)


def _lower_versions(release: Release, others: Sequence[ReleaseInfo]) -> list[ReleaseInfo]:
    prefix = release.stamp.tag_prefix
    own = version_rank(release.tag, prefix) or version_rank(release.stamp.describe)
    ranked = [
        (rank, info)
        for info in others
        if not info.prerelease and (not info.stamp or info.tag_prefix == prefix)
        if (rank := version_rank(info.tag, prefix)) and own and rank < own
    ]
    return [info for _, info in sorted(ranked, key=lambda each: each[0], reverse=True)]
