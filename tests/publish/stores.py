"""GitHub and a folder behind one interface, for tests that change a release by hand."""

import json
import re
from pathlib import Path

from tests.support.files import write_tree


class OnGitHub:
    to = ("github",)

    def __init__(self, github):
        self._repository = github.repository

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
