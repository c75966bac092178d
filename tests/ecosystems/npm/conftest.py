import pytest

from tests.support.verdaccio import verdaccio


@pytest.fixture(scope="session")
def registry():
    with verdaccio() as server:
        yield server
