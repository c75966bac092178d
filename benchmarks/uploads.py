"""Send one large asset to servers on loopback, and then run the same release again."""

import sys
from collections.abc import Callable, Mapping
from shlex import quote

from benchmarks import inputs
from benchmarks.measuring import Cost, measure
from tests.support.azurite import azurite
from tests.support.github import GitHub


def _twice(destination: str, environment: Mapping[str, str], state: Callable[[], object]) -> dict[str, Cost]:
    """`state` changes whenever the server is sent the asset."""
    named = "--version 1.0 --time 2026-01-01"
    script = f"pkg release {quote(str(inputs.large_asset()))} --prerelease {named} --to {destination}"
    first = measure(script, environment)
    sent = state()
    again = measure(script, environment)
    if state() != sent:
        sys.exit(f"the second run sent the asset to {destination} again")
    return {"pkg": first, "pkg, run again": again}


def to_github() -> dict[str, Cost]:
    with GitHub() as github:
        commit = "0" * 39 + "1"
        return _twice("github", github.environment | {"GITHUB_SHA": commit}, lambda: list(github.uploaded))


def to_azurite() -> dict[str, Cost]:
    with azurite() as account:
        (container := account.container("builds")).create_container()

        def state() -> list[str]:
            return [blob.etag for blob in container.list_blobs() if blob.size == inputs.UPLOAD_SIZE]

        return _twice("azure:builds", account.environment, state)


UPLOADS: dict[str, Callable[[], dict[str, Cost]]] = {
    "send 1.5 GiB to a stand-in GitHub": to_github,
    "send 1.5 GiB to Azurite": to_azurite,
}
