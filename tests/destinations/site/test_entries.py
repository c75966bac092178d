"""The entries of a folder or container: what they record after a crash, and how often they are read."""

import json
from contextlib import suppress

import pytest

from packager.core.errors import PkgError
from packager.destinations.options import PruneRequest
from packager.destinations.site import page_files
from packager.destinations.site.entry import SiteEntry
from packager.destinations.site.folder import FolderStore
from packager.steps.prune import prune
from tests.destinations.samples import file, publish_here, tag
from tests.destinations.site.test_site import folder_of, latest


def pruned(site, keep=1):
    return [each.tag for each in prune(PruneRequest(to=(site.to,), keep=keep))]


def edit_entry(site, name, **changes):
    path = f".pkg/{name}.json"
    site.put(path, json.dumps(json.loads(site.files()[path]) | changes).encode())


def die_after_write(patch, number):
    """Let every write after the `number`th fail, as if the process were gone."""
    writes = []

    def counted(method):
        def write(*arguments, **options):
            writes.append(method)
            if len(writes) > number:
                raise PkgError("killed")
            return method(*arguments, **options)

        return write

    for name in ("upload", "update", "delete"):
        patch.setattr(FolderStore, name, counted(getattr(FolderStore, name)))


def test_the_next_night_removes_what_a_killed_night_left_whichever_write_was_its_last(folder):
    folder.put("nightly/.htaccess", b"theirs")
    for number in range(1, 30):
        publish_here([file("a.zip", "1"), file("first.zip")], folder.to, day=1, rolling="nightly", clobber=number > 1)
        with pytest.MonkeyPatch.context() as patch, suppress(PkgError):
            die_after_write(patch, number)
            publish_here([file("a.zip", "2"), file("second.zip")], folder.to, day=2, rolling="nightly")
            break
        publish_here([file("a.zip", "3")], folder.to, day=3, rolling="nightly")
        assert folder_of(folder, "nightly") == {".htaccess", "SHA256SUMS", "a.zip"}
        assert b"pending" not in folder.files()[".pkg/nightly.json"]
    assert 10 < number < 29


def test_prune_removes_the_files_of_a_killed_release_and_no_others(folder):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(PkgError, match="killed"):
        die_after_write(patch, 3)
        publish_here([file("a.zip")], folder.to, day=1)
    folder.put(f"{tag(1)}/theirs.txt", b"theirs")
    assert folder_of(folder, tag(1)) == {"a.zip", "theirs.txt"}
    edit_entry(folder, tag(1), withdrawn=True)  # Whatever today's date is, it is due.
    assert pruned(folder) == [tag(1)]
    assert folder_of(folder, tag(1)) == {"theirs.txt"}


def test_a_file_that_the_first_version_listed_as_foreign_is_not_deleted(site):
    publish_here([file("a.zip"), file("before.txt")], site.to, rolling="nightly")
    edit_entry(site, "nightly", foreign=["before.txt"])
    publish_here([file("b.zip")], site.to, day=2, rolling="nightly")
    assert folder_of(site, "nightly") == {"SHA256SUMS", "b.zip", "before.txt"}
    assert [each["name"] for each in latest(site)["assets"]] == ["SHA256SUMS", "b.zip"]


def test_an_entry_with_an_invalid_stamp_blocks_nothing_and_nothing_is_deleted_on_its_word(site, caplog):
    publish_here([file("a.zip")], site.to, day=1)
    publish_here([file("a.zip"), file("old.zip")], site.to, day=1, rolling="nightly")
    for name in (tag(1), "nightly"):
        edit_entry(site, name, stamp="1:my build:1.0:at:20261201T080000Z:")
    for day in (2, 3):
        publish_here([file("a.zip")], site.to, day=day)
    assert pruned(site) == [tag(2)]
    assert f".pkg/{tag(1)}.json" in caplog.text
    assert folder_of(site, tag(1)) == {"SHA256SUMS", "a.zip"}

    publish_here([file("a.zip", "newer")], site.to, day=4, rolling="nightly")
    assert latest(site)["tag"] == "nightly"
    assert folder_of(site, "nightly") == {"SHA256SUMS", "a.zip", "old.zip"}


@pytest.mark.parametrize("job", ["prune", "release", "roll"])
def test_each_entry_is_read_a_few_times_however_many_there_are(site, monkeypatch, job):
    many = 20
    publish_here([file(f"{number}.zip") for number in range(many)], site.to, day=1, rolling="nightly")
    publish_here([file("a.zip")], site.to, day=1)
    entry = site.files()[f".pkg/{tag(1)}.json"]
    for day in range(2, many + 1):
        site.put(f".pkg/{tag(day)}.json", entry.replace(b"261201", b"2612%02d" % day))
    reads, page_builds = [], []
    decode = SiteEntry.decode
    monkeypatch.setattr(SiteEntry, "decode", lambda *arguments: reads.append(1) or decode(*arguments))
    pages = page_files.render_pages
    monkeypatch.setattr(page_files, "render_pages", lambda *arguments: page_builds.append(1) or pages(*arguments))
    if job == "prune":
        assert len(pruned(site)) == many - 1
    else:
        publish_here([file("a.zip")], site.to, day=25, rolling="nightly" if job == "roll" else None)
    assert len(page_builds) <= 2
    assert len(reads) < 8 * many
