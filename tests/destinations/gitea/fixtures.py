"""Repositories on a real Gitea server. The tests of `publish` use them too."""

import os

import pytest

from tests.destinations import loopback
from tests.destinations.samples import COMMIT, file, tag
from tests.destinations.setups import Setup, Target
from tests.publish import builds
from tests.publish.stores import OnGitea

__all__ = ["gitea_setup", "gitea_target", "new_gitea_repository", "on_gitea"]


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


@pytest.fixture
def gitea_setup(new_gitea_repository):
    repository = new_gitea_repository(COMMIT)
    return Setup(
        repository.to[0],
        lambda: len(repository.proxy.writes),
        put=repository.put,
        notes=lambda: repository.releases()[0]["body"],
    )


@pytest.fixture
def gitea_target(new_gitea_repository):
    repository = new_gitea_repository(COMMIT)

    def is_announced():
        [release] = repository.releases()
        is_public = not release["draft"] and repository.tags() == {tag(): COMMIT}
        return is_public and repository.names(tag()) == ["SHA256SUMS", "a.zip"]

    return Target(repository.to[0], [file("a.zip")], repository.proxy, repository.server.token, is_announced)
