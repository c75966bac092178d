"""What `--to` says of a destination that it does not know, and servers that never have an answer ready."""

import shlex
from pathlib import Path

import pytest

from packager.core.errors import PkgError, UsageError
from packager.destinations.access import Access
from packager.destinations.connect import connect
from tests.destinations.loopback import Answer
from tests.destinations.samples import file, maven_files, nupkg, publish, publish_here, tag, wheel


def refusal(text):
    with pytest.raises(UsageError) as refused:
        connect(text, Access())
    return refused.value


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("C:\\site", "dir:C:/site"),
        ("d:/My Site", "dir:d:/My Site"),
        ("\\\\server\\c$\\site", "dir://server/c$/site"),
        ("site", "dir:site"),
        ("./site", "dir:./site"),
        ("/srv/site", "dir:/srv/site"),
        ("~/it's", "dir:~/it's"),
        ("out/12:00", "dir:out/12:00"),
    ],
)
def test_a_path_gets_a_hint_with_dir(typed, meant):
    error = refusal(typed)
    assert typed in error.message
    assert shlex.split(error.hint[error.hint.index("--to") :]) == ["--to", meant]


def test_the_hint_publishes_to_that_folder_when_it_is_pasted():
    said = publish(file("a.zip"), "--to", ".\\Web Site", status=2).stderr
    publish(file("a.zip"), *shlex.split(said[said.rindex("--to") :]))
    assert Path("Web Site", tag(), "a.zip").exists()


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ("gihub", "did you mean `github`?"),
        ("mavn:https://me:secret@host.invalid", "did you mean `maven`?"),
        ("acme/engine", "github:OWNER/NAME"),
        ("https://me:secret@host.invalid/repository", "maven:URL"),
    ],
)
def test_what_may_be_no_path_gets_its_own_hint_and_shows_no_secret(typed, hint):
    error = refusal(typed)
    assert hint in error.hint
    assert "secret" not in error.message + error.hint


@pytest.mark.parametrize("scheme", ["pypi", "maven", "nuget"])
def test_a_registry_that_only_answers_202_is_given_up_after_the_retries(scheme, serve, monkeypatch):
    for name in ("TWINE_PASSWORD", "MAVEN_USERNAME", "MAVEN_PASSWORD", "NUGET_API_KEY"):
        monkeypatch.setenv(name, "not-a-real-credential")
    server = serve(lambda request: Answer(202))
    with pytest.raises(PkgError, match="answered with 202"):
        publish_here([wheel(), nupkg(), *maven_files()], f"{scheme}:{server.origin}", retries=2)
    assert [request.method for request in server.requests] == ["GET"] * 3


def test_a_storage_account_that_only_answers_202_is_given_up(azure):
    azure.proxy.interfere(lambda request, usual: Answer(202))
    with pytest.raises(PkgError):
        publish_here([file("a.zip")], azure.to, retries=2)
    assert 0 < len(azure.proxy.requests) < 10


@pytest.mark.parametrize("scheme", ["npm", "central", "maven", "nuget", "pypi"])
def test_the_fragment_of_a_pasted_address_is_dropped(scheme):
    typed = f"{scheme}:https://host.invalid/packages"
    assert connect(f"{typed}#readme", Access(anonymous=True)).label == connect(typed, Access(anonymous=True)).label
