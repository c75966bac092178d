"""The lines to paste on a site's page, and `--site-url`."""

import base64
import hashlib
import json
import os
import re
import shlex
import sys
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.destinations import loopback
from tests.destinations.samples import file, maven_files, maven_resolve, publish, publish_here, tag, wheel
from tests.destinations.site.test_entries import pruned
from tests.destinations.site.test_site import latest
from tests.support.cli import pkg
from tests.support.tools import run

BROWSER = """
const [address, blocks, script] = JSON.parse(require("fs").readFileSync(0, "utf8"));
new Function("location", "document", script)(new URL(address), {querySelectorAll: () => blocks});
console.log(JSON.stringify(blocks.map(block => block.textContent)));
"""


def lines_on(site, address):
    """The snippets by title, as a browser shows them at `address`. Node runs the page's script."""
    page = site.files()["index.html"].decode()
    found = re.findall(r'<dt>(\w+)</dt><dd><pre(?: data-http="([^"]*)")?>([^<]*)</pre>', page)
    texts = [unescape(text) for _, _, text in found]
    if script := re.search("<script>(.*)</script>", page, re.DOTALL):
        assert f"script-src 'sha256-{base64.b64encode(hashlib.sha256(script[1].encode()).digest()).decode()}'" in page
        blocks = [{"textContent": unescape(text), "dataset": {"http": unescape(http)}} for _, http, text in found]
        texts = json.loads(run("node", "-e", BROWSER, input=json.dumps([address, blocks, script[1]])).stdout)
    lines = {}
    for (title, _, _), text in zip(found, texts, strict=True):
        lines.setdefault(title, []).append(text)
    return lines


def require_working(lines, files):
    [pip], [maven], [curl] = lines["pip"], lines["Maven"], lines["curl"]
    options = ["--isolated", "--no-cache-dir", "--target", "installed"]
    # The index takes the place of PyPI, which must not be asked.
    arguments = shlex.split(pip.replace("--extra-index-url", "--index-url"))
    run(sys.executable, "-m", *arguments, *options, env=os.environ | {"PIP_CONFIG_FILE": os.devnull})
    assert Path("installed/demo_lib.py").exists()
    pasted = ElementTree.fromstring(f"<project>{maven}</project>")
    url, name, version, group = (pasted.findtext(f".//{each}") for each in ("url", "artifactId", "version", "groupId"))
    assert maven_resolve(url, name, version, group).read_bytes() == files[1].read_bytes()
    assert f'uri("{url}")' in lines["Gradle"][0]
    run("sh", "-c", curl)
    assert Path(files[0].name).read_bytes() == files[0].read_bytes()


def build():
    return [file("it's $a&b.zip"), *maven_files(classifiers=["sources"]), wheel()]


def test_the_lines_work_without_an_address_being_given(site):
    publish_here(files := build(), site.to)
    require_working(lines_on(site, f"{site.url}index.html#{tag()}"), files)


def test_the_lines_work_in_a_folder_whose_address_means_something_to_a_shell(folder, serve):
    publish_here(files := build(), folder.to)
    server = serve(loopback.files_in(Path.cwd()))
    Path("it's $a&(b)").symlink_to("site")
    require_working(lines_on(folder, f"{server.origin}/it's $a&(b)/?query"), files)


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_only_a_page_without_tls_tells_pip_and_gradle_to_allow_that(folder, scheme):
    publish_here(build(), folder.to)
    lines = lines_on(folder, f"{scheme}://builds.example:8080/a/")
    assert f"{scheme}://builds.example:8080/a/simple/" in lines["pip"][0]
    assert ("--trusted-host builds.example:8080 " in lines["pip"][0]) == (scheme == "http")
    assert ("AllowInsecureProtocol" in lines["Gradle"][0]) == (scheme == "http")


def test_the_site_url_is_printed_written_and_remembered(site):
    url = "https://cdn.example/builds/"
    released = publish(wheel(), "--to", site.to, "--site-url", url.rstrip("/"), "--json").json
    assert released["url"] == f"{url}index.html#{tag()}"
    assert all(each["url"] == f"{url}{tag()}/{each['name']}" for each in released["assets"])
    publish_here([wheel()], site.to, day=2)
    assert pruned(site) == [tag(1)]
    assert latest(site)["assets"][0]["url"] == f"{url}{tag(2)}/SHA256SUMS"
    assert b"<script" not in site.files()["index.html"]
    assert f"{url}simple/" in lines_on(site, "")["pip"][0]
    pkg("verify", "--to", site.to, "--tag", tag(2))


def test_only_the_latest_build_and_the_latest_full_release_have_lines(folder):
    publish_here([wheel("1.0")], folder.to, prerelease=False, site_url=folder.url)
    for day in range(2, 7):
        publish_here([wheel(f"1.1.dev{day}")], folder.to, day=day)
    assert [line.split()[-1] for line in lines_on(folder, "")["pip"]] == ["demo-lib==1.1.dev6", "demo-lib==1.0"]


def test_no_maven_line_leads_to_the_files_of_another_release(folder):
    publish_here(maven_files(version="1.0"), folder.to, prerelease=False, site_url=folder.url)
    publish_here(maven_files(version="1.0", value="nightly"), folder.to, day=2)
    lines = lines_on(folder, "")
    assert (len(lines["curl"]), len(lines["Maven"]), len(lines["Gradle"])) == (2, 1, 1)
