"""Temporary attachments that say which files are `pkg`'s until the release's record does.

The record is in the release's body, which Gitea updates unconditionally, so of two jobs that write it at once, one
loses its part. Attachments cannot overwrite each other. So a job

1. attaches `pkg-job-...` before it changes anything, to say that it is running;
2. attaches `pkg-uploads-...`, with the names and digests of the files that it is about to upload;
3. writes the record, from the uploads of all jobs;
4. deletes its `pkg-job-...` and, if no other job is running, every temporary attachment.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import msgspec

from packager.destinations.gitea.attachments import TEMPORARY_NAME, ReleaseAttachments
from packager.publish.asset import Asset, sha256_of
from packager.publish.destination import Release

_JOB = "pkg-job-"
_UPLOADS = "pkg-uploads-"
_JOB_TEXT = b"pkg is publishing this release, or was interrupted. It deletes this file when it has finished.\n"


class Job:
    """One `pkg release`. It is known by the names of its files, so that a rerun takes an interrupted job's place."""

    def __init__(self, release: Release, assets: Sequence[Asset]) -> None:
        self._rolling = release.rolling
        self._start = f"{_JOB}{_short_digest(each.name for each in assets)}-"
        self._build = _short_digest([release.stamp.token])

    def start(self, release: ReleaseAttachments) -> None:
        _attach_once(release, self._start + self._build, _JOB_TEXT)

    def announce(self, release: ReleaseAttachments, assets: Sequence[Asset]) -> None:
        self.start(release)
        content = msgspec.json.encode({asset.name: asset.sha256 for asset in assets}, order="sorted")
        _attach_once(release, _UPLOADS + _short_digest([content.decode()]), content)

    def end(self, release: ReleaseAttachments) -> None:
        """In a rolling release, this also ends the jobs of the builds that it has replaced."""
        jobs = [each for each in release.all if _is_temporary(each.name, _JOB)]
        replaced = [each for each in jobs if self._rolling and not each.name.endswith(self._build)]
        release.remove(each for each in jobs if each.name.startswith(self._start) or each in replaced)


def read_announced(release: ReleaseAttachments) -> dict[str, set[str]]:
    """By file name, the digests that jobs have uploaded or are about to."""
    announced: dict[str, set[str]] = {}
    for attachment in (each for each in release.all if _is_temporary(each.name, _UPLOADS)):
        with suppress(msgspec.DecodeError):
            for name, sha256 in msgspec.json.decode(release.read_small(attachment), type=dict[str, str]).items():
                announced.setdefault(name, set()).add(sha256)
    return announced


def remove_temporary_files(release: ReleaseAttachments) -> None:
    """They stay while a job is running: it may still need them, or write a record that lacks our files."""
    temporary = [each for each in release.all if _is_temporary(each.name)]
    if not any(each.name.startswith(_JOB) for each in temporary):
        release.remove(temporary)


def _attach_once(release: ReleaseAttachments, name: str, content: bytes) -> None:
    if not release.named(name):
        attachment = release.attach(Asset.of_bytes(name, "file", content), name)
        release.downloads.contents[attachment.uuid] = content


def _is_temporary(name: str, start: str = "") -> bool:
    return name.startswith(start) and TEMPORARY_NAME.fullmatch(name) is not None


def _short_digest(words: Iterable[str]) -> str:
    return sha256_of(f"{word}\n".encode() for word in sorted(words))[:12]
