"""What the release notes need to know of GitHub: its web addresses, and the notes that a release has now."""

import re
from urllib.parse import quote

from packager.core.stamp import Stamp
from packager.destinations.github.api import GitHubApi
from packager.destinations.github.assets import ReleaseAssets
from packager.destinations.github.marker import without_marker
from packager.publish.notes import CUT_SHORT, FULL_NOTES
from packager.publish.stored_notes import StoredNotes, WebAddresses


def find_web_addresses(api: GitHubApi, tag: str) -> WebAddresses:
    """The files' address is composed here, because the one that GitHub reports for a draft ends with the draft."""
    repository = api.repository()
    server = re.sub(r"(?<=://)api\.|/api/v[0-9]+$", "", api.address)
    page = repository.html_url or f"{server}/{repository.full_name}"
    return WebAddresses(page, None if repository.private else f"{page}/releases/download/{quote(tag, safe='+')}")


def read_stored_notes(assets: ReleaseAssets) -> StoredNotes | None:
    if (marker := assets.marker) is None:
        return None
    text = shown = without_marker(assets.release.body)
    if shown.endswith(CUT_SHORT) and (attached := assets.complete.get(FULL_NOTES)):
        text = assets.read_small(attached).decode(errors="replace")
    return StoredNotes(
        text=text,
        record=marker.notes,
        commit=Stamp.from_token(marker.stamp).commit,
        is_public=not assets.release.draft,
        is_edited=not marker.is_unedited(assets.release.name or "", shown),
    )
