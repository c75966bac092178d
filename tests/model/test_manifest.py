"""A `release.json` that a person has edited, or that a later version of `pkg` has written."""

import os
from pathlib import Path

import pytest

from tests.signing.keyring import new_keyring
from tests.support.cli import pkg
from tests.support.ecosystems import drop
from tests.support.release_json import edit_record


@pytest.fixture(autouse=True)
def _packaged(_own_folder_and_environment):
    pkg("archive", drop(), "--sbom", "--version", "1.2.3", "--time", "2026-12-25T08:00Z")


@pytest.mark.parametrize("time", ["2026-12-25T17:00:00+09:00", "2026-12-25T08:00:00", "2026-12-25T08:00:00.5Z"])
def test_a_time_in_any_zone_is_published_in_utc(time):
    edit_record(lambda document: document["stamp"].update(time=time))
    released = pkg("release", "--prerelease", "--to", "dir:site", "--json").json
    assert (released["tag"], released["stamp"]) == ("1.2.3-261225-0800", "1:1.2.3:1.2.3:at:20261225T080000Z:")


@pytest.mark.parametrize("change", [{"commit": "9001c69"}, {"version": "v1.2.3"}, {"describe": "my build"}], ids=str)
def test_a_stamp_that_could_not_be_read_back_is_refused_before_anything_is_published(change):
    edit_record(lambda document: document["stamp"].update(change))
    assert "stamp in dist/release.json" in pkg("release", "--tag", "x", "--to", "dir:site", status=1).stderr
    assert not Path("site").exists()


def test_a_file_of_an_unknown_kind_is_kept_signed_and_released_but_not_passed_by_test():
    edit_record(lambda document: document["artifacts"][1].update(kind="hologram", colour="blue"))
    pkg("archive", drop("win-x64"))
    with new_keyring() as keyring:
        pkg("sign", env=keyring.generate().env)
    (unknown,) = [each for each in pkg("test", "--json").json["packages"] if each["kind"] == "hologram"]
    assert (unknown["result"], "later version" in unknown["message"]) == ("inspected", True)
    pkg("release", "--to", "dir:site")
    assert {unknown["name"], f"{unknown['name']}.asc"} <= set(os.listdir("site/1.2.3"))
