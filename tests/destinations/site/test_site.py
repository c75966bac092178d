"""What `dir`, `azure` and `s3` all do."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser
from urllib.parse import urljoin

import pytest
import requests

from packager.core.errors import PkgError
from packager.destinations.options import PruneRequest
from packager.steps.prune import prune
from tests.destinations.samples import COMMIT, file, pip_install, publish, publish_here, sent, tag, wheel
from tests.support.cli import pkg


class Page(HTMLParser):
    def __init__(self, content):
        super().__init__()
        self.elements, self.links, self.texts = set(), [], []
        self.feed(content.decode())

    def handle_starttag(self, tag, attrs):
        self.elements.add(tag)
        self.links += [value for name, value in attrs if name == "href"]

    def handle_data(self, data):
        self.texts.append(data)


def latest(site):
    return json.loads(site.files()["latest.json"])


def folder_of(site, name):
    return {path.partition("/")[2] for path in site.files() if path.startswith(f"{name}/")}


def test_a_release_lands_under_its_tag_and_a_second_run_changes_nothing(site):
    files = [file("lib-linux-x64.zip"), file("empty.txt", ""), wheel()]
    assert sent(publish(*files, "--to", site.to, "--json")) == {"SHA256SUMS", *(each.name for each in files)}
    first = site.files()
    assert folder_of(site, tag()) == {"SHA256SUMS", *(each.name for each in files)}
    assert all(first[f"{tag()}/{each.name}"] == each.read_bytes() for each in files)

    assert sent(publish(*files, "--to", site.to, "--json")) == set()
    assert site.files() == first


def test_pip_installs_the_newest_nightly_that_its_python_can_run(site):
    publish_here([wheel("1.0.dev1")], site.to, day=1)
    publish_here([wheel("1.0.dev2+g9001c69")], site.to, day=2)
    publish_here([wheel("1.0.dev3", python="<3")], site.to, day=3)
    assert pip_install(f"{site.url}simple/") == "1.0.dev2+g9001c69"


def test_latest_json_leads_to_the_files_of_the_newest_build_whichever_was_published_last(site):
    publish_here([file("lib-linux-x64.zip", "new")], site.to, day=2)
    publish_here([file("lib-linux-x64.zip", "old")], site.to, day=1)
    document = latest(site)
    assert (document["tag"], document["commit"], document["time"]) == (tag(2), COMMIT, "2026-12-02T08:00:00Z")
    asset = document["assets"][1]
    assert (asset["sha256"], asset["platforms"]) == (hashlib.sha256(b"new").hexdigest(), ["linux-x64"])
    assert requests.get(urljoin(f"{site.url}latest.json", asset["url"]), timeout=60).content == b"new"


def test_odd_names_and_titles_stay_text_and_their_links_work(site):
    names = ["a&amp;b #1.zip", "100%25 'ü'+$x.zip"]
    title = "<script>alert(1)</script> & $releases"
    publish_here([file(name, name) for name in names], site.to, title=title)
    page = Page(site.files()["index.html"])
    assert {title, *names} <= set(page.texts)
    assert b"<script>alert" not in site.files()["index.html"]
    assert {name.encode() for name in names} <= {
        requests.get(site.url + each, timeout=60).content for each in page.links
    }


def test_a_draft_is_stored_but_listed_nowhere_until_it_is_published(site):
    files = [wheel()]
    publish_here(files, site.to, draft=True)
    assert {path for path in site.files() if tag() not in path} == {"index.html"}
    assert tag().encode() not in site.files()["index.html"]
    assert not any(asset.new for asset in publish_here(files, site.to).assets)
    assert latest(site)["tag"] == tag()


def test_other_bytes_under_a_name_need_clobber(site):
    publish_here([file("a.zip", "first")], site.to)
    with pytest.raises(PkgError, match="already has other files"):
        publish_here([file("a.zip", "other")], site.to)
    assert site.files()[f"{tag()}/a.zip"] == b"first"
    publish_here([file("a.zip", "other")], site.to, clobber=True)
    assert site.files()[f"{tag()}/a.zip"] == b"other"
    assert hashlib.sha256(b"other").hexdigest().encode() in site.files()["index.html"]


def test_a_rolling_tag_holds_and_lists_only_the_last_build(site):
    publish_here([wheel("1.0.dev1", name="old")], site.to, day=1, rolling="nightly")
    publish_here([newer := wheel("1.0.dev2")], site.to, day=2, rolling="nightly")
    assert folder_of(site, "nightly") == {each["name"] for each in latest(site)["assets"]} == {"SHA256SUMS", newer.name}
    assert not any(path.startswith("simple/old") for path in site.files())


def test_jobs_that_publish_at_once_are_all_listed(site):
    jobs = [(file("a.zip"), 1), (file("b.zip"), 2), (file("c.zip"), 2)]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda job: publish_here([job[0]], site.to, day=job[1], retries=30, retry_delay=0.01), jobs))
    files = site.files()
    assert {f"{tag(day)}/{path.name}" for path, day in jobs} <= set(Page(files["index.html"]).links)
    listed = {each["name"]: each["sha256"] for each in latest(site)["assets"]}
    assert listed == {name: hashlib.sha256(files[f"{tag(2)}/{name}"]).hexdigest() for name in folder_of(site, tag(2))}
    assert files[f"{tag(2)}/SHA256SUMS"].count(b".zip") == 2


def test_prune_removes_old_prereleases_and_every_mention_of_them(site):
    publish_here([file("final.zip")], site.to, day=1, prerelease=False)
    publish_here([wheel(name="old")], site.to, day=2)
    publish_here([wheel()], site.to, day=3)
    assert [each["tag"] for each in pkg("prune", "--to", site.to, "--keep", 1, "--json").json["removed"]] == [tag(2)]
    files = site.files()
    assert not any(tag(2) in path or "old" in path or tag(2).encode() in content for path, content in files.items())
    assert {"1.0/final.zip", "simple/demo-lib/index.html", f"{tag(3)}/SHA256SUMS"} <= files.keys()


def test_prune_leaves_what_others_have_put_there(site):
    theirs = [f"{tag(1)}/before.txt", f"{tag(1)}/after.txt", "0.9-250101-0800/a.zip", "simple/theirs/index.html"]
    site.put(theirs[0], b"theirs")
    for day in (1, 2):
        publish_here([file("a.zip")], site.to, day=day)
    for path in theirs[1:]:
        site.put(path, b"theirs")
    prune(PruneRequest(to=(site.to,), keep=1))
    assert set(theirs) <= site.files().keys()
    assert folder_of(site, tag(1)) == {"before.txt", "after.txt"}


def test_a_page_that_pkg_did_not_make_is_never_replaced(site, caplog):
    site.put("index.html", b"<h1>Our home page</h1>")
    publish_here([file("a.zip")], site.to)
    assert site.files()["index.html"] == b"<h1>Our home page</h1>"
    assert "index.html" in caplog.text
    assert latest(site)["tag"] == tag()


def test_verify_finds_a_file_that_was_changed_where_it_is_served(site):
    publish_here([file("a.zip", "right")], site.to)
    pkg("verify", "--to", site.to, "--tag", tag())
    site.put(f"{tag()}/a.zip", b"wrong")
    assert "a.zip" in pkg("verify", "--to", site.to, "--tag", tag(), status=1).stderr


def test_a_damaged_entry_stops_a_release_before_it_writes(site):
    site.put(".pkg/old.json", b"{")
    with pytest.raises(PkgError, match=r"\.pkg/old\.json in .* is damaged"):
        publish_here([file("a.zip")], site.to)
    assert site.files().keys() == {".pkg/old.json"}


@pytest.mark.parametrize("name", ["simple", "Maven", "maven/nightly", "simple/demo", "engine/latest.json"])
def test_a_tag_cannot_take_the_place_of_the_sites_own_files(site, name):
    with pytest.raises(PkgError) as refused:
        publish_here([file("a.zip")], site.to, rolling=name)
    assert "the site's own files" in refused.value.details[0]


def test_a_name_that_differs_from_a_stored_one_only_in_case_is_refused(site):
    publish_here([file("lib.zip")], site.to)
    file("lib.zip").unlink()
    with pytest.raises(PkgError) as refused:
        publish_here([file("Lib.zip")], site.to)
    assert "letter case" in refused.value.details[0]


def test_a_dry_run_writes_nothing(site):
    publish_here([wheel()], site.to, dry_run=True)
    assert site.files() == {}
