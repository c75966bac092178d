"""The section of the release notes that shows how to get the release with pip, Maven, Gradle, npm and curl."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from packager.core.markdown import code_block
from packager.core.sidecars import is_sidecar
from packager.model.manifest import Coordinates
from packager.publish import install_lines as lines
from packager.publish.destination import StoredFile
from packager.publish.install_lines import Snippet
from packager.publish.parts import split_files
from packager.publish.stored_notes import NotesRecord

INSTALL_START = "### Install\n\n<details"
_MOST_PACKAGES = 3
"""Of one ecosystem. Each gets its own lines, because variants of one library cannot be installed together."""
_MOST_WHEELS = 12
_LONGEST_UNFOLDED = 6
_FOR_OTHER_TOOLS = (".whl", ".jar", ".aar", ".pom", ".nupkg", "-symbols.zip")


def install_section(files: Sequence[StoredFile], record: NotesRecord, files_url: str | None, word: str) -> str:
    """Empty if there is nothing to show. `word` is what stable names have in place of the version."""
    names = {file.name for file in files}
    snippets = [*_for_wheels(names, record.index_url, files_url), *_for_jars(names, record, files_url)]
    snippets += [[lines.npm_from_registry(package)] for package in record.npm]
    if files_url and (example := choose_example(files, word)):
        snippets.append([lines.curl_files(files_url, [example])])
    return "\n\n".join(["### Install", *map(_folded, snippets)]) if snippets else ""


def _for_wheels(names: Collection[str], index_url: str | None, files_url: str | None) -> Iterator[list[Snippet]]:
    for project in lines.wheel_projects(names)[:_MOST_PACKAGES]:
        wheels = sorted(name for name in names if lines.wheel_projects([name]) == [project])
        if index_url is not None:
            yield [lines.pip_from_index(index_url, [project])]
        elif files_url and len(wheels) <= _MOST_WHEELS:
            yield [lines.pip_from_files(files_url, wheels)]
        elif files_url:
            yield [lines.pip_from_checksums(files_url, project)]


def _for_jars(names: Collection[str], record: NotesRecord, files_url: str | None) -> Iterator[list[Snippet]]:
    components = [list(jars) for _, jars in groupby(record.jars, _component)]
    for jars in components[:_MOST_PACKAGES]:
        if record.maven_url is not None:
            yield [lines.maven_from_repository(record.maven_url, jars)]
            yield [lines.gradle_from_repository(record.maven_url, jars)]
        elif files_url and all(lines.jar_name(jar) in names for jar in jars):
            has_pom = lines.pom_name(jars[0]) in names
            yield [lines.maven_from_files(files_url, jars, has_pom=has_pom), lines.maven_from_repository(None, jars)]
            yield [lines.gradle_from_files(files_url, jars)]


def _component(jar: Coordinates) -> tuple[str | None, str, str]:
    return jar.group, jar.name, jar.version


def choose_example(files: Sequence[StoredFile], word: str) -> str | None:
    """The file for the curl line. The best is an archive for the commonest platform, under its stable name."""
    parts = {name for names in split_files({file.name for file in files}).values() for name in names}

    def order(file: StoredFile) -> tuple[bool, bool, bool, bool, str]:
        is_common = "linux-x64" in file.platforms or "linux-x64" in file.name
        may_be_for_npm = file.name.endswith(".tgz")
        return word not in file.name, file.name.endswith(_FOR_OTHER_TOOLS), not is_common, may_be_for_npm, file.name

    candidates = [file for file in files if file.name not in parts and not is_sidecar(file.name)]
    return min(candidates, key=order).name if candidates else None


def _folded(snippets: Sequence[Snippet]) -> str:
    """The snippets for one tool under its name. Long ones are shown only after a click."""
    blocks = "\n\n".join(code_block(each.text, each.language) for each in snippets)
    state = " open" if blocks.count("\n") <= _LONGEST_UNFOLDED else ""
    return f"<details{state}><summary>{snippets[0].title}</summary>\n\n{blocks}\n\n</details>"
