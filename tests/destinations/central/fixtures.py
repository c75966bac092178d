"""The Portal's stand-in, as the contract tests, the fault tests and the destination's own tests use it."""

import pytest

from tests.destinations.samples import CENTRAL_FIELDS, file, maven_files
from tests.support.portal import PASSWORD, USER, Portal


def signed(**options):
    """The files of a component that Central takes. The stand-in does not verify signatures."""
    files = maven_files(**{"version": "1.0", "classifiers": ["sources", "javadoc"], "more": CENTRAL_FIELDS} | options)
    return [*files, *(file(f"{path.name}.asc") for path in files)]


@pytest.fixture
def portal(request):
    return Portal(lists_deployments=getattr(request, "param", True))


@pytest.fixture
def portal_server(portal, serve, tmp_path, monkeypatch):
    """Serves `portal`, with its credentials set."""
    monkeypatch.setenv("MAVEN_USERNAME", USER)
    monkeypatch.setenv("MAVEN_PASSWORD", PASSWORD)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return serve(portal)
