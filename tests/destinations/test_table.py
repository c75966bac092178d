"""The table of destinations: one row adds a destination, and help and hints follow from the rows."""

import os
import sys
from pathlib import Path

import pytest

from packager.core.errors import UsageError
from packager.destinations.access import Access
from packager.destinations.connect import connect, connect_store
from packager.destinations.table import DESTINATIONS, usage_text
from tests.destinations.samples import file, maven_files, nupkg, publish, sent, tag, wheel
from tests.support.files import write_tree
from tests.support.tools import ROOT, run

ADD_THE_TOY = """
from packager.destinations.table import DESTINATIONS
from tests.destinations.toy import ROW

DESTINATIONS.append(ROW)
"""


def test_one_appended_row_is_a_destination_of_the_command_line():
    startup = write_tree("startup", {"sitecustomize.py": ADD_THE_TOY}).resolve()
    with_toy = {"PYTHONPATH": os.pathsep.join(map(str, [startup, ROOT]))}
    files = [file("a.zip"), wheel(), nupkg(), *maven_files()]
    arguments = [*files, "--to", "toy:registry", "--to", "dir:site", "--json"]
    assert "there is no destination `toy`" in publish(*arguments, status=2).stderr

    publish(*arguments, env=with_toy)
    copies = {path.name: path.read_bytes() for path in Path("registry").iterdir()}
    assert copies == {path.name: path.read_bytes() for path in files}
    assert Path("site", tag(), "a.zip").exists()
    assert sent(publish(*arguments, env=with_toy)) == set()

    file("a.zip", "other bytes")
    assert "never replaces a file" in publish(*arguments, env=with_toy, status=1).stderr
    assert "did you mean `toy`?" in publish(*files, "--to", "toi:registry", env=with_toy, status=2).stderr


def test_no_two_rows_have_one_scheme_or_one_place_in_the_order():
    assert len({row.scheme for row in DESTINATIONS}) == len({row.order for row in DESTINATIONS}) == len(DESTINATIONS)


def test_the_usage_text_lists_all_rows_or_only_the_release_stores():
    assert usage_text().startswith("github[:OWNER/NAME], gitea:URL, dir:PATH, azure:CONTAINER[/PREFIX], ")
    assert all(row.usage in usage_text() for row in DESTINATIONS)
    assert all((row.usage in usage_text(stores_only=True)) == row.keeps_releases for row in DESTINATIONS)


@pytest.mark.parametrize(
    ("function", "text", "hint"),
    [
        (connect_store, "pypi", "name github, gitea:URL, dir:PATH, azure:CONTAINER or s3:BUCKET"),
        (
            connect,
            "https://example.invalid",
            "as in gitea:URL, pypi:URL, maven:URL, central:URL, npm:URL or nuget:URL;",
        ),
    ],
)
def test_a_hint_names_the_rows_that_would_work(function, text, hint):
    with pytest.raises(UsageError) as refused:
        function(text, Access())
    assert hint in refused.value.hint


@pytest.mark.parametrize(
    "arguments", [["-m", "packager", "release", "--help"], ["-c", "import packager.destinations.table"]], ids=" ".join
)
def test_help_and_the_table_import_no_client_library(arguments):
    lines = run(sys.executable, "-X", "importtime", *arguments).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "packager" in imported
    assert not imported & {"github", "azure", "requests", "twine"}
