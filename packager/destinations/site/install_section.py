"""The part of the front page that shows the lines to paste for one release."""

import base64
import hashlib
from collections.abc import Iterator, Mapping
from html import escape

from packager.core.stamp import Stamp
from packager.destinations.maven_files import MAIN_AAR, MAIN_JAR, Component
from packager.destinations.site.entry import SiteEntry
from packager.destinations.site.maven.versions import Version, versions_in
from packager.destinations.site.paths import MAVEN, SIMPLE
from packager.model.manifest import Coordinates
from packager.publish import install_lines
from packager.publish.destination import StoredFile
from packager.publish.install_lines import Snippet
from packager.publish.install_section import choose_example
from packager.publish.stable_names import stable_word

_FAKE_HOST = "site.invalid"
"""Stands for the site's address where that is unknown, until the script replaces it."""
_SCRIPT = rf"""
const folder = location.pathname.replace(/[^/]*$/, "").replace(/[^\w%/.~-]/g, c => "%" + c.charCodeAt(0).toString(16));
const address = location.protocol + "//" + location.host + folder;
for (const lines of document.querySelectorAll("pre")) {{
  const text = lines.dataset.http && location.protocol === "http:" ? lines.dataset.http : lines.textContent;
  lines.textContent = text.replace(/(https?:\/\/)?{_FAKE_HOST}\/?/g, (all, scheme) => scheme ? address : location.host);
}}
"""
ADDRESS_SCRIPT = f"<script>{_SCRIPT}</script>\n"
ADDRESS_SCRIPT_POLICY = f"; script-src 'sha256-{base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()}'"
"""The part of a content security policy that lets this script run, and no other."""


def render_install_section(entry: SiteEntry, served: Mapping[Component, Version], root: str) -> str:
    """Without a `root`, the page needs `ADDRESS_SCRIPT`."""
    snippets = list(_snippets(entry, served, root or f"https://{_FAKE_HOST}/"))
    # pip and Gradle need an option to use a site without TLS.
    without_tls = snippets if root else _snippets(entry, served, f"http://{_FAKE_HOST}/")
    lines = []
    for snippet, plain in zip(snippets, without_tls, strict=True):
        differs = plain.text.replace(f"http://{_FAKE_HOST}", f"https://{_FAKE_HOST}") != snippet.text
        other = f' data-http="{escape(plain.text)}"' * differs
        lines.append(f"<dt>{escape(snippet.title)}</dt><dd><pre{other}>{escape(snippet.text)}</pre></dd>\n")
    hint = f"<noscript><p>Replace https://{_FAKE_HOST}/ with the address of this folder.</p></noscript>\n" * (not root)
    return f"{hint}<dl>\n{''.join(lines)}</dl>\n" if lines else ""


def _snippets(entry: SiteEntry, served: Mapping[Component, Version], root: str) -> Iterator[Snippet]:
    # Each project has its own line, because variants of one library are installed in place of each other.
    for project in install_lines.wheel_projects(file.name for file in entry.files):
        yield install_lines.pip_from_index(f"{root}{SIMPLE}/", [project])
    for version in versions_in(entry):
        if served[version.component].includes(version) and (jars := _jars_to_depend_on(version)):
            yield install_lines.maven_from_repository(f"{root}{MAVEN}/", jars)
            yield install_lines.gradle_from_repository(f"{root}{MAVEN}/", jars)
    files = [
        StoredFile(name=file.name, url="", size=file.size, sha256=file.sha256, platforms=file.platforms)
        for file in entry.files
    ]
    if name := choose_example(files, stable_word(Stamp.from_token(entry.stamp), entry.tag)):
        yield install_lines.curl_files(install_lines.file_url(root, entry.tag), [name])


def _jars_to_depend_on(version: Version) -> list[Coordinates]:
    """The AAR, or else the main JAR and those of the platforms, without the sources and the documentation."""
    group, name, number = version.component
    if MAIN_AAR in version.files:
        return [Coordinates(name, number, group, type=MAIN_AAR.extension)]
    classifiers = sorted(role.classifier for role in version.files if role.extension == MAIN_JAR.extension)
    return [
        Coordinates(name, number, group, each or None) for each in classifiers if each not in ("sources", "javadoc")
    ]
