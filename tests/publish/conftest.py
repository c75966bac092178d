import pytest

from tests.destinations.conftest import _gitea, serve  # noqa: F401
from tests.destinations.gitea.fixtures import new_gitea_repository, on_gitea  # noqa: F401
from tests.destinations.github.fixtures import github, small_limit  # noqa: F401
from tests.publish.stores import store_named


@pytest.fixture(params=["github", "gitea"])
def forge(request):
    """Each store that shows notes and makes tags."""
    return store_named(request, request.param)
