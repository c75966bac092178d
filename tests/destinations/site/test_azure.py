import base64
import hashlib
import json
import os
import random
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

from packager.core.errors import PkgError, UsageError
from packager.destinations.options import PruneRequest
from packager.destinations.site.azure.account import BLOCK_SIZE
from packager.steps.prune import prune
from tests.destinations import loopback
from tests.destinations.samples import file, publish, publish_here, tag, wheel
from tests.support import azurite as azurite_server
from tests.support.cli import pkg

LARGE = random.Random(1).randbytes(2 * BLOCK_SIZE + 1)
CONNECTION = "AZURE_STORAGE_CONNECTION_STRING"


def blocks(azure):
    return [request for request in azure.proxy.writes if "comp=block&" in f"{request.target}&"]


def use(monkeypatch, variables):
    monkeypatch.delenv(CONNECTION)
    for name, value in variables.items():
        monkeypatch.setenv(name if name == CONNECTION else f"AZURE_STORAGE_{name}", value)


def test_blobs_have_their_digest_and_type_and_latest_json_is_written_last(azure):
    files = [file("large.tar.gz", LARGE), file("a.jar"), wheel()]
    assert publish(*files, "--to", azure.to).stdout.strip().endswith(f"/night%20ly/index.html#{tag()}")
    assert azure.proxy.writes[-1].path.endswith("/latest.json")
    assert all("Content-MD5" in request.headers for request in azure.proxy.writes)
    for path in files:
        assert azure.properties(f"{tag()}/{path.name}").metadata == {
            "sha256": hashlib.sha256(path.read_bytes()).hexdigest()
        }
    types = {
        f"{tag()}/large.tar.gz": "application/gzip",
        f"{tag()}/a.jar": "application/java-archive",
        f"{tag()}/SHA256SUMS": "text/plain; charset=utf-8",
        "index.html": "text/html; charset=utf-8",
        "latest.json": "application/json",
    }
    assert {path: azure.properties(path).content_settings.content_type for path in types} == types
    assert azure.properties("latest.json").content_settings.cache_control == "no-cache"

    azure.proxy.requests.clear()
    publish_here(files, azure.to)
    assert azure.proxy.writes == []
    assert not any("large" in request.path for request in azure.proxy.requests)


def test_an_interrupted_upload_sends_only_the_blocks_that_are_missing(azure):
    files = [file("large.zip", LARGE)]
    usual = azure.proxy.answer
    azure.proxy.interfere(loopback.be_busy, lambda request: request.body == LARGE[-1:])
    with pytest.raises(PkgError, match="503"):
        publish_here(files, azure.to, retries=0)
    assert f"{tag()}/large.zip" not in azure.files()

    azure.proxy.answer, azure.proxy.requests = usual, []
    publish_here(files, azure.to)
    assert [request.body for request in blocks(azure)] == [LARGE[-1:]]
    assert azure.files()[f"{tag()}/large.zip"] == LARGE


def test_bytes_that_are_damaged_on_the_way_are_sent_again(azure):
    def damage(request, usual):
        return usual(replace(request, body=bytes([request.body[0] ^ 1]) + request.body[1:]))

    azure.proxy.interfere(
        damage, loopback.once_each(lambda each: ".zip" in each.path and b"Block" not in each.body[:99] and each.body)
    )
    publish_here([file("large.zip", LARGE), file("small.zip", "small")], azure.to)
    assert (azure.files()[f"{tag()}/large.zip"], azure.files()[f"{tag()}/small.zip"]) == (LARGE, b"small")


def test_a_blob_that_another_program_stored_is_compared_by_its_bytes(azure):
    azure.put(f"{tag()}/a.zip", b"content")
    assert not publish_here([file("a.zip", "content")], azure.to).assets[0].new


def test_other_peoples_blobs_are_neither_downloaded_nor_listed(azure):
    azure.put(f"{tag()}/<img src=x>.zip", b"content")
    publish_here([file("a.zip")], azure.to)
    assert b"img src" not in azure.files()["index.html"]
    assert not any("img" in request.path for request in azure.proxy.requests)


def test_a_truncated_blob_that_kept_its_metadata_is_not_listed_again(azure):
    publish_here([file("a.zip")], azure.to)
    metadata = azure.properties(f"{tag()}/a.zip").metadata
    azure.container.upload_blob(f"night ly/{tag()}/a.zip", b"cont", overwrite=True, metadata=metadata)
    with pytest.raises(PkgError, match="no longer has the files"):
        publish_here([file("b.zip")], azure.to)


@pytest.mark.parametrize("status", [403, 404])
@pytest.mark.parametrize("hierarchical", [False, True], ids=["flat", "hierarchical"])
def test_wheels_are_published_by_a_role_that_may_not_ask_for_the_accounts_kind(azure, status, hierarchical):
    refusal = loopback.Answer(status, headers={"x-ms-error-code": "AuthorizationPermissionMismatch"})
    azure.proxy.interfere(lambda request, usual: refusal, lambda request: "restype=account" in request.target)
    if hierarchical:  # Azurite has no such accounts, so this is the blob that one would show for the folder.
        azure.container.upload_blob("night ly/.pkg", b"", metadata={"hdi_isfolder": "true"})
    publish_here([wheel()], azure.to)
    assert "simple/demo-lib/index.html" in azure.files()
    assert ("simple/demo-lib/" in azure.files()) != hierarchical


def test_an_interrupted_prune_is_finished_by_the_next_and_no_page_leads_nowhere(azure):
    for day in (1, 2):
        publish_here([file("a.zip")], azure.to, day=day)
    azure.proxy.interfere(loopback.lose_answer, loopback.once_each(lambda request: request.method == "DELETE"))
    with pytest.raises(PkgError):
        prune(PruneRequest(to=(azure.to,), keep=1, retries=0))
    assert tag(1).encode() not in azure.files()["index.html"]
    assert [each.tag for each in prune(PruneRequest(to=(azure.to,), keep=1, retry_delay=0))] == [tag(1)]
    assert not any(tag(1) in path for path in azure.files())


SPELLINGS = {
    "an-account-and-its-key": lambda account, sas: {"ACCOUNT": account.url, "KEY": account.key},
    "an-account-and-a-token": lambda account, sas: {"ACCOUNT": f"{account.url}/", "SAS_TOKEN": f"?{sas}\r\n"},
    "an-address-with-its-token": lambda account, sas: {"ACCOUNT": f"{account.url}?{sas}"},
    "a-connection-string-with-a-token": lambda account, sas: {
        CONNECTION: f"BlobEndpoint={account.url};SharedAccessSignature={sas}"
    },
    "a-connection-string-in-quotes-and-lines": lambda account, sas: {
        CONNECTION: f'"{account.connection_string.replace(";", "; ").replace("; ", ";" + chr(10), 1)};"\n'
    },
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_credentials_can_be_given_as(azure, monkeypatch, spelling):
    use(monkeypatch, SPELLINGS[spelling](azure.account, azure.account.sas(azure.name)))
    released = publish_here([wheel()], azure.to)
    assert released.url == f"{azure.account.url}/{azure.name}/night%20ly/index.html#{tag()}"
    assert not any(b"sig=" in content for content in azure.files().values())


MISTAKES = {
    "no-account": (lambda account, name: {}, "no Azure storage account"),
    "no-credential": (lambda account, name: {"ACCOUNT": account.url}, "no credential"),
    "a-key-for-a-connection-string": (lambda account, name: {CONNECTION: "ab+cd/ef"}, "not a list of"),
    "a-key-that-is-cut-short": (lambda account, name: {"ACCOUNT": account.url, "KEY": "abcde"}, "cannot sign in"),
    "another-key": (lambda account, name: {"ACCOUNT": account.url, "KEY": "b3RoZXI="}, "403"),
    "a-token-that-a-shell-has-cut": (lambda account, name: {"ACCOUNT": f"{account.url}?sp=rw"}, "no signature"),
    "an-old-token": (lambda account, name: {"ACCOUNT": f"{account.url}?{account.sas(name, hours=-1)}"}, "403"),
    "a-token-to-read": (lambda account, name: {"ACCOUNT": f"{account.url}?{account.sas(name, 'rl')}"}, "allow writing"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_nothing_is_written_with(azure, monkeypatch, mistake):
    variables, said = MISTAKES[mistake]
    azure.container.set_container_access_policy({})  # Azurite lets a wrong credential read a public container.
    use(monkeypatch, variables(azure.account, azure.name))
    with pytest.raises(PkgError) as refused:
        publish_here([file("a.zip")], azure.to)
    assert type(refused.value) is PkgError
    assert said in " ".join([refused.value.message, *refused.value.details])
    assert azure.proxy.writes == []


@pytest.mark.parametrize("place", ["Builds", "ab", "a--b", "builds/../x", "https://host.invalid/builds?sig=abc"])
def test_a_place_that_is_no_container_is_refused(place):
    with pytest.raises(UsageError, match="needs CONTAINER"):
        publish_here([file("a.zip")], f"azure:{place}")


def test_a_missing_container_is_made_private_and_not_by_a_dry_run(azure, caplog):
    container = azure.account.container(f"{azure.name}-new")
    publish_here([file("a.zip")], f"azure:{azure.name}-new", dry_run=True)
    assert not container.exists()
    publish_here([file("a.zip")], f"azure:{azure.name}-new")
    assert container.get_container_properties().public_access is None
    assert "private" in caplog.text


def test_a_public_container_is_verified_without_a_credential(azure, monkeypatch):
    publish_here([file("a.zip")], azure.to)
    use(monkeypatch, {"ACCOUNT": azure.account.url})
    azure.proxy.requests.clear()
    pkg("verify", "--to", azure.to, "--tag", tag())
    assert any(request.path.endswith("a.zip") for request in azure.proxy.requests)


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for `az` is a shell script")
def test_an_identity_is_used_only_when_asked_for(tls, monkeypatch):
    from azure.identity import AzureCliCredential, DefaultAzureCredential

    # This leaves out the identity of the machine, which would ask the cloud's metadata address.
    monkeypatch.setenv("AZURE_TOKEN_CREDENTIALS", "AzureCliCredential")
    assert [type(each) for each in DefaultAzureCredential().credentials] == [AzureCliCredential]
    now = int(time.time())
    claims = {
        "iss": "https://sts.windows.net/x/",
        "aud": "https://storage.azure.com",
        "iat": 1,
        "nbf": 1,
        "exp": now * 2,
    }
    parts = [json.dumps(each).encode() for each in ({"alg": "none", "typ": "JWT"}, claims, "unsigned")]
    token = ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)
    file("az", f"#!/bin/sh\necho '{json.dumps({'accessToken': token, 'expires_on': now + 3600})}'\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path('build').resolve()}{os.pathsep}{os.environ['PATH']}")

    with azurite_server.azurite(tls) as account:
        monkeypatch.setenv("AZURE_STORAGE_ACCOUNT", account.url)
        with pytest.raises(PkgError, match="no credential"):
            publish_here([file("a.zip")], "azure:builds")
        with pytest.raises(PkgError, match="is not trusted"):
            publish_here([file("a.zip")], "azure:builds", azure_identity=True)
        result = publish(
            file("a.zip"), "--to", "azure:builds", "--azure-identity", "--debug", env={"REQUESTS_CA_BUNDLE": tls[0]}
        )
        assert token not in result.stdout + result.stderr
        assert (
            account.container("builds", connection_verify=tls[0]).download_blob(f"{tag()}/a.zip").readall()
            == b"content"
        )
