"""Checks for publishing to a tag that already has files. `--clobber` waives all but `require_intact`."""

from collections.abc import Collection, Sequence

from packager.core.errors import PkgError
from packager.core.text import decode
from packager.model.manifest import CHECKSUMS, parse_checksum_list
from packager.publish.destination import Record, Release, Stored


def require_rollable(record: Record, release: Release, host: str) -> None:
    if not record.rolling:
        hint = "choose another tag, or take it over with --clobber"
        raise PkgError(f"{record.tag} on {host} is not a rolling release of pkg's", hint=hint)
    held = max(filter(None, [record.stamp, record.incoming]), key=lambda stamp: stamp.time, default=None)
    if held and held.time > release.stamp.time:
        details = [f"it holds {held.tag}", f"this is {release.stamp.tag}"]
        raise PkgError(f"{record.tag} on {host} holds a later build", details=details, hint="--clobber rolls it back")


def require_same_commit(record: Record, release: Release, host: str) -> None:
    """A draft or a folder has no git tag that would show the difference."""
    if record.commit and release.commit not in (None, record.commit):
        details = [f"they are of {record.commit}", f"this build is of {release.commit}"]
        hint = "publish under another tag, or delete that release"
        raise PkgError(f"{record.tag} on {host} holds files of another commit", details=details, hint=hint)


def require_no_nightly_files(record: Record, release: Release, host: str) -> None:
    """The final version must not be published together with the files of a nightly of the same commit."""
    is_nightly = record.prerelease and record.stamp and record.stamp.phase != "at"
    if is_nightly and not release.prerelease and release.stamp.phase == "at":
        hint = "publish under another tag, or delete that release"
        raise PkgError(f"{record.tag} on {host} holds files of a development build", hint=hint)


def require_nothing_unlisted(their_checksums: bytes, listed: Collection[str], host: str) -> None:
    """Somebody else's `SHA256SUMS` may list files that ours would not."""
    origin = f"{CHECKSUMS} on {host}"
    hint = "--clobber replaces it with a list of pkg's own files"
    try:
        theirs = parse_checksum_list(decode(their_checksums, origin), origin)
    except PkgError as error:
        raise PkgError(f"{origin} was not made by pkg, or is damaged", details=[error.message], hint=hint) from error
    if lost := theirs.keys() - listed:
        message = f"{origin} lists files that pkg has no record of publishing"
        hint = f"to keep them listed, give them to this command too; or else {hint}"
        raise PkgError(message, details=sorted(lost), hint=hint)


def require_intact(changed: Sequence[Stored], missing: Sequence[str], tag: str, host: str) -> None:
    """Refuse to list and sign a release again when files of earlier jobs are no longer as they were published."""
    details = [f"{file.name} has changed: its SHA-256 is now {file.sha256}" for file in changed]
    details += [f"{name} is missing" for name in missing]
    if details:
        hint = (
            "publish those files again with --clobber; "
            "or, to drop them from the release, delete them there and add --clobber to this command"
        )
        raise PkgError(f"{tag} on {host} no longer has the files that pkg published", details=details, hint=hint)
