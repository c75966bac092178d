"""What the release notes need to know of a forge: its web addresses, and the notes that a release has now."""

from collections.abc import Callable
from urllib.parse import quote

from packager.core.stamp import Stamp
from packager.destinations.forge.api import ForgeRelease
from packager.destinations.forge.marker import read_marker, without_marker
from packager.publish.notes import CUT_SHORT, FULL_NOTES
from packager.publish.stored_notes import StoredNotes


def downloads_url(repository_url: str, tag: str) -> str:
    """It is composed here, because the address that a forge reports for a draft's file ends with the draft."""
    return f"{repository_url}/releases/download/{quote(tag, safe='+')}"


def read_stored_notes(remote: ForgeRelease, read_asset: Callable[[str], bytes | None]) -> StoredNotes | None:
    """`read_asset` returns the content of the release's asset of a name, if there is one."""
    if (marker := read_marker(remote.body)) is None:
        return None
    text = shown = without_marker(remote.body)
    if shown.endswith(CUT_SHORT) and (attached := read_asset(FULL_NOTES)) is not None:
        text = attached.decode(errors="replace")
    return StoredNotes(
        text=text,
        record=marker.notes,
        commit=Stamp.from_token(marker.stamp).commit,
        is_public=not remote.draft,
        is_edited=not marker.is_unedited(remote.name or "", shown),
    )
