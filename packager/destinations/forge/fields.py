"""Decide when to update a release's title, notes and prerelease flag. Manual edits stay until the files change."""

import logging

import msgspec

from packager.destinations.forge.api import ForgeRelease
from packager.destinations.forge.marker import Marker, make_marker, read_marker, without_marker
from packager.publish.destination import Contents, Release
from packager.publish.notes import is_generated

log = logging.getLogger(__name__)


def fields_to_change(
    remote: ForgeRelease, release: Release, contents: Contents, *, typed: bool = False
) -> dict[str, object]:
    """The fields to send to the API. Empty if the release is up to date.

    `typed` says that the media type of `SHA256SUMS` has its digest, as it can on GitHub.
    """
    old, new = read_marker(remote.body), make_marker(release, contents, typed=typed)
    if old and old.rolling and not release.rolling:
        # Files that are added with --tag become part of the build that the rolling release holds.
        new = msgspec.structs.replace(new, rolling=True, stamp=old.stamp, incoming=old.incoming)
    fields: dict[str, object] = {}
    if "title" in release.overwrite and remote.name != release.title:
        fields["name"] = release.title
    if "notes" in release.overwrite and without_marker(remote.body) != contents.notes.strip():
        # Another tool's release gets no marker, so that pkg never treats it as its own.
        fields["body"] = new.prepend_to(contents.notes) if old else contents.notes
    if "prerelease" in release.overwrite and remote.prerelease != release.prerelease:
        fields["prerelease"] = release.prerelease
    if old is None and not release.rolling:
        if kept := sorted({"title", "notes"} - release.overwrite, reverse=True):
            log.info("%s was not made by pkg, so it keeps its %s", release.tag, " and ".join(kept))
    elif old is None or _is_outdated(old, new, remote, contents.notes):
        fields |= {"name": release.title, "body": new.prepend_to(contents.notes)}
    return fields


def _is_outdated(old: Marker, new: Marker, remote: ForgeRelease, notes: str) -> bool:
    is_unedited = old.is_unedited(remote.name or "", without_marker(remote.body))
    # The generated notes of `pkg` 0.1.0 always differ from today's, which is no reason to discard edits.
    only_form_differs = old.notes is None and is_generated(notes) and not is_unedited
    return (
        (old.files, old.large) != (new.files, new.large)
        or (remote.draft and old.wording != new.wording and not only_form_differs)
        # Another job may have listed our files in the notes without knowing their platforms.
        or not new.platforms.keys() <= old.platforms.keys()
        or (is_unedited and old.notes is not None and old.notes != new.notes)
        or (new.rolling and (old.incoming, old.stamp) != (new.incoming, new.stamp))
    )
