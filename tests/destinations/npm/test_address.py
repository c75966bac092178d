"""`--to npm` without an address, which the real npm is asked for."""

import pytest

from tests.destinations.npm.packages import family, refusal, tarball
from tests.destinations.samples import publish_here
from tests.support.files import write_tree
from tests.support.tools import tool

DEAD = "http://127.0.0.1:9"


@pytest.fixture(autouse=True)
def _own_npm_settings(tmp_path, monkeypatch):
    tool("npm")
    write_tree(".", {"package.json": "{}"})
    for name in ("userconfig", "globalconfig", "cache"):
        monkeypatch.setenv(f"npm_config_{name}", str(tmp_path / name))


def test_the_general_registry_is_used(verdaccio, unique, monkeypatch):
    monkeypatch.setenv("npm_config_registry", f"{verdaccio.origin}/")
    assert publish_here([tarball(f"@acme/{unique}")], "npm").url == f"{verdaccio.origin}/@acme%2f{unique}"
    assert verdaccio.packument(f"@acme/{unique}")


def test_the_registry_of_the_scope_comes_first_even_inside_a_workspace(verdaccio, unique, monkeypatch):
    project = {"package.json": '{"workspaces": ["member"]}', "member/package.json": '{"name": "member"}'}
    write_tree(".", project | {".npmrc": f"\r\n@acme:registry = {verdaccio.origin}\r\n"})
    monkeypatch.chdir("member")
    publish_here([tarball(f"@acme/{unique}", publishConfig={"registry": DEAD})], "npm")
    assert verdaccio.packument(f"@acme/{unique}")


def test_the_publish_config_of_the_root_also_leads_its_platform_packages(verdaccio, npm_proxy, unique):
    publish_here(family(unique, publishConfig={"registry": verdaccio.origin}), "npm")
    assert len(npm_proxy.writes) == 4


def test_an_address_in_the_option_beats_the_publish_config(verdaccio, to, unique):
    publish_here([tarball(unique, publishConfig={"registry": DEAD})], to)
    assert verdaccio.packument(unique)


def test_packages_for_several_registries_are_refused(verdaccio, npm_proxy):
    said = refusal([tarball("one", publishConfig={"registry": verdaccio.origin}), tarball("two")], "npm")
    assert "several registries" in said
    assert f"two@1.0.0-rc1: {DEAD}" in said
    assert npm_proxy.requests == []


def test_without_npm_the_credential_is_asked_for_first_and_then_the_address(monkeypatch):
    files = [tarball("demo")]
    monkeypatch.setenv("PATH", "")
    assert "there is no credential" in refusal(files, "npm")
    monkeypatch.setenv("NPM_TOKEN", "not-a-real-token")
    said = refusal(files, "npm")
    assert "there is no npm on PATH" in said
    assert "--to npm:URL" in said
