"""Decide which release GitHub labels Latest. By default GitHub would choose whichever was published last."""

from packager.destinations.forge.marker import read_marker
from packager.destinations.github.api import RELEASE_PAGES, GitHubApi, RemoteRelease
from packager.publish.destination import Release
from packager.publish.release_store import parse_stamp
from packager.publish.versions import highest_rank, is_outranked, version_rank


def latest_field(api: GitHubApi, remote: RemoteRelease, release: Release) -> dict[str, object]:
    """The `make_latest` to send for a release that is public, or is about to be. Empty if nothing is to change."""
    becomes_full = "prerelease" in release.overwrite and remote.prerelease and not release.prerelease
    if remote.draft or becomes_full:
        wanted = not release.prerelease and (_is_highest(api, release) if release.latest is None else release.latest)
    elif release.latest is None or remote.prerelease or release.latest == (_latest_tag(api) == release.tag):
        return {}
    else:
        wanted = release.latest
    return {"make_latest": "true" if wanted else "false"}


def _is_highest(api: GitHubApi, release: Release) -> bool:
    """Whether no full release of this tag prefix has a higher version.

    A tag that is not a version beats only another such tag.
    """
    latest, prefix = api.get("releases/latest", RemoteRelease), release.stamp.tag_prefix
    if version_rank(release.tag, prefix) is None:
        return not (latest and _is_version(latest, prefix))
    listed = api.pages("releases", RemoteRelease, RELEASE_PAGES)
    full = [each.tag_name for each in listed if not each.draft and not each.prerelease]
    # After many nightlies, the current Latest may be beyond the end of the list.
    full += [latest.tag_name] if latest else []
    return not is_outranked(release.tag, highest_rank(full, prefix), prefix)


def _is_version(remote: RemoteRelease, prefix: str) -> bool:
    """Whether a release's tag is a version: with this prefix, with none, or with the one that `pkg` recorded for it."""
    marker = read_marker(remote.body)
    stamp = parse_stamp(marker.stamp) if marker else None
    return any(version_rank(remote.tag_name, each) for each in (prefix, "", stamp.tag_prefix if stamp else ""))


def _latest_tag(api: GitHubApi) -> str | None:
    latest = api.get("releases/latest", RemoteRelease)
    return latest.tag_name if latest else None
