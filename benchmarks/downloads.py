"""Download and verify a release with one large asset, from servers on loopback."""

from collections.abc import Callable, Mapping
from shlex import quote

from benchmarks import inputs
from benchmarks.measuring import Cost, measure
from tests.support.azurite import azurite
from tests.support.github import GitHub


def _publish_and_download(destination: str, environment: Mapping[str, str]) -> Cost:
    measure(f"pkg release {quote(str(inputs.large_asset()))} --version 1.0 --to {destination}", environment)
    return measure(f"pkg download {destination}@latest --out got", environment)


def from_github() -> dict[str, Cost]:
    with GitHub() as github:
        own = _publish_and_download("github", github.environment | {"GITHUB_SHA": "0" * 39 + "1"})
        folder = f"{github.address}/{github.repository.name}/releases/download/1.0"
        files = f"{folder}/{inputs.large_asset().name} {folder}/SHA256SUMS"
        by_hand = measure(f"curl -fsSL --remote-name-all {files}; sha256sum --check SHA256SUMS")
        return {"pkg": own, "curl, `sha256sum`": by_hand}


def from_azurite() -> dict[str, Cost]:
    with azurite() as account:
        account.container("builds").create_container()
        return {"pkg": _publish_and_download("azure:builds", account.environment)}


DOWNLOADS: dict[str, Callable[[], dict[str, Cost]]] = {
    "download 1.5 GiB from a stand-in GitHub": from_github,
    "download 1.5 GiB from Azurite": from_azurite,
}
