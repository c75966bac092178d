"""List the commits since the previous release, as far as the checkout has them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from packager.core.git import HASH_LENGTH, GitError, git, nearest_version_tag
from packager.core.markdown import code
from packager.core.stamp import Stamp
from packager.core.text import count
from packager.publish.destination import Release
from packager.publish.notes import CHANGES_HEADING
from packager.publish.release_store import ReleaseInfo
from packager.publish.versions import exact_rank
from packager.steps.releasing.previous import build_name, previous_releases
from packager.steps.releasing.pull_requests import MERGE, link_pull_requests

_LISTED = 100
_LONGEST_SUBJECT = 200
_CANDIDATES = 10
"""Several releases are tried, because the latest may be of another branch."""


def describe_changes(release: Release, releases: Sequence[ReleaseInfo], source: Path, pulls_url: str | None) -> str:
    """The notes' section on the commits since the nearest earlier release. Empty if there is none."""
    head = release.stamp.commit
    spans = []
    for name, revision in _candidates(release, releases, source) if head else ():
        # This fails for a commit that the checkout lacks.
        with suppress(GitError):
            counts = git(source, "rev-list", "--count", "--left-right", "--no-merges", f"{revision}...{head}", "--")
            aside, ahead = map(int, counts.split())
            if not aside:
                spans.append((ahead, name, revision))
    if not spans:
        return ""
    _, name, revision = min(spans, key=lambda span: span[0])
    commits = list(_commits(source, f"{revision}..{head}"))
    lines = [f"- {commit} {link_pull_requests(subject, pulls_url)}" for commit, subject in commits[:_LISTED]]
    if more := len(commits) - len(lines):
        lines.append(f"- and {count(more, 'earlier commit')}")
    return f"{CHANGES_HEADING} {code(name)}\n\n" + ("\n".join(lines) or "None.")


def _commits(source: Path, span: str) -> Iterator[tuple[str, str]]:
    """The short hash and the subject of each commit. Of the merges, only those of pull requests."""
    shown = ["--no-show-signature", "--encoding=UTF-8", "--format=%H %P:%s"]
    # Commits are separated by NUL, because a subject can hold a CR, which is read as a line end.
    for line in filter(None, git(source, "log", "-z", *shown, span, "--").split("\0")):
        hashes, _, subject = line.partition(":")
        _, *parents = hashes.split()
        if len(parents) < 2 or MERGE.match(subject):
            yield line[:HASH_LENGTH], subject[:_LONGEST_SUBJECT]


def _candidates(release: Release, releases: Sequence[ReleaseInfo], source: Path) -> Iterator[tuple[str, str]]:
    """The name and git revision of each candidate for the previous release."""
    # A full release counts even if the checkout lacks its tag, which `pkg` may have made on the server.
    for info in previous_releases(release, releases)[:_CANDIDATES]:
        if info.stamp and info.stamp.commit:
            yield build_name(info), info.stamp.commit
    with suppress(GitError):
        if tag := _previous_version_tag(release.stamp, source):
            yield tag, f"refs/tags/{tag}"


def _previous_version_tag(stamp: Stamp, source: Path) -> str | None:
    """The nearest version tag, other than that of the release's own version."""
    tag = nearest_version_tag(source, f"{stamp.commit}", stamp.tag_prefix)
    if tag and stamp.phase == "at" and exact_rank(tag, stamp.tag_prefix) == exact_rank(stamp.describe):
        return nearest_version_tag(source, f"refs/tags/{tag}^", stamp.tag_prefix)
    return tag
