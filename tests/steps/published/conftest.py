import pytest

from tests.destinations.conftest import azure, azurite, serve, unique  # noqa: F401
from tests.destinations.github.fixtures import github, small_limit  # noqa: F401
from tests.publish.stores import InFolder, OnGitHub


@pytest.fixture(params=["github", "folder"])
def store(request):
    return OnGitHub(request.getfixturevalue("github")) if request.param == "github" else InFolder()
