"""Send one large asset to servers on loopback, and then run the same release again."""

import sys
from collections.abc import Callable, Mapping
from shlex import quote

from benchmarks import inputs
from benchmarks.measuring import Cost, measure
from tests.support.azurite import azurite
from tests.support.github import GitHub
from tests.support.minio import minio

_MOST_MEBIBYTES = 128


def _twice(destination: str, environment: Mapping[str, str], state: Callable[[], object]) -> dict[str, Cost]:
    """`state` changes whenever the server is sent the asset."""
    named = "--version 1.0 --time 2026-01-01"
    script = f"pkg release {quote(str(inputs.large_asset()))} --prerelease {named} --to {destination}"
    first = measure(script, environment)
    sent = state()
    again = measure(script, environment)
    if state() != sent:
        sys.exit(f"the second run sent the asset to {destination} again")
    if first.mebibytes > _MOST_MEBIBYTES:
        sys.exit(f"sending the asset to {destination} took {first.mebibytes:.0f} MiB, more than {_MOST_MEBIBYTES}")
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


def to_minio() -> dict[str, Cost]:
    with minio() as account:
        (client := account.client()).create_bucket(Bucket="builds")

        def state() -> list[object]:
            stored = client.list_objects_v2(Bucket="builds")["Contents"]
            return [each["LastModified"] for each in stored if each["Size"] == inputs.UPLOAD_SIZE]

        own = _twice("s3:builds", account.environment, state)
        asset = quote(str(inputs.large_asset()))
        program = 'import boto3, sys; boto3.client("s3").upload_file(sys.argv[1], "builds", "by-hand")'
        plain = f"python -c {quote(program)} {asset}"
        return own | {
            "boto3's `upload_file`": measure(plain, account.environment),
            "`sha256sum`, `upload_file`": measure(f"sha256sum {asset}; {plain}", account.environment),
        }


UPLOADS: dict[str, Callable[[], dict[str, Cost]]] = {
    "send 1.5 GiB to a stand-in GitHub": to_github,
    "send 1.5 GiB to Azurite": to_azurite,
    "send 1.5 GiB to MinIO": to_minio,
}
