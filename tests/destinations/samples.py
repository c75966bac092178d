"""Small packages to publish, and their consumers."""

import os
import sys
from datetime import UTC, datetime
from pathlib import Path

from packager.core.stamping import StampRequest
from packager.destinations.options import ReleaseRequest
from packager.steps.release import release
from tests.support.cli import pkg
from tests.support.files import write_tree, write_zip, zip_bytes
from tests.support.tools import run

COMMIT = "9001c69" + "0" * 33
CENTRAL_FIELDS = """<name>Demo</name><description>By S&oslash;ren</description><url>https://example.invalid</url>
<licenses><license><name>MIT</name></license></licenses><developers><developer><id>demo</id></developer></developers>
<scm><url>https://example.invalid/demo</url></scm>"""


def tag(day=1):
    return f"1.0-2612{day:02}-0800"


def publish(*arguments, day=1, prerelease=True, **options):
    """`pkg release` of the build of one day."""
    stamp = ["--version", "1.0", "--time", f"2026-12-{day:02}T08:00Z", "--commit", COMMIT]
    return pkg("release", *arguments, *stamp, *["--prerelease"] * prerelease, "--retry-delay", 0, **options)


def publish_here(files, *to, day=1, **options):
    """The same in this process, where a test needs many runs."""
    options = {"prerelease": True, "commit": COMMIT, "retry_delay": 0} | options
    request = ReleaseRequest(files=tuple(map(str, files)), to=to, **options)
    return release(request, StampRequest(version="1.0", time=datetime(2026, 12, day, 8, tzinfo=UTC)))


def sent(result):
    return {asset["name"] for asset in result.json["assets"] if asset["new"]}


def file(name, content="content"):
    return write_tree("build", {name: content}) / name


def wheel(version="1.0.dev1", name="demo_lib", python=">=3.8", platform="any", value="", more=""):
    information = f"{name}-{version}.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nRequires-Python: {python}\n{more}"
    files = {
        f"{name}.py": f"version = '{version}{value}'\n",
        f"{information}/METADATA": metadata,
        f"{information}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-{platform}\n",
    }
    files[f"{information}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{information}/RECORD"])
    return write_zip(f"build/{name}-{version}-py3-none-{platform}.whl", files)


def pip_install(index, name="demo_lib"):
    """The version that pip installs from this index alone."""
    options = ["--isolated", "--disable-pip-version-check", "--no-cache-dir", "--pre", "--target", "installed"]
    environment = os.environ | {"PIP_CONFIG_FILE": os.devnull}
    run(sys.executable, "-m", "pip", "install", *options, "--index-url", index, name, env=environment)
    return Path("installed", f"{name}.py").read_text().split("'")[1]


def pom(name, version, more=""):
    coordinates = f"<groupId>org.example</groupId><artifactId>{name}</artifactId><version>{version}</version>"
    return f'<project xmlns="http://maven.apache.org/POM/4.0.0"><modelVersion>4.0.0</modelVersion>{coordinates}{more}</project>'


def maven_files(name="demo", version="1.0-rc1", value="1", classifiers=(), more=""):
    """A JAR, its POM and a JAR for each classifier."""
    jars = [f"build/{name}-{version}{suffix}.jar" for suffix in ["", *(f"-{each}" for each in classifiers)]]
    return [
        *(write_zip(jar, {"value.txt": value, "name.txt": jar}) for jar in jars),
        file(f"{name}-{version}.pom", pom(name, version, more)),
    ]


def maven_resolve(repository, name, version, group="org.example"):
    """The JAR that Maven fetches from this repository alone, with strict checksums.

    It is named as a build extension, which Maven resolves without any plugin.
    """
    extension = f"<groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version>"
    source = f"<id>central</id><url>{repository}</url><snapshots><enabled>true</enabled></snapshots>"
    project = f"""<packaging>pom</packaging><build><extensions><extension>{extension}</extension></extensions></build>
        <repositories><repository>{source}</repository></repositories>
        <pluginRepositories><pluginRepository>{source}</pluginRepository></pluginRepositories>"""
    files = {
        "pom.xml": pom("consumer", "1", project),
        "settings.xml": "<settings/>",
        # Maven 3.8 adds this to every extension.
        "local/org/codehaus/plexus/plexus-utils/1.1/plexus-utils-1.1.jar": zip_bytes({"empty": ""}),
    }
    folder = write_tree("consumer", files).resolve()
    options = ["-B", "-C", "-U", "-s", "settings.xml", "-gs", "settings.xml", f"-Dmaven.repo.local={folder / 'local'}"]
    run("mvn", *options, "validate", cwd=folder, env=os.environ | {"MAVEN_OPTS": "-XX:TieredStopAtLevel=1"})
    [jar] = (folder / "local" / group.replace(".", "/") / name).glob(f"*/{name}-{version.replace('[0,)', '*')}.jar")
    return jar


def nupkg(name="Demo", version="1.0.0-rc1", value="1", more=""):
    fields = f"<id>{name}</id><version>{version}</version><authors>Demo</authors><description>Demo</description>"
    namespace = "http://schemas.microsoft.com/packaging/2013/05/nuspec.xsd"
    nuspec = f'<package xmlns="{namespace}"><metadata>{fields}{more}</metadata></package>'
    return write_zip(f"build/{name}.{version}.nupkg", {f"{name}.nuspec": nuspec, "value.txt": value})
