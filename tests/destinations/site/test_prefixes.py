"""Several components of a monorepo in one site."""

import json
from urllib.parse import urljoin

import pytest
import requests

from packager.core.errors import PkgError
from packager.destinations.access import Access
from packager.destinations.connect import connect_store
from packager.destinations.site import folder as folder_module
from tests.destinations.samples import file, maven_files, pip_install, publish, publish_here, sent, tag, wheel
from tests.destinations.site.test_entries import edit_entry
from tests.support.cli import pkg

PREFIXES = ["", "engine/", "engine-", "libs/engine/", "libs/tools-"]


def test_each_component_has_its_own_latest_json_and_badge(site):
    for day, prefix in enumerate(PREFIXES, 1):
        publish(file("a.zip", prefix), "--to", site.to, f"--tag-prefix={prefix}", day=day)
    files = site.files()
    for day, prefix in enumerate(PREFIXES, 1):
        document = json.loads(files[f"{prefix}latest.json"])
        assert document["tag"] == prefix + tag(day)
        url = urljoin(f"{site.url}{prefix}latest.json", document["assets"][1]["url"])
        assert requests.get(url, timeout=60).text == prefix
    assert files["index.html"].count(b'class="latest"') == len(PREFIXES)
    assert sum(path.startswith(".pkg/") and path.count("/") == 1 for path in files) == len(PREFIXES)


def test_a_release_with_a_prefix_is_installed_verified_and_unchanged_by_a_rerun(site):
    arguments = [wheel(), "--to", site.to, "--tag-prefix", "libs/engine/", "--json"]
    publish(*arguments)
    first = site.files()
    assert "latest.json" not in first
    assert (sent(publish(*arguments)), site.files()) == (set(), first)
    assert pip_install(f"{site.url}simple/") == "1.0.dev1"
    pkg("verify", "--to", site.to, "--tag", f"libs/engine/{tag()}")


def test_a_backport_does_not_become_its_components_latest(folder):
    for day, name in enumerate(["engine/v2.0", "tools/v9.0", "engine/v1.1"], 1):
        prefix = name.partition("v")[0]
        publish(file("a.zip"), "--to", folder.to, "--tag-prefix", prefix, "--tag", name, day=day, prerelease=False)
    assert json.loads(folder.files()["engine/latest.json"])["tag"] == "engine/v2.0"


def test_pruning_one_component_leaves_the_others(site):
    for name in ("engine", "tools"):
        for day in (1, 2):
            publish(*maven_files(name, f"1.0-rc{day}"), "--to", site.to, "--tag-prefix", f"{name}/", day=day)
    before = site.files()
    pkg("prune", "--to", site.to, "--keep", 1, "--tag-prefix", "engine/")
    after = site.files()
    assert not any("engine" in path and (tag(1) in path or "rc1" in path) for path in after)
    assert all(after[path] == before[path] for path in before if "tools" in path or "rc2" in path)


@pytest.mark.parametrize("tags", [("engine", "engine/nightly"), ("libs/engine/nightly", "Libs")])
def test_one_release_cannot_be_inside_the_folder_of_another(site, tags):
    publish_here([file("a.zip")], site.to, rolling=tags[0])
    before = site.files()
    with pytest.raises(PkgError) as refused:
        publish_here([file("a.zip")], site.to, rolling=tags[1])
    assert "inside the folder" in refused.value.details[0]
    assert site.files() == before


def test_a_release_that_an_earlier_version_tagged_maven_lives_beside_the_repository(site):
    publish_here([file("a.zip", "old")], site.to, rolling="other")
    for path, content in site.files().items():
        site.put(path.replace("other", "maven"), content)
    edit_entry(site, "maven", tag="maven")
    for day in (2, 3):
        publish_here(maven_files(version=f"1.0-rc{day}"), site.to, day=day)
    pkg("prune", "--to", site.to, "--keep", 1)
    pkg("verify", "--to", site.to, "--tag", "maven")
    publish_here([file("b.zip")], site.to, day=4, rolling="maven")
    files = site.files().keys()
    assert {"maven/b.zip", "maven/org/example/demo/1.0-rc3/demo-1.0-rc3.jar"} <= files
    assert "maven/a.zip" not in files


def test_listing_a_release_in_a_folder_reads_none_of_its_files(folder, monkeypatch):
    publish_here([file("a.zip")], folder.to)
    monkeypatch.delattr(folder_module, "file_sha256")
    assert connect_store(folder.to, Access()).list_files(tag(), ())["a.zip"].size == len("content")
