"""Release notes, as a Markdown renderer shows them."""

import codecs
from html.parser import HTMLParser
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from packager.core.errors import PkgError
from packager.destinations.forge.marker import Marker, read_marker, without_marker
from packager.destinations.gitea.record import split_record
from packager.publish.destination import StoredFile
from packager.publish.notes import Notes
from tests.publish.builds import FILES, STAMP, TAG, only_release, packaged, publish, sha256
from tests.support.files import write_tree

FULL = "FULL_RELEASE_NOTES.md"


class Rendered(HTMLParser):
    def __init__(self, markdown):
        super().__init__()
        self.texts, self.tags, self.links = [], set(), []
        self.feed(MarkdownIt("commonmark").enable("table").render(markdown))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name == "href"]

    def handle_data(self, text):
        self.texts.append(text)


def notes_of(release):
    return without_marker(split_record(release.body)[1])


def test_the_notes_list_each_file_with_its_platforms_size_and_checksum(github):
    content = bytes(12_345)
    publish(packaged({"engine.jar": content}, platforms=("linux-x64", "win-x64")))
    cells = [text for text in Rendered(github.repository.releases[0].body).texts if text.strip()]
    assert cells[-4:] == ["engine.jar", "linux-x64 win-x64", "12.3 kB", sha256(content)]


def test_the_notes_list_the_commits_since_the_previous_release(github, repository):
    write_tree("build", FILES)
    publish(files=("build/*",), stamp={"time": "2026-01-01"})
    previous = f"v1.17.0-3-g{repository.head[:7]}"
    repository.commit("Fourth change")
    publish(files=("build/*",), stamp={"time": "2026-01-02"})
    first, second = (release.body.partition("### Changes since ")[2] for release in github.repository.releases)
    assert first.startswith("`v1.17.0`")
    assert [line.split("`")[1] for line in first.splitlines()[2:]] == ["Third change", "Second change", "First change"]
    assert second == f"`{previous}`\n\n- {repository.head[:7]} `Fourth change`"


def test_a_prerelease_of_another_branch_is_not_the_previous_release(github, repository):
    write_tree("build", FILES)
    repository.git("switch", "--create", "aside")
    repository.commit("Aside")
    publish(files=("build/*",), stamp={"time": "2026-01-01"})
    repository.git("switch", "main")
    publish(files=("build/*",), stamp={"time": "2026-01-02"})
    assert "Changes since `v1.17.0`" in github.repository.releases[1].body


def test_commit_subjects_stay_text(github, repository):
    subjects = ["<img src=x> & co", "Fix #12, thanks @octocat", "`` [a](http://example.invalid) ` -->", "# Größe"]
    for subject in subjects:
        repository.commit(subject)
    write_tree("build", FILES)
    publish(files=("build/*",))
    shown = Rendered(only_release(github).body)
    assert set(subjects) <= set(shown.texts)
    assert not shown.tags & {"a", "img", "h1"}


@pytest.mark.parametrize("name", ["<b>x.zip", "R&amp;D.zip", "#1.zip", "a|b.zip", "a`b.zip", "*x*_y_.zip", "[a](b)"])
def test_names_stay_text_in_the_table_and_in_links(name):
    file = StoredFile(name=name, url="https://example.invalid/a (1)>.zip", size=1, sha256="0" * 64)
    shown = Rendered(Notes().render([file], [file], None)[0])
    assert shown.texts.count(name) == 2
    assert shown.links == ["https://example.invalid/a%20%281%29%3E.zip"]
    assert not shown.tags & {"b", "em", "h1"}


def test_a_large_files_name_cannot_end_the_comment_that_remembers_it():
    file = StoredFile(name="a} --><b>.zip", url="https://example.invalid/a", size=1, sha256="0" * 64)
    body = Marker(stamp=STAMP.token, large=(file,)).prepend_to("Notes")
    assert body.partition("-->")[2] == "\n\nNotes"
    assert read_marker(body).large == (file,)


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param("# Größe\n\n- one\n".encode(), id="clean"),
        pytest.param(codecs.BOM_UTF8 + "# Größe\n\n- one".encode(), id="a-byte-order-mark"),
        pytest.param("\r\n# Größe\r\n\r\n- one\r\n\r\n".encode(), id="crlf-and-blank-lines"),
        pytest.param("# Größe\r\n\r\n- one\r\n".encode("utf-16"), id="from-windows-powershell"),
    ],
)
def test_a_notes_file_and_a_title_replace_the_generated_ones(github, saved):
    Path("notes.md").write_bytes(saved)
    publish(packaged(), notes_file="notes.md", title='Größe <&> "1"')
    release = only_release(github)
    assert (release.name, notes_of(release)) == ('Größe <&> "1"', "# Größe\n\n- one")


def test_an_empty_notes_file_is_warned_of(github, caplog):
    Path("notes.md").touch()
    publish(packaged(), notes_file="notes.md")
    assert "notes.md is empty" in caplog.text
    assert notes_of(only_release(github)) == ""


def test_a_notes_file_in_a_code_page_is_refused_with_the_cause(github):
    Path("notes.md").write_bytes("Größe".encode("cp1252"))
    with pytest.raises(PkgError, match=r"notes\.md is not Unicode"):
        publish(packaged(), notes_file="notes.md")


@pytest.mark.parametrize("line", ["- a change\n", "🎉"], ids=["many-lines", "one-line-of-emoji"])
def test_notes_that_are_too_long_are_shortened_beforehand_and_attached_in_full(forge, line):
    text = (line * (140_000 // len(line))).strip()
    Path("notes.md").write_text(text, encoding="utf-8")
    publish(packaged(), notes_file="notes.md", to=forge.to)
    release = forge.only_release(FILES | {FULL: f"{text}\n".encode()})
    assert notes_of(release).startswith(line * 1000)
    assert notes_of(release).endswith(f"The full text is in `{FULL}`.")
    written = forge.write_count
    publish(notes_file="notes.md", to=forge.to)
    assert forge.write_count == written


def test_what_a_person_has_edited_survives_a_rerun(forge):
    publish(packaged(), draft=True, to=forge.to)
    forge.edit(TAG, lambda body: body.replace("\n", "\r\n") + "\r\nThank you all!")
    publish(to=forge.to)
    assert forge.only_release(FILES).body.endswith("Thank you all!")


def test_a_draft_takes_new_notes_when_it_is_published(forge):
    publish(packaged(), draft=True, to=forge.to)
    Path("notes.md").write_text("Reviewed")
    publish(notes_file="notes.md", to=forge.to)
    assert notes_of(forge.only_release(FILES)) == "Reviewed"


@pytest.mark.parametrize("title", ["Version\u00a01", "夜間\u3000ビルド", "Night 👩\u200d💻"])
def test_a_title_may_have_any_space_and_joined_emoji(forge, title):
    publish(packaged(), title=title, to=forge.to)
    assert forge.only_release(FILES).title == title


@pytest.mark.parametrize("title", ["a\nb", "a\rb", "a\u2028b", "a\x1b[0m", "mot\udcf6r", "\u3000"])
def test_a_title_must_be_one_line_of_text(github, title):
    with pytest.raises(PkgError, match="--title must be one line"):
        publish(packaged(), title=title)


def test_a_carriage_return_in_a_commit_subject_stays_inside_its_code_span(github, repository):
    repository.commit("Mend\r<img> @octocat")
    write_tree("build", FILES)
    publish(files=("build/*",))
    shown = Rendered(only_release(github).body)
    assert "Mend <img> @octocat" in shown.texts
    assert "img" not in shown.tags
