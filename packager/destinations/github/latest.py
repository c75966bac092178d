"""Decide which release GitHub labels Latest. By default GitHub would choose whichever was published last."""

from packager.destinations.github.api import RELEASE_PAGES, GitHubApi, RemoteRelease
from packager.publish.destination import Release
from packager.publish.versions import highest_rank, is_outranked, version_rank


def latest_field(api: GitHubApi, remote: RemoteRelease, release: Release) -> dict[str, object]:
    """The `make_latest` to send for a release that is public, or is about to be. Empty if nothing is to change."""
    becomes_full = "prerelease" in release.overwrite and remote.prerelease and not release.prerelease
    if remote.draft or becomes_full:
        wanted = not release.prerelease and (
            _is_highest(api, release.tag) if release.latest is None else release.latest
        )
    elif release.latest is None or remote.prerelease or release.latest == (_latest_tag(api) == release.tag):
        return {}
    else:
        wanted = release.latest
    return {"make_latest": "true" if wanted else "false"}


def _is_highest(api: GitHubApi, tag: str) -> bool:
    """Whether no full release has a higher version. A tag that is not a version beats only another such tag."""
    latest = _latest_tag(api) or ""
    if version_rank(tag) is None:
        return version_rank(latest) is None
    listed = api.pages("releases", RemoteRelease, RELEASE_PAGES)
    full = [each.tag_name for each in listed if not each.draft and not each.prerelease]
    # After many nightlies, the current Latest may be beyond the end of the list.
    return not is_outranked(tag, highest_rank([latest, *full]))


def _latest_tag(api: GitHubApi) -> str | None:
    latest = api.get("releases/latest", RemoteRelease)
    return latest.tag_name if latest else None
