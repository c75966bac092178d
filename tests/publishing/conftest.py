from dataclasses import replace

import pytest

from packager.publish.github import GitHub as Destination
from tests.publishing.builds import COMMIT
from tests.support.github import GitHub


@pytest.fixture
def github(_own_folder_and_environment, monkeypatch):
    """The stand-in, with the environment of a workflow in its repository."""
    with GitHub() as server:
        for name, value in (server.environment | {"GITHUB_SHA": COMMIT}).items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def small_limit(monkeypatch):
    """Files of more than 2,000 bytes are too large for GitHub. One test goes by the real limit."""
    monkeypatch.setattr(Destination, "limits", replace(Destination.limits, file_size=2000))
