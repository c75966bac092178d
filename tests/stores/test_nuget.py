import json
from pathlib import Path

import pytest

from packager.core.errors import PkgError
from tests.stores.loopback import Answer
from tests.stores.samples import file, nupkg, publish, publish_here, sent
from tests.support.cli import pkg
from tests.support.compiled import library
from tests.support.dotnet import consume, printing_values
from tests.support.files import read_zip, zip_bytes


def test_dotnet_restores_and_runs_what_went_to_gitea_and_a_second_run_sends_nothing(gitea, gitea_proxy, unique):
    built = library("demo", "linux-x64", value=42)
    pkg("nuget", built, "--name", f"Demo.{unique}", "--version", "1.0", "--time", "2026-12-01T08:00Z")
    arguments = ["--to", f"nuget:{gitea.url('nuget')}", "--json"]
    assert sent(publish(*arguments, prerelease=False)) == {path.name for path in Path("dist").glob("*.nupkg")}
    assert sent(publish(*arguments, prerelease=False)) == set()
    assert len(gitea_proxy.writes) == 1
    assert consume(gitea.url("nuget"), f"Demo.{unique}", "1.0.0", printing_values("demo")) == "42"


@pytest.mark.parametrize(
    ("version", "served"), [("1.0-RC1", "1.0.0-rc1"), ("1.02.3.0-a+g9001c69", "1.2.3-a"), ("1.2.3.4-a", "1.2.3.4-a")]
)
def test_a_package_is_found_again_under_its_normalised_version(gitea, unique, version, served):
    files = [nupkg(unique.upper(), version)]
    for new in (True, False):
        [found] = publish_here(files, f"nuget:{gitea.url('nuget')}").assets
        assert (found.new, found.url.rpartition("/")[2]) == (new, f"{unique}.{served}.nupkg")


def test_a_signature_that_the_feed_has_added_is_no_difference_but_other_content_is(gitea, gitea_proxy, unique):
    served = zip_bytes(read_zip(nupkg(unique)) | {".signature.p7s": "of the feed"})
    gitea_proxy.interfere(lambda request, usual: Answer(200, served), lambda request: request.path.endswith(".nupkg"))
    assert not publish_here([nupkg(unique)], f"nuget:{gitea.url('nuget')}").assets[0].new
    with pytest.raises(PkgError, match="already has other files"):
        publish_here([nupkg(unique, value="2")], f"nuget:{gitea.url('nuget')}")


def test_a_feed_that_is_slow_to_serve_a_new_package_does_not_fail_the_release(gitea, gitea_proxy, unique):
    files = [nupkg(unique)]
    gitea_proxy.interfere(lambda request, usual: Answer(404), lambda request: request.path.endswith(".nupkg"))
    assert publish_here(files, f"nuget:{gitea.url('nuget')}").assets[0].new
    with pytest.raises(PkgError, match="does not serve it"):
        publish_here(files, f"nuget:{gitea.url('nuget')}", retries=1)


def test_a_feed_may_name_another_host_for_pushes_but_a_redirect_may_not(gitea, serve, unique):
    pushes = serve(lambda request: Answer(202))
    packages = serve(lambda request: Answer(404))
    resources = {"PackagePublish/2.0.0": pushes.origin, "PackageBaseAddress/3.0.0": packages.origin}
    document = {"resources": [{"@type": kind, "@id": url} for kind, url in resources.items()]}
    feed = serve(lambda request: Answer(200, json.dumps(document).encode()))
    redirecting = serve(lambda request: Answer(302, headers={"Location": feed.origin}))

    with pytest.raises(PkgError, match="cannot take this release"):
        publish_here([nupkg(unique)], f"nuget:{redirecting.origin}")
    assert pushes.requests == []
    publish_here([nupkg(unique)], f"nuget:{feed.origin}")
    assert [request.headers["X-NuGet-ApiKey"] for request in pushes.requests] == [gitea.token]
    assert not any("X-NuGet-ApiKey" in request.headers for request in packages.requests)


def test_a_feed_that_wants_a_login_gets_the_key_as_its_password(gitea, gitea_proxy, unique, monkeypatch):
    gitea_proxy.interfere(lambda request, usual: Answer(401), lambda request: "Authorization" not in request.headers)
    with pytest.raises(PkgError, match="401"):
        publish_here([nupkg(unique)], f"nuget:{gitea.url('nuget')}")
    monkeypatch.setenv("NUGET_USERNAME", "builder")
    assert publish_here([nupkg(unique)], f"nuget:{gitea.url('nuget')}").assets[0].new


def test_an_address_that_is_no_service_index_is_explained(gitea):
    with pytest.raises(PkgError, match="is no service index") as refused:
        publish_here([nupkg()], f"nuget:{gitea.url('nuget').removesuffix('index.json')}")
    assert "index.json" in refused.value.hint


def test_all_that_stands_in_the_way_is_told_before_anything_is_sent(gitea, gitea_proxy, unique, monkeypatch):
    monkeypatch.delenv("NUGET_API_KEY")
    with pytest.raises(PkgError) as refused:
        publish_here([file("a.nupkg"), nupkg(unique, "1.0-a"), nupkg(unique, "1.0.0-A")], f"nuget:{gitea.url('nuget')}")
    expected = ["no nuspec", "the same id and version", "NUGET_API_KEY"]
    assert [words in detail for words, detail in zip(expected, refused.value.details, strict=True)] == [True] * 3
    assert gitea_proxy.writes == []
