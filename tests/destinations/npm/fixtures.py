"""Verdaccio behind a proxy, as the contract tests, the fault tests and the destination's own tests use it."""

from dataclasses import replace

import pytest

from tests.destinations import loopback
from tests.support import verdaccio as verdaccio_server


@pytest.fixture(autouse=True)
def _no_default_npm_registry(_own_folder_and_environment, monkeypatch):
    """A test that forgets to name its registry must fail on loopback."""
    monkeypatch.delenv("NPM_CONFIG_REGISTRY", raising=False)
    monkeypatch.setenv("npm_config_registry", "http://127.0.0.1:9")


@pytest.fixture(scope="session")
def _verdaccio():
    with verdaccio_server.verdaccio(body_limit="10mb") as server:
        yield server


@pytest.fixture
def npm_proxy(_verdaccio, serve):
    return serve(loopback.forwarding(_verdaccio.origin))


@pytest.fixture
def verdaccio(_verdaccio, npm_proxy, monkeypatch):
    """Verdaccio behind `npm_proxy`, with its token set."""
    monkeypatch.setenv("NPM_TOKEN", _verdaccio.token)
    return replace(_verdaccio, origin=npm_proxy.origin)
