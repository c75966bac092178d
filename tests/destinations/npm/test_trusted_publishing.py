"""Trusted publishing, with a stand-in for the token exchange in front of Verdaccio, which has none."""

import json
import re
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.destinations import loopback
from tests.destinations.loopback import Answer, once_each
from tests.destinations.npm.packages import family, refusal, tarball
from tests.destinations.samples import publish, publish_here, sent

EXCHANGE = "/-/npm/v1/oidc/token/exchange/package/"
IDENTITY = "identity-of-the-job"


class Exchange:
    """Gives a token for each trusted package. All packages are private, and a token opens only its own."""

    def __init__(self, real_token):
        self.real_token = real_token
        self.untrusted = set()

    def __call__(self, request, usual):
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if request.path.startswith(EXCHANGE):
            name = request.path.removeprefix(EXCHANGE)
            if request.method != "POST" or token != IDENTITY or name in self.untrusted:
                return Answer(404, b'{"message": "no trusted publisher"}')
            return Answer(201, json.dumps({"token": f"minted-for-{name}"}).encode())
        if token != f"minted-for-{request.path[1:].partition('/-/')[0]}":
            return Answer(404)
        headers = request.headers | {"Authorization": f"Bearer {self.real_token}"}
        return usual(loopback.Request(request.method, request.target, headers, request.body))


@pytest.fixture
def exchange(verdaccio, npm_proxy, monkeypatch):
    npm_proxy.interfere(made := Exchange(verdaccio.token))
    monkeypatch.setenv("NPM_TOKEN", "")  # What an unset secret of the CI system becomes.
    monkeypatch.setenv("NPM_ID_TOKEN", IDENTITY)
    return made


def uploads(proxy):
    return [request for request in proxy.writes if request.method == "PUT"]


def test_the_identity_of_an_actions_job_is_traded_for_each_package(exchange, npm_proxy, to, serve, unique):
    runner = serve(lambda request: Answer(200, json.dumps({"value": IDENTITY}).encode()))
    job = {
        "NPM_ID_TOKEN": "",
        "ACTIONS_ID_TOKEN_REQUEST_URL": f"{runner.origin}/token?api-version=2.0",
        "ACTIONS_ID_TOKEN_REQUEST_TOKEN": "runner-token",
    }
    arguments = [*family(f"@acme/{unique}"), "--to", to, "--debug", "--json"]
    result = publish(*arguments, env=job)
    assert len(sent(result)) == len({request.headers["Authorization"] for request in uploads(npm_proxy)}) == 4
    assert runner.requests[0].headers["Authorization"] == "Bearer runner-token"
    assert parse_qs(urlsplit(runner.requests[0].target).query) == {
        "api-version": ["2.0"],
        "audience": ["npm:127.0.0.1"],
    }
    assert not re.search(f"minted-for|runner-token|{IDENTITY}", result.stdout + result.stderr)
    assert sent(publish(*arguments, env=job)) == set()


def test_a_package_that_does_not_trust_the_job_stops_the_release_before_any_upload(exchange, npm_proxy, to, unique):
    exchange.untrusted.add(unique)
    said = refusal(family(unique), "dir:site", to)
    assert f"does not trust this job to publish {unique}\n" in said
    assert "first version needs NPM_TOKEN" in said
    assert (uploads(npm_proxy), Path("site").exists()) == ([], False)


def test_other_bytes_in_a_private_package_are_found_before_the_first_write(exchange, to, unique):
    publish_here([tarball(unique)], to)
    assert "already has other files" in refusal([tarball(unique, value="2")], "dir:site", to)
    assert not Path("site").exists()


def test_a_private_platform_package_of_another_job_is_found(exchange, to, unique):
    root, *platforms = family(unique)
    publish_here(platforms, to)
    assert publish_here([root], to).assets[0].new


def test_a_tag_that_would_have_to_move_is_refused(exchange, to, unique):
    old = tarball(unique, "1.0.0")
    for path in (old, tarball(unique, "2.0.0")):
        publish_here([path], to, prerelease=False)
    assert "trusted publishing cannot do" in refusal([old], to, prerelease=False, latest=True)


def test_a_run_outlasts_a_lost_answer_to_each_request(exchange, npm_proxy, _verdaccio, to, unique):
    npm_proxy.interfere(loopback.lose_answer, once_each())
    publish_here(family(unique), to, retries=100)
    assert list(_verdaccio.packument(unique)["versions"]) == ["1.0.0-rc1"]
