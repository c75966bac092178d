"""Link the pull requests that commit subjects name."""

import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from packager.core.git import GitError, git
from packager.core.markdown import code
from packager.publish.destination import Release
from packager.publish.stored_notes import WebAddresses

MERGE = re.compile(r"Merge pull request #([0-9]{1,9})(?: |$)")
_SQUASHED = re.compile(r"\(#([0-9]{1,9})\)")
_REMOTE = re.compile(r"(?:\w+://)?(?:[^/]*@)?([\w.-]+)(?::[0-9]+)?[:/]/?(\w[\w.-]*/[\w.-]+?)(?:\.git)?/?", re.ASCII)
_PUBLIC_HOST = "github.com"


def find_pull_requests_url(release: Release, source: Path, addresses: WebAddresses) -> str | None:
    """Where the pull requests of the described checkout are. None if that is not known.

    That is its `origin`, if it is on the store's server or on GitHub. Otherwise it is the release's repository, if the
    release is on the described commit.
    """
    repository_url, pulls = addresses.repository, addresses.pull_requests
    server = urlsplit(repository_url)
    with suppress(GitError):
        if origin := _REMOTE.fullmatch(git(source, "remote", "get-url", "origin")):
            host, name = origin[1].lower(), origin[2]
            if host == server.hostname:
                return f"{repository_url.rsplit('/', 2)[0]}/{name}/{pulls}"
            if host == _PUBLIC_HOST:
                return f"https://{host}/{name}/pull"
    return f"{repository_url}/{pulls}" if release.commit == release.stamp.commit else None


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
