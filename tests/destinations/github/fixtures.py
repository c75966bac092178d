"""The GitHub stand-in, which the tests of `publish` and of the release steps use too."""

import pytest

from tests.destinations.rows import size_limit
from tests.publish.builds import COMMIT
from tests.support.github import GitHub


@pytest.fixture
def github(_own_folder_and_environment, monkeypatch):
    """The stand-in, with the environment of a workflow in its repository."""
    with GitHub() as server:
        for name, value in (server.environment | {"GITHUB_SHA": COMMIT}).items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def small_limit():
    """Files of more than 2,000 bytes are too large for GitHub. One test goes by the real limit."""
    with size_limit("github", 2000):
        yield
