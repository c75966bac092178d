"""Every destination on a network that goes wrong, and against a server that is after its credentials."""

import base64
import hashlib
import json
from contextlib import suppress
from urllib.parse import parse_qs, quote

import pytest

from packager.core.errors import PkgError
from packager.destinations.site.azure.account import BLOCK_SIZE
from packager.destinations.site.s3.parts import PART_SIZE
from packager.publish.retrying import TransientError
from tests.destinations import loopback
from tests.destinations.central.fixtures import signed
from tests.destinations.loopback import Answer, once_each
from tests.destinations.npm.packages import tarball
from tests.destinations.samples import COMMIT, file, maven_files, nupkg, publish, publish_here, tag, wheel
from tests.destinations.setups import Target, fetch
from tests.support import portal


def azure_with_key(given):
    site = given("azure")
    files = [file("large.zip", bytes(BLOCK_SIZE + 1))]
    return Target(
        site.to,
        files,
        site.proxy,
        site.account.key,
        lambda: json.loads(fetch(f"{site.url}latest.json"))["tag"] == tag(),
    )


def azure_with_sas(given):
    site = given("azure")
    sas = site.account.sas(site.name)
    given("monkeypatch").setenv(
        "AZURE_STORAGE_CONNECTION_STRING", f"BlobEndpoint={site.account.url};SharedAccessSignature={sas}"
    )
    return Target(site.to, [file("a.zip")], site.proxy, parse_qs(sas)["sig"][0])


def index(given):
    proxy = given("index")
    return Target(f"pypi:{proxy.origin}", [wheel(name=given("unique"))], proxy, "pypi-not-a-real-token")


def maven(given):
    gitea = given("gitea")
    return Target(f"maven:{gitea.url('maven')}", maven_files(given("unique")), given("gitea_proxy"), gitea.token)


def snapshot(given):
    server = given("plain_repository")
    metadata = f"{server.origin}/org/example/demo/maven-metadata.xml"

    def is_announced():
        return fetch(f"{metadata}.sha1").decode() == hashlib.sha1(fetch(metadata)).hexdigest()

    return Target(f"maven:{server.origin}", maven_files(version="1-SNAPSHOT"), server, "maven-pass-word", is_announced)


def nuget(given):
    server = given("gitea")
    return Target(f"nuget:{server.url('nuget')}", [nupkg(given("unique"))], given("gitea_proxy"), server.token)


def s3(given):
    site = given("s3")

    def is_announced():
        return not site.leftovers() and json.loads(fetch(f"{site.url}latest.json"))["tag"] == tag()

    return Target(site.to, [file("large.zip", bytes(PART_SIZE + 1))], site.proxy, site.account.key, is_announced)


def npm(given):
    registry, name = given("verdaccio"), f"@acme/{given('unique')}"
    return Target(
        f"npm:{registry.origin}",
        [tarball(name, optionalDependencies={f"{name}-any": "1.0.0-rc1"}), tarball(f"{name}-any")],
        given("npm_proxy"),
        registry.token,
        is_announced=lambda: registry.packument(name)["dist-tags"]["next"] == "1.0.0-rc1",
        is_upload=lambda request: b"_attachments" in request.body,
    )


def central(given):
    server, stand_in = given("portal_server"), given("portal")

    def download(asset):
        [deployment] = stand_in.deployments.values()
        return deployment.files[asset.url.partition(f"/{deployment.id}/download/")[2]]

    return Target(
        f"central:{server.origin}",
        signed(version="1.0-rc1"),
        server,
        portal.PASSWORD,
        is_announced=lambda: stand_in.states == ["VALIDATED"],
        download=download,
    )


def gitea(given):
    repository = given("new_gitea_repository")(COMMIT)

    def is_announced():
        [release] = repository.releases()
        is_public = not release["draft"] and repository.tags() == {tag(): COMMIT}
        return is_public and repository.names(tag()) == ["SHA256SUMS", "a.zip"]

    return Target(repository.to[0], [file("a.zip")], repository.proxy, repository.server.token, is_announced)


def targets(*more):
    makers = [azure_with_key, s3, gitea, index, maven, central, npm, nuget, *more]
    return pytest.mark.parametrize("target", makers, indirect=True)


@pytest.fixture
def target(request):
    return request.param(request.getfixturevalue)


@targets(snapshot)
@pytest.mark.parametrize("fault", [loopback.lose_answer, loopback.act_and_fail, loopback.be_busy, loopback.cut_answer])
def test_one_run_outlasts_a_fault_on_each_of_its_requests(target, fault):
    usual = target.proxy.answer
    target.proxy.interfere(fault, once_each())
    publish_here(target.files, target.to, retries=100)
    target.proxy.answer = usual
    target.assert_whole()


@targets()
def test_an_upload_that_stalls_is_given_up_and_made_again(target):
    name = target.files[0].name.encode()
    stalled = []

    def names_the_file(request):
        return name in request.target.encode() or b"filename=" in request.body

    def is_first_upload(request):
        if first := not stalled and request.writes and (target.is_upload or names_the_file)(request):
            stalled.append(request)
        return first

    target.proxy.interfere(loopback.stall, is_first_upload)
    publish_here(target.files, target.to, timeout=2, retries=20)
    assert stalled
    target.assert_whole()


@targets()
def test_a_run_that_ends_at_any_write_is_finished_by_the_next(target):
    target.proxy.interfere(loopback.lose_answer, once_each(lambda request: request.writes))
    for attempt in range(50):
        with suppress(TransientError):
            publish_here(target.files, target.to, retries=0)
            assert attempt > 0
            break
    target.assert_whole()


@targets()
def test_the_wait_that_a_server_asks_for_reaches_the_retry_logic(target):
    busy = Answer(503, headers={"Retry-After": "86400"})
    target.proxy.interfere(lambda request, usual: busy, lambda request: request.writes)
    with pytest.raises(TransientError) as failure:
        publish_here(target.files, target.to)
    assert (failure.value.retry_after, len(target.proxy.writes)) == (86400, 1)


def echo(request, usual):
    """Refuse, and repeat every credential in each form that a server has it."""
    scheme, _, value = request.headers.get("Authorization", "").partition(" ")
    login = base64.b64decode(value).decode() if scheme == "Basic" else ""
    signature = parse_qs(request.target).get("sig")
    said = f"{login} {request.headers.get('X-NuGet-ApiKey')} {value} {signature} {request.target}"
    return Answer(403, said.encode(), {"Content-Type": "text/plain"})


@targets(azure_with_sas)
@pytest.mark.parametrize("fault", [echo, loopback.lose_answer])
def test_no_secret_is_in_any_output(target, fault):
    target.proxy.interfere(fault, once_each(lambda request: request.writes))
    result = publish(*target.files, "--to", target.to, "--retries", 20, "--debug", "--json", status=int(fault is echo))
    logins = [each.headers.get("Authorization", "") for each in target.proxy.writes]
    forms = {target.secret, quote(target.secret), quote(target.secret, safe="")}
    forms |= {login.split()[1] for login in logins if login.startswith("Basic")}
    assert not [form for form in forms if form in result.stdout + result.stderr]
    assert ("403" if fault is echo else "trying again") in result.stderr


@targets(azure_with_sas)
@pytest.mark.parametrize("writes", [False, True], ids=["reads", "writes"])
def test_no_credential_follows_a_redirect(target, serve, writes):
    elsewhere = serve(lambda request: Answer(404))
    redirected = []

    def redirect(request, usual):
        redirected.append(request)
        return Answer(307, headers={"Location": f"{elsewhere.origin}/moved"})

    target.proxy.interfere(redirect, lambda request: request.writes == writes)
    with suppress(PkgError):
        publish_here(target.files, target.to, retries=0)
    assert has_credential(redirected[0])
    assert not any(request.writes or has_credential(request) for request in elsewhere.requests)


def has_credential(request):
    return "sig=" in request.target or bool({"Authorization", "X-NuGet-ApiKey"} & request.headers.keys())
