import pytest


@pytest.fixture(autouse=True)
def _pkg_on_path(pkg_on_path):
    """The manual and the examples call `pkg` by its name."""
