"""Which assets of a GitHub release `pkg` published.

Each upload states the digest of the packaged file as a parameter of its media type. GitHub stores that together with
the bytes, so neither a killed process nor a parallel job can leave an asset of `pkg`'s without it. For assets that
lack the parameter, because the first version of `pkg` uploaded them, the release's `SHA256SUMS` is the record. The
mark's digest of all files tells whether that list is still the one that `pkg` wrote, and which signatures it uploaded.
"""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import product

from packager.core.errors import PkgError
from packager.core.sidecars import signed_name
from packager.model.manifest import CHECKSUMS, checksum_list, parse_checksum_list
from packager.publish.asset import Asset
from packager.publish.destination import Inventory
from packager.publish.github_api import RemoteAsset
from packager.publish.github_assets import ReleaseAssets, packaged_sha256, stated_sha256
from packager.publish.github_mark import files_digest
from packager.publish.parts import split_files


def take_inventory(
    release: ReleaseAssets, assets: Sequence[Asset] = (), in_mark: dict[int, bool] | None = None
) -> Inventory:
    """`assets` are the files of the job that asks.

    `in_mark` is updated with the ids of the list and the signatures, and whether `Mark.files` covers each. A job passes
    the same dictionary every time, because that digest no longer matches once the job has changed a file.
    """
    in_mark = {} if in_mark is None else in_mark
    uploaded = {name: sha256 for name, each in release.whole.items() if (sha256 := packaged_sha256(each))}
    remote = release.checksums()
    listed = _listed_digests(release.read_small(remote)) if remote else {}
    signatures = _unrecorded_signatures(release, listed, uploaded)
    if remote and (count := _signatures_in_mark(release, [listed | uploaded, listed], signatures)) is not None:
        in_mark |= {remote.id: True} | {each.id: index < count for index, each in enumerate(signatures)}
    if not (remote and listed and _is_own_list(release, remote, listed, assets, in_mark=remote.id in in_mark)):
        listed, signatures = {}, []
    return Inventory(
        files=release.stored(),
        digests={name: {sha256} for name, sha256 in (listed | uploaded).items()},
        listed=listed.keys(),
        uploaded={*uploaded, *(each.name for each in signatures if in_mark.get(each.id, True))},
    )


def _listed_digests(content: bytes) -> dict[str, str]:
    """The digests in a `SHA256SUMS`, with that of the list itself. Empty if it is not valid."""
    with suppress(PkgError):
        if listed := parse_checksum_list(content.decode(errors="replace"), CHECKSUMS):
            return listed | {CHECKSUMS: hashlib.sha256(content).hexdigest()}
    return {}


def _is_own_list(
    release: ReleaseAssets, remote: RemoteAsset, listed: Mapping[str, str], assets: Sequence[Asset], *, in_mark: bool
) -> bool:
    """Whether `pkg` wrote the `SHA256SUMS` that is `remote`. The most certain evidence is tried first."""
    mark = release.mark
    if stated := packaged_sha256(remote):
        return stated == listed[CHECKSUMS]
    if mark and (mark.typed or in_mark):
        return not mark.typed
    if release.read_small(remote) != checksum_list(each for each in listed.items() if each[0] != CHECKSUMS):
        return False
    files = {(asset.name, asset.sha256) for asset in assets if asset.kind != "signature"}
    has_this_jobs_files = bool(files) and files <= listed.items()
    if not mark:
        return has_this_jobs_files
    # Either a job has uploaded its list and not yet updated the mark, or somebody has uploaded a list of their own.
    # `pkg` sends its list as text, while browsers and `gh` send a file without a suffix as binary data.
    if remote.content_type.startswith("text/plain"):
        return True
    server_keeps_types = len({each.content_type for each in release.whole.values()}) > 1
    had_only_notes = mark.files == files_digest(()) and not release.release.draft
    return not server_keeps_types and (has_this_jobs_files or not had_only_notes)


def _unrecorded_signatures(
    release: ReleaseAssets, listed: Mapping[str, str], uploaded: Collection[str]
) -> list[RemoteAsset]:
    """The signatures that have no record of their own, of files whose only record is `SHA256SUMS`. Oldest first."""
    subjects = {name for name in listed if name not in uploaded or (release.mark and not release.mark.typed)}
    subjects.update(split_files(subjects))
    unrecorded = (each for name, each in release.whole.items() if name not in uploaded and name not in listed)
    return sorted((each for each in unrecorded if signed_name(each.name) in subjects), key=lambda each: each.id)


def _signatures_in_mark(
    release: ReleaseAssets, records: Sequence[Mapping[str, str]], signatures: Sequence[RemoteAsset]
) -> int | None:
    """How many of the signatures were there when `pkg` wrote the mark; the later ones are somebody else's.

    Each count is tried with each of `records` until the digest equals `Mark.files`. None if it never does.
    """
    if not release.mark:
        return None
    digests = [
        (each.name, stated_sha256(each) or hashlib.sha256(release.read_small(each)).hexdigest()) for each in signatures
    ]
    for count, record in product(range(len(signatures), -1, -1), records):
        if release.mark.files == files_digest(sorted([*record.items(), *digests[:count]])):
            return count
    return None
