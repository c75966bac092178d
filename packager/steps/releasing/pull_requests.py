"""Link the pull requests that commit subjects name."""

import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from packager.core.git import GitError, git
from packager.core.markdown import code
from packager.publish.destination import Release

MERGE = re.compile(r"Merge pull request #([0-9]{1,9})(?: |$)")
_SQUASHED = re.compile(r"\(#([0-9]{1,9})\)")
_REMOTE = re.compile(r"(?:\w+://)?(?:[^/]*@)?([\w.-]+)(?::[0-9]+)?[:/]/?(\w[\w.-]*/[\w.-]+?)(?:\.git)?/?", re.ASCII)
_PUBLIC_HOST = "github.com"


def find_pull_requests_url(release: Release, source: Path, repository_url: str) -> str | None:
    """Where the pull requests of the described checkout are. None if that is not known to be on GitHub.

    That is its `origin` or, without one there, the release's repository if the release is on the described commit.
    """
    server = urlsplit(repository_url)
    with suppress(GitError):
        if origin := _REMOTE.fullmatch(git(source, "remote", "get-url", "origin")):
            host, name = origin[1].lower(), origin[2]
            if host == server.hostname:
                return f"{repository_url.rsplit('/', 2)[0]}/{name}/pull"
            if host == _PUBLIC_HOST:
                return f"https://{host}/{name}/pull"
    return f"{repository_url}/pull" if release.commit == release.stamp.commit else None


def link_pull_requests(subject: str, url: str | None) -> str:
    """A commit's subject in Markdown: code, except for the links."""
    if url is None:
        return code(subject)
    pieces = []
    if merge := MERGE.match(subject):
        pieces.append(f"Merge pull request [#{merge[1]}]({url}/{merge[1]})")
        subject = subject[merge.end() :]
    for index, text in enumerate(_SQUASHED.split(subject)):
        pieces.append(f"([#{text}]({url}/{text}))" if index % 2 else code(text))
    return " ".join(filter(None, pieces))
