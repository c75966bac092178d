"""The lines that users paste to get a release with pip, Maven, Gradle, npm or curl, for notes and a site's page.

Every address and name is quoted for the language of its snippet. The caller escapes a snippet for Markdown or HTML.
"""

import re
import shlex
from collections.abc import Iterable, Sequence
from contextlib import suppress
from html import escape
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from packager.model.manifest import CHECKSUMS, Coordinates
from packager.publish.stored_notes import NpmSource

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Snippet(NamedTuple):
    title: str
    """The tool, such as `pip`."""
    language: str
    """`sh`, `xml` or `kotlin`, for syntax highlighting."""
    text: str


def file_url(folder_url: str, name: str) -> str:
    return f"{folder_url.rstrip('/')}/{quote(name)}"


def wheel_projects(names: Iterable[str]) -> list[Coordinates]:
    """The projects and versions of the wheels among these file names, sorted and each once."""
    found = set()
    for name in names:
        with suppress(InvalidWheelFilename):
            project, version, *_ = parse_wheel_filename(name)
            found.add((project, str(version)))
    return [Coordinates(project, version) for project, version in sorted(found)]


def pip_from_index(index_url: str | None, projects: Sequence[Coordinates]) -> Snippet:
    """Install from a simple index, or from PyPI if there is none. Dependencies may come from PyPI either way."""
    index = ["--extra-index-url", index_url, *_trusted_host(index_url)] if index_url else []
    return Snippet("pip", "sh", shlex.join(["pip", "install", *index, *map(_requirement, projects)]))


def pip_from_files(folder_url: str, wheels: Sequence[str]) -> Snippet:
    """Install from the wheels' own addresses. Of several, pip takes those that fit the machine."""
    urls = [file_url(folder_url, name) for name in wheels]
    if len(urls) == 1:
        return Snippet("pip", "sh", shlex.join(["pip", "install", *urls]))
    command = ["pip", "install", *_trusted_host(folder_url), *map(_requirement, wheel_projects(wheels))]
    return Snippet("pip", "sh", _continued([command, *(["--find-links", url] for url in urls)]))


def pip_from_checksums(folder_url: str, project: Coordinates) -> Snippet:
    """Like `pip_from_files`, for too many wheels to name. The shell reads their names from `SHA256SUMS`."""
    fetch = shlex.join(["curl", "--fail", "--location", file_url(folder_url, CHECKSUMS)])
    links = ["awk", "-v", f"folder={file_url(folder_url, '')}", '/[.]whl$/ { print "--find-links=" folder $2 }']
    command = shlex.join(["pip", "install", *_trusted_host(folder_url), _requirement(project)])
    return Snippet("pip", "sh", f"{command} $(\n  {fetch} |\n  {shlex.join(links)})")


def maven_from_repository(repository_url: str | None, jars: Sequence[Coordinates]) -> Snippet:
    """Elements for a `pom.xml`. Without an address, the JARs are in Maven Central or in the local repository."""
    lines = []
    if repository_url:
        repository = _elements(id=jars[0].name, url=repository_url)
        lines += _nested("repositories", _nested("repository", repository))
    fields = (
        _elements(groupId=jar.group, artifactId=jar.name, version=jar.version, type=jar.type, classifier=jar.classifier)
        for jar in jars
    )
    lines += _nested("dependencies", [line for each in fields for line in _nested("dependency", each)])
    return Snippet("Maven", "xml", "\n".join(lines))


def maven_from_files(folder_url: str, jars: Sequence[Coordinates], *, has_pom: bool) -> Snippet:
    """Copy JARs and their POMs into the local repository, since Maven cannot read a plain folder of files."""
    poms = dict.fromkeys(map(pom_name, jars) if has_pom else ())
    commands = [curl_files(folder_url, [*map(jar_name, jars), *poms]).text]
    for jar in jars:
        coordinates = {"groupId": jar.group, "artifactId": jar.name, "version": jar.version}
        identity = {"pomFile": pom_name(jar)} if has_pom else coordinates | {"packaging": jar.type or "jar"}
        settings = {"file": jar_name(jar), **identity, "classifier": jar.classifier}
        options = [f"-D{name}={value}" for name, value in settings.items() if value]
        commands.append(shlex.join(["mvn", "install:install-file", *options]))
    return Snippet("Maven", "sh", " &&\n".join(commands))


def gradle_from_repository(repository_url: str | None, jars: Sequence[Coordinates]) -> Snippet:
    """Blocks for a `build.gradle.kts`, which are also valid in a `build.gradle`."""
    repository = _block("maven", _gradle_address(repository_url)) if repository_url else ["mavenCentral()"]
    # The POM's packaging tells Gradle the type. With `@aar`, it would leave out the POM's dependencies.
    return _gradle(repository, map(_gradle_notation, jars))


def gradle_from_files(folder_url: str, jars: Sequence[Coordinates]) -> Snippet:
    """Read a plain folder of JARs as an Ivy repository. Gradle then reads no POM, and so adds no dependencies."""
    layout = 'patternLayout { artifact("[module]-[revision](-[classifier]).[ext]") }'
    repository = _block("ivy", [*_gradle_address(folder_url), layout, "metadataSources { artifact() }"])
    return _gradle(repository, (_gradle_notation(jar) + (f"@{jar.type}" if jar.type else "") for jar in jars))


def npm_from_registry(package: NpmSource) -> Snippet:
    """A scoped package names the registry for its scope alone, so that other packages come from the usual one."""
    scope, _, _ = package.name.rpartition("/")
    registry = f"--{scope}:registry={package.registry}" if scope else f"--registry={package.registry}"
    return Snippet("npm", "sh", shlex.join(["npm", "install", f"{package.name}@{package.version}", registry]))


def curl_files(folder_url: str, names: Sequence[str]) -> Snippet:
    """Download files of a release, and compare them with the `SHA256SUMS` beside them."""
    downloads = (["-o", name, file_url(folder_url, name)] for name in [*names, CHECKSUMS])
    check = f"sha256sum --check --ignore-missing {CHECKSUMS}"
    return Snippet("curl", "sh", f"{_continued([['curl', '--fail', '--location'], *downloads])} &&\n{check}")


def jar_name(jar: Coordinates) -> str:
    """The file name that Maven and Gradle expect."""
    return "-".join(filter(None, [jar.name, jar.version, jar.classifier])) + f".{jar.type or 'jar'}"


def pom_name(jar: Coordinates) -> str:
    return f"{jar.name}-{jar.version}.pom"


def _requirement(project: Coordinates) -> str:
    return f"{project.name}=={project.version}"


def _trusted_host(url: str) -> list[str]:
    """pip ignores an index that is served without TLS by another machine, unless it is told to trust that one."""
    parts = urlsplit(url)
    return ["--trusted-host", parts.netloc] if parts.scheme == "http" and parts.hostname not in _LOOPBACK else []


def _continued(lines: Iterable[Sequence[str]]) -> str:
    return " \\\n  ".join(map(shlex.join, lines))


def _elements(**values: str | None) -> list[str]:
    return [f"<{name}>{escape(value, quote=False)}</{name}>" for name, value in values.items() if value]


def _nested(name: str, lines: Iterable[str]) -> list[str]:
    return [f"<{name}>", *(f"  {line}" for line in lines), f"</{name}>"]


def _gradle_notation(jar: Coordinates) -> str:
    return ":".join(filter(None, [jar.group, jar.name, jar.version, jar.classifier]))


def _gradle(repository: Sequence[str], notations: Iterable[str]) -> Snippet:
    dependencies = [f"implementation({_gradle_string(each)})" for each in notations]
    lines = [*_block("repositories", repository), *_block("dependencies", dependencies)]
    return Snippet("Gradle", "kotlin", "\n".join(lines))


def _gradle_address(url: str) -> list[str]:
    insecure = ["setAllowInsecureProtocol(true)"] if urlsplit(url).scheme == "http" else []
    return [f"url = uri({_gradle_string(url)})", *insecure]


def _gradle_string(text: str) -> str:
    """A string literal that Kotlin and Groovy read alike."""
    return '"{}"'.format(re.sub(r'[\\"$]', r"\\\g<0>", text))


def _block(name: str, lines: Iterable[str]) -> list[str]:
    return [f"{name} {{", *(f"    {line}" for line in lines), "}"]
