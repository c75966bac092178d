"""Finding the repository, and being let in."""

import pytest

from tests.publish.builds import (
    COMMIT,
    OTHER_COMMIT,
    only_release,
    packaged,
    publish,
    refused,
)
from tests.support.github import GitHub


@pytest.mark.parametrize(
    ("variables", "state", "cause"),
    [
        pytest.param({"GITHUB_TOKEN": ""}, {}, "no GitHub token", id="no-token"),
        pytest.param({"GITHUB_TOKEN": "expired"}, {}, "does not accept the token", id="a-wrong-token"),
        pytest.param({}, {"may_push": False}, "contents: write", id="a-token-that-only-reads"),
        pytest.param({"GITHUB_REPOSITORY": "acme/motor"}, {}, "no repository acme/motor", id="a-wrong-repository"),
        pytest.param({"GITHUB_REPOSITORY": ""}, {}, "--to github:OWNER/NAME", id="no-repository"),
        pytest.param({}, {"commits": {OTHER_COMMIT}}, f"no commit {COMMIT}", id="a-commit-that-was-never-pushed"),
    ],
)
def test_access_is_checked_before_any_destination_is_written_to(github, monkeypatch, tmp_path, variables, state, cause):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    vars(github.repository).update(state)
    assert cause in refused(github, packaged(), to=("dir:site", "github"))
    assert not (tmp_path / "site").exists()


@pytest.mark.parametrize("remote", ["git@example.invalid:acme/engine.git", "https://example.invalid/acme/engine/"])
def test_the_origin_remote_names_the_repository(github, repository, monkeypatch, remote):
    monkeypatch.delenv("GITHUB_REPOSITORY")
    repository.git("remote", "add", "origin", remote)
    publish(packaged())
    only_release(github)


def test_an_enterprise_server_is_reached_below_its_api_path(monkeypatch):
    with GitHub(enterprise=True) as github:
        for name, value in github.environment.items():
            monkeypatch.setenv(name, value + "/" * name.endswith("URL"))
        publish(packaged())
        only_release(github)
        assert {request.path.split("/repos/")[0] for request in github.requests} == {"/api/v3", "/api/uploads"}
