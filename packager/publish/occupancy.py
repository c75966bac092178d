"""Whether a build may move in with what a host has under its tag already. `--clobber` waives each of these."""

from collections.abc import Collection

from packager.core.errors import PkgError
from packager.core.manifest import CHECKSUMS, parse_checksum_list
from packager.core.text import decode
from packager.publish.destination import Record, Release


def require_rollable(record: Record, release: Release, host: str) -> None:
    if not record.rolling or not record.stamp:
        hint = "choose another tag, or let --clobber replace all its files"
        raise PkgError(f"{record.tag} on {host} is not a rolling release of pkg's", hint=hint)
    if record.stamp.time > release.stamp.time:
        details = [f"it holds {record.stamp.tag}", f"this is {release.stamp.tag}"]
        raise PkgError(f"{record.tag} on {host} holds a later build", details=details, hint="--clobber rolls it back")


def require_same_commit(record: Record, release: Release, host: str) -> None:
    """A draft or a folder has no git tag that would show the difference."""
    if record.commit and release.commit not in (None, record.commit):
        details = [f"they are of {record.commit}", f"this build is of {release.commit}"]
        hint = "publish under another tag, or delete that release"
        raise PkgError(f"{record.tag} on {host} holds files of another commit", details=details, hint=hint)


def require_nothing_unlisted(their_checksums: bytes, listed: Collection[str], host: str) -> None:
    """Somebody else's `SHA256SUMS` may speak of files that ours would not."""
    origin = f"{CHECKSUMS} on {host}"
    if lost := parse_checksum_list(decode(their_checksums, origin), origin).keys() - listed:
        message = f"{origin} was not made by pkg, and lists files that the release lacks"
        raise PkgError(message, details=sorted(lost), hint="replace it with --clobber")
