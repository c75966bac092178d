"""The lines in the release notes work when they are pasted."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from packager.model.manifest import Coordinates
from packager.publish import install_lines
from tests.destinations.github.faults import strike
from tests.destinations.samples import file, maven_files, wheel
from tests.publish.builds import COMMIT, publish
from tests.support import real
from tests.support.cli import pkg
from tests.support.files import write_tree
from tests.support.github import GitHub
from tests.support.jars import write_drops
from tests.support.tools import run, tool

VERSION = {"version": "1.0", "nightly": True, "time": "2026-12-01T08:00Z"}
SITE = {"to": ("github", "dir:site"), "site_url": "https://example.invalid/get"}


def release(*files, stamp=(), **options):
    return publish(files=tuple(map(str, files)), stamp=VERSION | dict(stamp), commit=COMMIT, **options)


def snippets(github, name):
    """The code blocks for one tool, as a reader copies them."""
    sections = re.findall(rf"<summary>{name}</summary>(.*?)</details>", github.repository.releases[-1].body, re.DOTALL)
    return [token.content for text in sections for token in MarkdownIt().parse(text) if token.type == "fence"]


def paste(lines, check=True):
    """Run lines in the folder `user`, where pip has no index and installs into `user/installed`."""
    for program in ("curl", "sha256sum"):
        tool(program)
    Path("user").mkdir(exist_ok=True)
    pip = f'pip() {{ {shlex.quote(sys.executable)} -m pip --isolated "$@" --no-index --no-cache-dir -t installed; }}'
    environment = os.environ | {"PIP_CONFIG_FILE": os.devnull, "MAVEN_OPTS": "-Dmaven.repo.local=local"}
    return run("sh", "-c", f"{pip}\n{lines}", cwd="user", env=environment, check=check)


@pytest.mark.parametrize("others", [0, 2, 200])
def test_pip_installs_the_wheel_that_fits_from_the_release_itself(github, others):
    foreign = [wheel("1.0.dev1+cpu", platform=f"other_{number}", value=" foreign") for number in range(others)]
    release(wheel("1.0.dev1+cpu"), *foreign)
    (lines,) = snippets(github, "pip")
    assert lines.count("\n") <= 4
    paste(lines)
    assert Path("user/installed/demo_lib.py").read_text() == "version = '1.0.dev1+cpu'\n"


def test_variants_of_one_project_are_not_installed_together(github):
    release(wheel("1.0.dev1+cpu"), wheel("1.0.dev1+cu126"))
    assert [("cpu" in lines, "cu126" in lines) for lines in snippets(github, "pip")] == [(True, False), (False, True)]


@pytest.mark.parametrize("enterprise", [False, True])
def test_curl_lines_that_were_written_for_a_draft_work_once_it_is_public(enterprise, monkeypatch):
    with GitHub(enterprise=enterprise) as github:
        for name, value in github.environment.items():
            monkeypatch.setenv(name, value)
        files = file("engine-android.zip"), file("engine+1-linux-x64.zip", "for Linux")
        release(*files, stamp={"tag_prefix": "engine/"}, draft=True)
        (lines,) = snippets(github, "curl")
        release(*files, stamp={"tag_prefix": "engine/"})
        assert "engine+1-linux-x64.zip: OK" in paste(lines).stdout


def test_the_curl_lines_fail_for_a_damaged_file(github):
    release(file("engine.zip"))
    next(each for each in github.repository.releases[0].assets if each.name == "engine.zip").path.write_text("damaged")
    done = paste(*snippets(github, "curl"), check=False)
    assert (done.returncode, done.stdout) == (1, "engine.zip: FAILED\n")


def test_the_curl_lines_of_a_rolling_release_also_fetch_the_next_build(github):
    release(file("engine-1.0-261201-0800.zip", "first"), rolling="nightly")
    (lines,) = snippets(github, "curl")
    release(file("engine-1.0-261202-0800.zip", "second"), rolling="nightly", stamp={"time": "2026-12-02T08:00Z"})
    paste(lines)
    assert Path("user/engine-nightly.zip").read_text() == "second"


def test_maven_gets_the_jars_of_the_release_itself_into_its_local_repository(github):
    shutil.copytree(real.maven_install_plugin(), "user/local")
    write_tree("user", {".mvn/maven.config": "--offline"})
    release(*maven_files(classifiers=["linux-x64", "sources"], more="<name>As published</name>"))
    lines, elements = snippets(github, "Maven")
    paste(lines)
    folder = Path("user/local/org/example/demo/1.0-rc1")
    assert {path.name for path in folder.glob("*.jar")} == {"demo-1.0-rc1.jar", "demo-1.0-rc1-linux-x64.jar"}
    assert "As published" in (folder / "demo-1.0-rc1.pom").read_text()
    assert [each.findtext("classifier") for each in ElementTree.fromstring(elements)] == [None, "linux-x64"]


def test_a_main_jar_that_has_every_platform_is_the_only_dependency(github):
    write_drops()
    pkg("merge-jars", "drops/*", "--classifiers", "--group", "com.example", "--version", "1.4.0")
    publish(prerelease=False)
    assert len(list(Path("dist").glob("*.jar"))) > 2
    assert re.findall("implementation(.*)", *snippets(github, "Gradle")) == ['("com.example:onnxruntime:1.4.0")']


def test_a_site_is_named_only_if_its_address_is_known(github):
    files = wheel(), *maven_files()
    release(*files, to=SITE["to"])
    assert "/simple/" not in github.repository.releases[0].body
    release(*files, stamp={"time": "2026-12-02"}, **SITE)
    release(*files, stamp={"time": "2026-12-03"}, to=SITE["to"])
    assert snippets(github, "pip") == [
        "pip install --extra-index-url https://example.invalid/get/simple/ demo-lib==1.0.dev1\n"
    ]
    assert "<url>https://example.invalid/get/maven/</url>" in snippets(github, "Maven")[0]
    assert 'implementation("org.example:demo:1.0-rc1")' in snippets(github, "Gradle")[0]


def test_a_draft_names_the_registries_that_get_its_files_later(github):
    registries = ("pypi:http://127.0.0.1:9/legacy/", "maven:http://127.0.0.1:9/m2")
    release(wheel(), *maven_files(), draft=True, **SITE | {"to": (*SITE["to"], *registries)})
    assert "--extra-index-url http://127.0.0.1:9/simple/ " in snippets(github, "pip")[0]
    assert "<url>http://127.0.0.1:9/m2/</url>" in snippets(github, "Maven")[0]


def test_a_private_repository_shows_no_address_that_needs_a_login(github):
    github.repository.is_private = True
    release(wheel(), *maven_files(), **SITE)
    assert snippets(github, "pip")
    assert "/releases/download/" not in github.repository.releases[0].body


def test_jobs_end_with_the_same_notes_in_any_order_and_reruns_change_nothing(github):
    Path("header.md").write_text("Hello")
    jobs = [([wheel()], SITE), (maven_files(), {"notes_header": "header.md"}), ([file("engine.zip")], {})]
    bodies = set()
    for order in (jobs, jobs[::-1]):
        github.reset()
        for files, options in order:
            release(*files, **options)
        bodies.add(github.repository.releases[0].body)
        github.requests.clear()
        for files, options in order:
            release(*files, **options)
        assert github.writes == []
    (body,) = bodies
    assert all(text in body for text in ("Hello", "get/simple/", "install-file", "engine.zip http"))


def test_a_job_writes_its_part_again_if_another_job_overwrote_it(github):
    def other_job_writes_last(request, act):
        answer = act()
        (found,) = github.repository.releases
        found.body = re.sub(r'"notes":\{.*\}\} -->', '"notes":{}} -->', found.body)
        return answer

    strike(github, "update_release", other_job_writes_last)
    release(*maven_files())
    release(file("engine.zip"))
    assert snippets(github, "Gradle")


def test_addresses_and_names_stay_text_in_each_language():
    url, jars = """http://example.invalid/a&b'"$x\\/""", [Coordinates("<a>", "$1", "g&g")]
    pom = ElementTree.fromstring(f"<project>{install_lines.maven_from_repository(url, jars).text}</project>")
    assert (pom.findtext(".//url"), pom.findtext(".//artifactId")) == (url, "<a>")
    gradle = install_lines.gradle_from_repository(url, jars).text
    assert r"""uri("http://example.invalid/a&b'\"\$x\\/")""" in gradle
    assert "setAllowInsecureProtocol(true)" in gradle
    words = shlex.split(install_lines.pip_from_index(url, jars).text)
    assert words[3:] == [url, "--trusted-host", "example.invalid", "<a>==$1"]
