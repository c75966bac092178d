import pytest


@pytest.fixture
def to(verdaccio):
    return f"npm:{verdaccio.origin}"
