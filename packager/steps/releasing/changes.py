"""Find the commits since the previous release, as far as the checkout has them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from packager.core.git import HASH_LENGTH, GitError, git, nearest_version_tag
from packager.publish.destination import Release
from packager.publish.notes import Changes
from packager.publish.release_store import ReleaseInfo

_LISTED = 100
_LONGEST_SUBJECT = 200


def find_changes(release: Release, releases: Sequence[ReleaseInfo], source: Path) -> Changes | None:
    """The commits since the nearest earlier release: a version tag or, for a prerelease, also one of `releases`."""
    head = release.stamp.commit
    spans = []
    for tag, revision in _previous_releases(release, releases, source, head) if head else ():
        # This fails for a commit that the checkout lacks.
        with suppress(GitError):
            counts = git(source, "rev-list", "--count", "--left-right", "--no-merges", f"{revision}...{head}", "--")
            aside, ahead = map(int, counts.split())
            if not aside:
                spans.append((ahead, tag, revision))
    if not spans:
        return None
    total, tag, revision = min(spans, key=lambda span: span[0])
    shown = ["--no-merges", "--no-show-signature", "--encoding=UTF-8", f"--max-count={_LISTED}", "--format=%H %s"]
    # Commits are separated by NUL, because a subject can hold a CR, which is read as a line end.
    lines = filter(None, git(source, "log", "-z", *shown, f"{revision}..{head}", "--").split("\0"))
    commits = [(line[:HASH_LENGTH], line.partition(" ")[2][:_LONGEST_SUBJECT]) for line in lines]
    return Changes(since=tag, commits=commits, total=total)


def _previous_releases(
    release: Release, releases: Sequence[ReleaseInfo], source: Path, head: str
) -> Iterator[tuple[str, str]]:
    """The name and git revision of each candidate for the previous release."""
    stamps = [info.stamp for info in releases if info.stamp and info.published and release.prerelease]
    stamps = [stamp for stamp in stamps if stamp.time < release.stamp.time]
    # Try several, because the latest may be of another branch.
    for stamp in sorted(stamps, key=lambda stamp: stamp.time, reverse=True)[:10]:
        if stamp.commit:
            yield stamp.describe, stamp.commit
    with suppress(GitError):
        if tag := nearest_version_tag(source, f"{head}^" if release.stamp.phase == "at" else head):
            yield tag, f"refs/tags/{tag}"
