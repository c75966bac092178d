"""GitHub, Gitea and a folder behind one interface, for tests that change a release by hand."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from tests.destinations.gitea.repository import GiteaRepository
from tests.publish.builds import checksums, only_release
from tests.support.files import write_tree


class Page(NamedTuple):
    """What a forge shows of a release."""

    tag: str
    title: str
    body: str
    prerelease: bool


class OnGitHub:
    to = ("github",)

    def __init__(self, github):
        self._github, self._repository = github, github.repository

    @property
    def write_count(self):
        return len(self._github.writes)

    def tags(self):
        return self._repository.tags

    def add_release(self, tag, files=None, **fields):
        self._repository.add_release(tag, files or {}, **fields)

    def edit(self, tag, change):
        self._release(tag).body = change(self._release(tag).body)

    def only_release(self, files, beside=()):
        found = only_release(self._github, files, beside)
        return Page(found.tag_name, found.name, found.body, found.prerelease)

    def _release(self, tag):
        return next((each for each in self._repository.releases if each.tag_name == tag), None)

    def files(self, tag):
        release = self._release(tag)
        return {name: release.read(name) for name in release.digests} if release else {}

    def put(self, tag, name, content):
        self.delete(tag, name)
        self._repository.add_asset(self._release(tag), name, content)

    def delete(self, tag, name):
        release = self._release(tag)
        release.assets[:] = [asset for asset in release.assets if asset.name != name]

    def as_first_version(self):
        """Leave the releases as the first version of `pkg` did, with `SHA256SUMS` as the only record."""
        for release in self._repository.releases:
            release.body = release.body and release.body.replace(',"typed":true', "")
            for asset in release.assets:
                asset.content_type = re.sub("; pkg-sha256=.*", "", asset.content_type)


class OnGitea(GiteaRepository):
    @property
    def write_count(self):
        return len(self.proxy.writes)

    def edit(self, tag, change):
        release = self.release(tag)
        self.api("PATCH", f"releases/{release['id']}", json={"body": change(release["body"])})

    def only_release(self, files, beside=()):
        """As `builds.only_release`."""
        [found] = self.releases()
        assert not found["draft"]
        assert self.files(found["tag_name"]) == {**files, "SHA256SUMS": checksums(files), **dict(beside)}
        return Page(found["tag_name"], found["name"], found["body"], found["prerelease"])


class InFolder:
    to = ("dir:site",)

    def files(self, tag):
        return {path.name: path.read_bytes() for path in Path("site", tag).glob("*")}

    def put(self, tag, name, content):
        write_tree(Path("site", tag), {name: content})

    def delete(self, tag, name):
        Path("site", tag, name).unlink()

    def as_first_version(self):
        """The first version of `pkg` wrote the same entry for a finished release."""
        assert not any("pending" in json.loads(path.read_bytes()) for path in Path("site/.pkg").glob("*.json"))


def store_named(request, scheme):
    if scheme == "dir":
        return InFolder()
    return request.getfixturevalue("on_gitea") if scheme == "gitea" else OnGitHub(request.getfixturevalue("github"))
