"""A server that answers 202, which means that it has no answer yet."""

import pytest

from packager.core.errors import PkgError
from tests.destinations.loopback import Answer, server
from tests.publish.builds import packaged, publish


def test_a_read_that_is_answered_with_202_is_repeated_only_as_often_as_asked(github, monkeypatch):
    # The tenth answer ends a client that would otherwise never stop.
    with server(lambda request: Answer(202 if len(api.requests) < 10 else 400)) as api:
        monkeypatch.setenv("GITHUB_API_URL", api.origin)
        with pytest.raises(PkgError, match="answered with 202"):
            publish(packaged(), retries=2)
    assert len(api.requests) == 3
