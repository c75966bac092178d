"""Fill in the variables of `--title` and `--notes-header`, once the release's stamp is settled."""

from collections.abc import Iterable
from dataclasses import replace

from packager.core.git import HASH_LENGTH
from packager.core.templates import Variables, fill_known
from packager.destinations.options import ReleaseRequest, require_title
from packager.publish.destination import Release
from packager.publish.release_store import ReleaseInfo


def release_variables(release: Release) -> Variables:
    """No value has a character that means something in Markdown, HTML or a shell."""
    stamp = release.stamp
    return {
        "version": lambda: stamp.maven,
        "describe": stamp.describe,
        "time": stamp.short_time,
        "date": stamp.time.date().isoformat(),
        "tag": stamp.tag,
        "release-tag": release.tag,
        "commit": stamp.commit or "",
        "short-commit": (stamp.commit or "")[:HASH_LENGTH],
    }


def with_title(release: Release, request: ReleaseRequest, releases: Iterable[ReleaseInfo]) -> Release:
    """The release with its final title. `releases` are those that the stores have."""
    is_final = request.is_title_literal if request.title else request.tag or not release.prerelease
    if is_final:
        return release
    # `pkg` 0.1.0 had no variables, and no time in a title. A rerun of its release must not change the title.
    plain = request.title or f"Build {release.stamp.describe}"
    if any((each.tag, each.stamp, each.title) == (release.tag, release.stamp, plain) for each in releases):
        return replace(release, title=plain)
    title = fill_known(request.title, release_variables(release)) if request.title else release.stamp.title
    require_title(title)
    return replace(release, title=title)
