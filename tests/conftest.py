import os
import re

import pytest
from hypothesis import settings

from tests.support.repository import Repository

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

_STEERS_PKG = re.compile(
    r"(GITHUB|GH|PKG|AZURE|TWINE|NUGET|ACTIONS|GIT)_.*|MAVEN_(USERNAME|PASSWORD)|TF_BUILD|SOURCE_DATE_EPOCH"
)


@pytest.fixture(autouse=True)
def _own_folder_and_environment(tmp_path, monkeypatch):
    """Each test starts in an empty folder, with none of the credentials or settings of the machine around it."""
    monkeypatch.chdir(tmp_path)
    for name in filter(_STEERS_PKG.fullmatch, list(os.environ)):
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    # A test that forgets its stand-in must fail on loopback, not reach the default host.
    monkeypatch.setenv("GITHUB_API_URL", "http://127.0.0.1:9")


@pytest.fixture
def repository(_own_folder_and_environment):
    """The test's folder as a checkout, three commits after `v1.17.0`."""
    made = Repository()
    made.commit("Release 1.17.0", tag="v1.17.0")
    for subject in ("First change", "Second change", "Third change"):
        made.commit(subject)
    return made
