"""Repositories on a real Gitea server. The tests of `publish` use them too."""

import os

import pytest

from tests.destinations import loopback
from tests.publish import builds
from tests.publish.stores import OnGitea


@pytest.fixture
def new_gitea_repository(_gitea, serve, _own_folder_and_environment, monkeypatch):
    """Makes a repository behind a proxy, and sets the token. `commits` are the hashes that the test builds with."""

    def make(*commits, server=_gitea, **settings):
        monkeypatch.setenv("GITEA_TOKEN", server.token)
        proxy = serve(loopback.forwarding(server.origin))
        return OnGitea(server, proxy, f"demo{os.urandom(5).hex()}", commits, settings)

    return make


@pytest.fixture
def on_gitea(new_gitea_repository):
    """A public repository with the commits of `tests.publish.builds`."""
    return new_gitea_repository(builds.COMMIT, builds.OTHER_COMMIT)
