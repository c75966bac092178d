"""What the contract tests and the fault tests need to know of a destination."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass

import requests

from tests.destinations import loopback
from tests.destinations.samples import file, publish_here


@dataclass
class Setup:
    """A destination that is ready for a release."""

    to: str
    state: Callable
    """Returns a value that any write to the destination changes."""
    build: Callable = lambda content: [file("a.zip", content)]
    """Writes files that the destination takes. Another `content` gives other bytes under the same names."""
    put: Callable | None = None
    """For a release store: `put(tag, name, content)` adds a file to a release as somebody else would."""
    notes: Callable | None = None
    """For a store that links to others: returns the notes of its only release."""
    is_rewritten: bool = False
    """It is a local file that nobody has downloaded, so each build replaces it."""


def fetch(url):
    return requests.get(url, timeout=60).content


@dataclass
class Target:
    """A destination behind a proxy that a test makes go wrong."""

    to: str
    files: list
    proxy: loopback.Server
    secret: str
    is_announced: Callable = lambda: True
    """Whether what lists the release is there, and true."""
    download: Callable = lambda asset: fetch(asset.url)
    """Returns the bytes that the destination has for a published asset."""
    is_upload: Callable | None = None
    """Whether a request carries a file, for a destination whose uploads do not have the file's name."""

    def assert_whole(self):
        """Another run finds every file served and nothing to write."""
        self.proxy.requests.clear()
        assets = publish_here(self.files, self.to).assets
        assert self.proxy.writes == []
        assert {path.name for path in self.files} <= {asset.name for asset in assets}
        assert all(hashlib.sha256(self.download(asset)).hexdigest() == asset.sha256 for asset in assets)
        assert self.is_announced()
