"""Which release a run is for: its stamp, its tag and its commit."""

import logging
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from packager.core import git
from packager.core.errors import PkgError, UsageError
from packager.core.stamp import Stamp, bare_version
from packager.core.stamping import StampRequest, given_time, take_stamp
from packager.model.manifest import CHECKSUMS, Manifest
from packager.publish.asset import Asset
from packager.publish.destination import Host, Record, Release, require_tag
from packager.publish.notes import FULL_NOTES
from packager.publish.versions import exact_rank
from packager.steps.releasing.request import ReleaseRequest

_RECENT = 100
log = logging.getLogger(__name__)


def name_release(request: ReleaseRequest, asked: StampRequest, manifests: Sequence[Manifest]) -> Release:
    # Jobs that were given no PKG_STAMP differ in their time alone.
    stored = min((each.stamp for each in manifests if each.stamp), key=lambda stamp: stamp.time, default=None)
    stamp = take_stamp(asked, stored)
    if stored and stamp.describe != stored.describe:
        hint = "leave out PKG_STAMP and the stamp options, or give them to the packaging command too"
        raise PkgError(f"the files were packaged as {stored.describe}, not {stamp.describe}", hint=hint)
    if stored and stored.phase != "at":
        # `--version 1.2.0` or PKG_STAMP cannot turn files that were packaged as a nightly into that version.
        stamp = replace(stamp, phase=stored.phase)
    prerelease = request.prerelease or request.rolling is not None
    tag = request.tag or request.rolling or (stamp.tag if prerelease else _version_tag(stamp, asked.source or Path()))
    require_tag(tag)
    # Loose files on an untagged commit are no development build: `--tag` may be making their version tag.
    is_development = stamp.phase == "before" or (stamp.phase == "after" and (stored or asked.nightly))
    if is_development and not prerelease and exact_rank(tag):
        message = f"{tag} would be a full release of {stamp.describe}, which is a development build"
        raise PkgError(message, hint=f"add --prerelease, or package again with --version {tag} and without --nightly")
    return Release(
        tag=tag,
        title=request.title or (stamp.title if prerelease and not request.tag else tag),
        stamp=stamp,
        commit=_commit(request.commit, manifests),
        prerelease=prerelease,
        draft=request.draft,
        rolling=request.rolling is not None,
        latest=request.marks_latest,
    )


def is_timed_by_clock(asked: StampRequest, manifests: Sequence[Manifest]) -> bool:
    """Whether a rerun would take another stamp."""
    return not (any(each.stamp for each in manifests) or given_time(asked) or os.environ.get("PKG_STAMP", "").strip())


def recent_records(host: Host) -> list[Record]:
    return list(islice(host.records(), _RECENT))


def continued(release: Release, host: Host, records: Sequence[Record], assets: Sequence[Asset]) -> Release | None:
    """The release under the stamp of an earlier run that began or finished it here, if there was one."""
    for record in sorted(records, key=lambda record: record.published is None):
        if record.stamp and _is_same_build(release, record, record.stamp) and _holds(host, record, assets):
            log.info("%s has %s from an earlier run", host.label, record.tag)
            return replace(release, tag=record.tag, stamp=record.stamp)
    return None


def _is_same_build(release: Release, record: Record, stamp: Stamp) -> bool:
    tag = stamp.tag if release.tag == release.stamp.tag else release.tag
    same_name = replace(stamp, time=release.stamp.time) == release.stamp
    return same_name and (record.tag, record.commit, record.prerelease) == (tag, release.commit, release.prerelease)


def _holds(host: Host, record: Record, assets: Sequence[Asset]) -> bool:
    """All of our files if the release is public, and none but ours if it is not."""
    ours = {asset.name: (asset.size, asset.sha256) for asset in assets}
    stored = host.stored(record.tag, assets).values()
    files = [file for file in stored if not file.name.startswith(CHECKSUMS) and file.name != FULL_NOTES]
    known = [(file, *ours[file.name]) for file in files if file.name in ours]
    matching = [file for file, size, sha256 in known if file.size == size and file.sha256 in (sha256, None)]
    return len(matching) == (len(ours) if record.published else len(files))


def _version_tag(stamp: Stamp, source: Path) -> str:
    if stamp.phase != "at":
        raise PkgError(
            f"a full release is for a version tag, and {stamp.describe} is a development build",
            hint="add --prerelease, or package again on the version tag, without --nightly",
        )
    # `--version 1.17.0` on the tag `v1.17.0` means that tag.
    with suppress(git.GitError):
        tag = git.version_tag_at(source, stamp.commit or "HEAD")
        if tag and bare_version(tag) == stamp.version:
            return tag
    return stamp.describe


def _commit(given: str | None, manifests: Sequence[Manifest]) -> str | None:
    if given is not None:
        return _full_hash(given.strip())
    recorded = next((each.commit for each in manifests if each.commit), None) if manifests else git.head(Path())
    found = recorded or os.environ.get("GITHUB_SHA", "").strip()
    return _full_hash(found) if found else None


def _full_hash(revision: str) -> str:
    if re.fullmatch("[0-9a-fA-F]{40}|[0-9a-fA-F]{64}", revision):
        return revision.lower()
    try:
        return git.commit_of(Path(), revision)
    except git.GitError as error:
        raise UsageError(f"`{revision}` is no commit of this checkout", hint="give --commit a full hash") from error
