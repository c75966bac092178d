"""AARs in Maven repositories, with Maven as their consumer."""

import json
import os
import re
from html import unescape
from pathlib import Path

import pytest

from packager.ecosystems.java.metadata.pom import Pom
from packager.model.manifest import Coordinates
from packager.publish import install_lines
from tests.destinations.samples import pom
from tests.ecosystems.android.samples import CLASSES, HEADER, aar, drop, loose, names, part
from tests.support.cli import pkg
from tests.support.files import read_zip, write_tree, write_zip, zip_bytes
from tests.support.tools import run

COMMIT = ("--commit", "c" * 40)
DEPENDENCY = "<dependency><groupId>org.example</groupId><artifactId>{}</artifactId><version>{}</version>{}</dependency>"


def resolved(repository, dependency):
    """The AARs that Maven fetches for this `<dependency>`, from this repository alone and with strict checksums.

    It is the dependency of a plugin with extensions, which Maven resolves without any plugin of its own.
    """
    source = f"<id>central</id><url>{repository}</url><snapshots><enabled>true</enabled></snapshots>"
    project = f"""<packaging>pom</packaging><build><plugins><plugin>
        <groupId>org.example</groupId><artifactId>empty</artifactId><version>1</version><extensions>true</extensions>
        <dependencies>{dependency}</dependencies></plugin></plugins></build>
        <repositories><repository>{source}</repository></repositories>
        <pluginRepositories><pluginRepository>{source}</pluginRepository></pluginRepositories>"""
    files = {
        "pom.xml": pom("consumer", "1", project),
        "settings.xml": "<settings/>",
        "local/org/example/empty/1/empty-1.pom": pom("empty", "1"),
        "local/org/example/empty/1/empty-1.jar": zip_bytes({"empty": ""}),
        "local/org/codehaus/plexus/plexus-utils/1.1/plexus-utils-1.1.jar": zip_bytes({"empty": ""}),
    }
    folder = write_tree("consumer", files).resolve()
    options = ["-B", "-C", "-U", "-s", "settings.xml", "-gs", "settings.xml", f"-Dmaven.repo.local={folder / 'local'}"]
    run("mvn", *options, "validate", cwd=folder, env=os.environ | {"MAVEN_OPTS": "-XX:TieredStopAtLevel=1"})
    return {path.name: path.read_bytes() for path in folder.rglob("*.aar")}


def companions(more=""):
    write_tree("java", {"engine-1.0.pom": pom("engine", "1.0", more)})
    write_zip("java/engine-1.0.jar", CLASSES)
    for kind in ("sources", "javadoc"):
        write_zip(f"java/engine-1.0-{kind}.jar", {f"us/{kind}.txt": kind})


def test_maven_resolves_an_aar_and_the_one_that_its_pom_depends_on(plain_repository):
    drop("x86")
    aar("drops/*", "--name", "codec", "--group", "org.example", "--version", "2.0", "-o", "codec")
    companions(f"<dependencies>{DEPENDENCY.format('codec', '2.0', '<type>aar</type>')}</dependencies>")
    result = aar("drops/*", "java", "--version", "1.2.3")
    assert names(result) == [f"engine-1.2.3{end}" for end in (".aar", "-sources.jar", "-javadoc.jar", ".pom")]
    assert Pom(Path("dist/engine-1.2.3.pom").read_bytes(), "").text("packaging") == "aar"
    to = ["--to", f"maven:{plain_repository.origin}", *COMMIT]
    for folder in ("codec", "dist"):
        pkg("release", "--from", folder, *to)
    plain_repository.requests.clear()
    pkg("release", *to)
    assert plain_repository.writes == []
    assert Path("repository/org/example/engine/1.2.3/engine-1.2.3-sources.jar").exists()
    files = [Path("codec/codec-2.0.aar"), Path("dist/engine-1.2.3.aar")]
    found = resolved(plain_repository.origin, DEPENDENCY.format("engine", "1.2.3", "<type>aar</type>"))
    assert found == {each.name: each.read_bytes() for each in files}


def test_maven_resolves_the_dependency_that_a_sites_page_shows(folder):
    drop("x86")
    loose("drops/*", "--group", "org.example")
    pkg("release", "--to", folder.to, *COMMIT)
    page = unescape(Path("site/index.html").read_text())
    assert 'implementation("org.example:engine:1.2.3")' in page
    [dependency] = re.findall("<dependency>.*?</dependency>", page, re.DOTALL)
    assert resolved(f"{folder.url}maven/", dependency) == {
        "engine-1.2.3.aar": Path("dist/engine-1.2.3.aar").read_bytes()
    }


def test_a_loose_aar_has_the_coordinates_of_its_pom_and_a_snapshot_resolves(plain_repository):
    package = part("x86", name="engine-1.0-SNAPSHOT.aar")
    write_tree("parts", {"engine-1.0-SNAPSHOT.pom": pom("engine", "1.0-SNAPSHOT", "<packaging>aar</packaging>")})
    pkg("release", "parts/*", "--version", "1.0", "--to", f"maven:{plain_repository.origin}", *COMMIT)
    found = resolved(plain_repository.origin, DEPENDENCY.format("engine", "1.0-SNAPSHOT", "<type>aar</type>"))
    assert found["engine-1.0-SNAPSHOT.aar"] == package.read_bytes()


def test_an_aar_that_is_released_without_its_pom_gets_one_with_its_packaging(plain_repository):
    drop("x86")
    loose("drops/*", "--group", "org.example")
    record = json.loads(Path("dist/release.json").read_text())
    record["artifacts"] = [each for each in record["artifacts"] if each["kind"] != "pom"]
    write_tree("dist", {"release.json": json.dumps(record)})
    for name in ("engine-1.2.3.pom", "SHA256SUMS"):
        Path("dist", name).unlink()
    pkg("release", "--to", f"maven:{plain_repository.origin}", "--to", "dir:site", *COMMIT)
    for root in ("repository", "site/maven"):
        assert Pom(Path(root, "org/example/engine/1.2.3/engine-1.2.3.pom").read_bytes(), "").text("packaging") == "aar"


def test_the_poms_of_single_abis_become_one_unless_they_differ():
    for abi in ("arm64-v8a", "x86"):
        part(abi, name=f"{abi}/engine-{abi}-1.0.aar")
        write_tree("parts", {f"{abi}/engine-{abi}-1.0.pom": pom(f"engine-{abi}", "1.0", "<packaging>aar</packaging>")})
    assert names(aar("parts/*")) == ["engine-1.0.aar", "engine-1.0.pom"]
    assert Pom(Path("dist/engine-1.0.pom").read_bytes(), "").coordinates() == Coordinates(
        "engine", "1.0", "org.example"
    )
    write_tree("parts", {"x86/engine-x86-1.0.pom": pom("engine-x86", "1.0", "<name>Other</name>")})
    assert "different POMs" in aar("parts/*", status=1).stderr


@pytest.mark.parametrize("source", ["nightly", "dir:site@newest"])
def test_a_promoted_aar_and_its_companions_are_those_of_the_version_itself(source):
    drop("x86", HEADER)
    companions()
    inputs = ["drops/*", "java", "--sbom", "--time", "2026-12-25T08:00Z"]
    aar(*inputs, "--version", "1.2.0", "--nightly", "-o", "nightly")
    pkg("release", "--from", "nightly", "--prerelease", "--to", "dir:site", *COMMIT)
    direct = aar(*inputs, "--version", "1.3.0", "-o", "direct").json["artifacts"]
    promoted = pkg("promote", source, "--version", "1.3.0", *COMMIT, "--json").json["artifacts"]
    assert {each["name"]: each["sha256"] for each in promoted} == {each["name"]: each["sha256"] for each in direct}
    assert json.loads(read_zip("dist/engine-1.3.0.aar")["prefab/prefab.json"])["version"] == "1.3.0"
    assert '"pkg:maven/org.example/engine@1.3.0?type=aar"' in Path("dist/engine-1.3.0.aar.cdx.json").read_text()


def test_an_aar_is_downloaded_by_its_kind_and_platform():
    drop("x86")
    loose("drops/*", "--group", "org.example")
    pkg("release", "--to", "dir:site", *COMMIT)
    files = pkg("download", "dir:site@latest", "--kind", "aar", "--platform", "android-x86", "-o", "got", "--json").json
    assert [each["name"] for each in files["files"]] == ["engine-1.2.3.aar"]


def test_the_lines_for_a_plain_folder_name_the_aar():
    engine = [Coordinates("engine", "1.0", "org.example", type="aar")]
    assert '"org.example:engine:1.0@aar"' in install_lines.gradle_from_files("https://example.org/", engine).text
    command = install_lines.maven_from_files("https://example.org/", engine, has_pom=False).text
    assert all(each in command for each in ("-Dfile=engine-1.0.aar", "-Dpackaging=aar"))
