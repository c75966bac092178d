"""Use a release's `SHA256SUMS` as the record of which files `pkg` published.

It is the only record for assets without a digest in their media type: those that `pkg` 0.1.0 uploaded, and those on a
server that drops media types. Two things must be established before it can be trusted:

1. Whether `pkg` wrote the list, since anybody with write access can replace it.
2. Which signatures `pkg` uploaded, since the list does not name signatures.

`Marker.files` answers both. It is a digest of all the files, signatures included, that `pkg` had published when it last
wrote the notes. If the list together with some of the signatures gives the same digest, exactly those are `pkg`'s.
"""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from packager.core.sidecars import signed_name
from packager.destinations.forge.checksum_list import listed_digests
from packager.destinations.forge.marker import files_digest
from packager.destinations.github.api import RemoteAsset
from packager.destinations.github.assets import ReleaseAssets, packaged_sha256, stated_sha256
from packager.model.manifest import CHECKSUMS, checksum_list
from packager.publish.asset import Asset
from packager.publish.parts import split_files


class ChecksumRecord(NamedTuple):
    """Both fields are empty if the release has no `SHA256SUMS` that `pkg` wrote."""

    digests: dict[str, str]
    """The listed files and the list itself, by name."""
    signatures: list[str]
    """The names of `pkg`'s signatures that have no digest in their media type."""


class ChecksumRecordReader:
    """Remembers what `Marker.files` has proved, because it stops matching as soon as this job changes a file."""

    def __init__(self) -> None:
        self._confirmed_lists: set[int] = set()
        """The asset id of each `SHA256SUMS` that matched the marker."""
        self._foreign_signatures: set[int] = set()
        """The asset ids of the signatures that were added after the marker was written."""

    def read(self, release: ReleaseAssets, uploaded: dict[str, str], assets: Sequence[Asset]) -> ChecksumRecord:
        """`uploaded` has the digests found in media types, by name. `assets` are the calling job's files."""
        remote = release.checksums()
        listed = listed_digests(release.read_small(remote)) if remote else {}
        signatures = _unrecorded_signatures(release, listed, uploaded)
        if remote and (count := _count_own_signatures(release, [listed | uploaded, listed], signatures)) is not None:
            self._confirmed_lists.add(remote.id)
            self._foreign_signatures -= {each.id for each in signatures[:count]}
            self._foreign_signatures |= {each.id for each in signatures[count:]}
        if not (remote and listed and self._is_own_list(release, remote, listed, assets)):
            return ChecksumRecord({}, [])
        return ChecksumRecord(listed, [each.name for each in signatures if each.id not in self._foreign_signatures])

    def _is_own_list(
        self, release: ReleaseAssets, remote: RemoteAsset, listed: Mapping[str, str], assets: Sequence[Asset]
    ) -> bool:
        """Whether `pkg` wrote `remote`, the release's `SHA256SUMS`. The strongest evidence is tried first."""
        if stated := packaged_sha256(remote):
            return stated == listed[CHECKSUMS]
        if release.marker and release.marker.typed:
            return False  # pkg's list had a digest in its media type, so this is a replacement.
        if release.marker and remote.id in self._confirmed_lists:
            return True
        return _looks_like_own_list(release, remote, listed, assets)


def _looks_like_own_list(
    release: ReleaseAssets, remote: RemoteAsset, listed: Mapping[str, str], assets: Sequence[Asset]
) -> bool:
    """Judge a list that no digest vouches for by its formatting, its media type and the files that it names."""
    if release.read_small(remote) != checksum_list(each for each in listed.items() if each[0] != CHECKSUMS):
        return False
    files = {(asset.name, asset.sha256) for asset in assets if asset.kind != "signature"}
    has_this_jobs_files = bool(files) and files <= listed.items()
    if not release.marker:
        return has_this_jobs_files
    # Either a job has uploaded its list and not yet updated the marker, or somebody has uploaded a list of their own.
    # `pkg` sends its list as text, while browsers and `gh` send a file without a suffix as binary data.
    if remote.content_type.startswith("text/plain"):
        return True
    server_keeps_types = len({each.content_type for each in release.complete.values()}) > 1
    had_only_notes = release.marker.files == files_digest(()) and not release.release.draft
    return not server_keeps_types and (has_this_jobs_files or not had_only_notes)


def _unrecorded_signatures(
    release: ReleaseAssets, listed: Mapping[str, str], uploaded: Collection[str]
) -> list[RemoteAsset]:
    """Signatures that are neither listed nor in `uploaded`, of files that rely on the list as their record.

    They are sorted by upload, oldest first.
    """
    subjects = {name for name in listed if name not in uploaded or (release.marker and not release.marker.typed)}
    subjects.update(split_files(subjects))
    unrecorded = (each for name, each in release.complete.items() if name not in uploaded and name not in listed)
    return sorted((each for each in unrecorded if signed_name(each.name) in subjects), key=lambda each: each.id)


def _count_own_signatures(
    release: ReleaseAssets, candidates: Sequence[Mapping[str, str]], signatures: Sequence[RemoteAsset]
) -> int | None:
    """How many of the `signatures` existed when `pkg` wrote the marker. The later ones are somebody else's.

    `candidates` are guesses at the other files of that time. Each is tried with each number of signatures, until the
    digest equals `Marker.files`. None if it never does.
    """
    if not release.marker:
        return None
    digests = [
        (each.name, stated_sha256(each) or hashlib.sha256(release.read_small(each)).hexdigest()) for each in signatures
    ]
    for count, files in product(range(len(signatures), -1, -1), candidates):
        if release.marker.files == files_digest(sorted([*files.items(), *digests[:count]])):
            return count
    return None
