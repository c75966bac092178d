import pytest

from tests.publishing.builds import COMMIT
from tests.support.github import GitHub


@pytest.fixture
def github(_own_folder_and_environment, monkeypatch):
    """The stand-in, with the environment of a workflow in its repository."""
    with GitHub() as server:
        for name, value in (server.environment | {"GITHUB_SHA": COMMIT}).items():
            monkeypatch.setenv(name, value)
        yield server
