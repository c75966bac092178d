"""Ask git about a checkout. Nothing here changes a repository or its configuration."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from packager.core.errors import PkgError
from packager.core.stamp import tag_rank

HASH_LENGTH = 7


class GitError(PkgError):
    """git could not answer; the message is the reason."""


@dataclass(frozen=True, slots=True)
class Position:
    """Where a checkout stands to its nearest version tag."""

    commit: str
    tag: str | None
    distance: int
    dirty: bool


def git(folder: Path, *arguments: str) -> str:
    """What git prints, without the last line end."""
    command = ["git", "--no-optional-locks", "-C", str(folder), *arguments]
    try:
        result = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=os.environ | {"LC_ALL": "C"},
            check=False,
        )
    except FileNotFoundError as error:
        raise GitError("git is not installed", hint="install git") from error
    if result.returncode:
        raise _explain(folder, result.stderr.strip())
    return result.stdout.rstrip("\r\n")


def head(folder: Path) -> str | None:
    """The checked-out commit, if git can tell."""
    try:
        return git(folder, "rev-parse", "--verify", "HEAD")
    except GitError:
        return None


def position(folder: Path) -> Position:
    shallow, commit = git(folder, "rev-parse", "--is-shallow-repository", "HEAD").split()
    dirty = bool(git(folder, "status", "--porcelain", "--untracked-files=no"))
    if tag := version_tag_at(folder, commit):
        return Position(commit, tag, 0, dirty)
    if shallow == "true":
        # Even if a tag is in reach, the count of commits since it could be short.
        raise GitError(
            "the clone is shallow",
            details=[f"{commit[:HASH_LENGTH]} has no version tag, and the history that leads to one is missing"],
            hint="check out with `fetch-depth: 0` (`fetchDepth: 0` on Azure Pipelines)",
        )
    tag = nearest_version_tag(folder, commit)
    distance = int(git(folder, "rev-list", "--count", f"refs/tags/{tag}..{commit}" if tag else commit, "--"))
    return Position(commit, tag, distance, dirty)


def version_tag_at(folder: Path, revision: str) -> str | None:
    """The highest version among the tags on one commit."""
    tags = git(folder, "tag", "--list", "--no-column", "--points-at", revision).splitlines()
    ranked = [(rank, tag) for tag in tags if (rank := tag_rank(tag))]
    return max(ranked)[1] if ranked else None


def nearest_version_tag(folder: Path, revision: str) -> str | None:
    """The closest version tag at or behind a commit, lightweight or annotated."""
    # Globs keep the command short where there are thousands of nightlies; the loop refuses the odd rest.
    filters = ["--match=[vV][0-9]*", "--match=[0-9]*.*", "--match=[rR]el*[0-9]*", "--match=[vV]ersion*[0-9]*"]
    filters.append(f"--exclude=*-{'[0-9]' * 6}-{'[0-9]' * 4}")
    while True:
        described = git(folder, "describe", "--tags", "--long", "--always", *filters, revision)
        tag = described.rsplit("-", 2)[0]
        if tag == described or f"--exclude={tag}" in filters:
            return None
        if best := version_tag_at(folder, f"refs/tags/{tag}^{{commit}}"):
            return best
        filters.append(f"--exclude={tag}")


def _explain(folder: Path, said: str) -> GitError:
    details = [f"git said: {line}" for line in said.splitlines()[:1]]
    if "dubious ownership" in said or "unsafe repository" in said:
        command = next((line.strip() for line in said.splitlines() if "safe.directory" in line), None)
        command = command or f"git config --global --add safe.directory {folder.resolve().as_posix()}"
        return GitError("git distrusts the checkout's owner", details=details, hint=f"run `{command}`")
    if "not a git repository" in said or "cannot change to" in said:
        reason = f"{folder.resolve()} is not a git repository"
        return GitError(reason, details=details, hint="name the checkout with --source")
    if "unknown revision" in said and "'HEAD'" in said:
        return GitError("the repository has no commit", details=details, hint="commit first")
    return GitError("git failed", details=details, hint="mend the checkout")
