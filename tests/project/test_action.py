"""The GitHub action honours or refuses every input of softprops/action-gh-release."""

import hashlib
import json
import os
import sys
from pathlib import Path

import pytest
import yaml

from packager.steps.action_inputs import ActionInputs
from tests.project.test_ci import ON_GITHUB, outputs
from tests.support.cli import pkg
from tests.support.files import write_tree
from tests.support.github import TOKEN
from tests.support.github_repository import DEFAULT_BRANCH_COMMIT
from tests.support.tools import ROOT, run

ACTION = yaml.safe_load((ROOT / "action.yml").read_text(encoding="utf-8"))
THEIR_INPUTS = """body body_path name tag_name draft prerelease preserve_order files working_directory overwrite_files
    fail_on_unmatched_files repository token target_commitish discussion_category_name generate_release_notes
    previous_tag append_body make_latest"""


def run_action(check=True, env=(), **inputs):
    """The action's script as the runner starts it, with `pkg` installed already."""
    defaults = {name: each.get("default", "") for name, each in ACTION["inputs"].items()}
    step = {"PYTHON": sys.executable, "PYTHONPATH": str(ROOT), "PKG_ACTION_WORKFLOW_TOKEN": TOKEN, "GITHUB_TOKEN": ""}
    step["PKG_ACTION_INPUTS"] = json.dumps(defaults | {"token": TOKEN} | inputs)
    environment = os.environ | ON_GITHUB | step | dict(env)
    return run("bash", "-eo", "pipefail", "-c", ACTION["runs"]["steps"][-1]["run"], env=environment, check=check)


@pytest.fixture
def tagged(github, monkeypatch):
    """The stand-in's repository, in a workflow that the tag `v2.0.0` has started and that has built `a.zip`."""
    monkeypatch.setenv("GITHUB_REF", "refs/tags/v2.0.0")
    write_tree(".", {"a.zip": "a"})
    return github.repository


def test_every_input_is_declared_and_read():
    expected = {*THEIR_INPUTS.split(), "from", "to", "tag_prefix"}
    assert ACTION["inputs"].keys() == expected == {*ActionInputs.__struct_encode_fields__}


def test_the_action_takes_the_inputs_of_the_common_release_action(github, repository, monkeypatch):
    run("git", "clone", "--quiet", "--depth=1", repository.path.as_uri(), "checkout")
    monkeypatch.chdir(write_tree("checkout", {"a.zip": "a", "b.zip": "b", "-c.txt": "c"}))
    text = "$(touch hacked) `touch hacked` --draft"
    inputs = {"files": "*.zip,\n -c.txt\n", "tag_name": "build-17", "name": text, "body": text, "prerelease": "true"}
    run_action(**inputs)
    writes = len(github.writes)
    run_action(**inputs)
    [release] = github.repository.releases
    assert (release.tag_name, release.name, release.prerelease, release.draft) == ("build-17", text, True, False)
    assert text in release.body
    assert (sorted(github.uploaded), len(github.writes)) == (["-c.txt", "SHA256SUMS", "a.zip", "b.zip"], writes)
    assert outputs().keys() == ACTION["outputs"].keys()
    assert not Path("hacked").exists()


def test_the_action_releases_the_pushed_tag_or_an_output_folder(workspace, github, monkeypatch):
    pkg("archive", "drops/win-x64")
    run_action(prerelease="true")
    assert outputs()["tag"] == pkg("version", "--from", "dist", "--format", "tag").stdout.strip()
    monkeypatch.setenv("GITHUB_REF", "refs/tags/v2.0.0")
    assert "nothing matches" in run_action(files="*.none", check=False).stderr
    run_action(files="LICENSE")
    assert {release.tag_name: release.prerelease for release in github.repository.releases}["v2.0.0"] is False


def test_the_action_publishes_nothing_where_a_switch_is_neither_true_nor_false(workspace, github):
    refused = run_action(files="LICENSE", tag_name="v2.0.0", draft="yes", check=False)
    assert (refused.returncode, "must be true or false" in refused.stderr, github.requests) == (2, True, [])


@pytest.mark.parametrize(
    ("name", "value"),
    [("preserve_order", "true"), ("discussion_category_name", "News"), ("make_latest", "yes"), ("artifacts", "*.zip")],
)
def test_an_input_that_is_not_honoured_is_refused_by_name(tagged, github, name, value):
    refused = run_action(files="a.zip", check=False, **{name: value})
    assert (refused.returncode, f"`{name}`" in refused.stderr, github.requests) == (2, True, [])


@pytest.mark.parametrize(
    ("files", "published"),
    [
        ("a.zip", {"a.zip"}),
        ("**", {"a.zip", "b.zip", "c.txt"}),
        ("*", {"a.zip"}),
        ("**/*.{zip,whl}, {x,linux [64]}\\*.txt", {"a.zip", "b.zip", "c.txt"}),
    ],
)
def test_globs_start_in_the_working_directory_and_skip_folders(tagged, files, published):
    write_tree("artifacts", {"a.zip": "built", "linux [64]/b.zip": "b", "linux [64]/c.txt": "c"})
    run_action(files=files, working_directory="artifacts")
    (release,) = tagged.releases
    assert (release.digests.keys() - {"SHA256SUMS"}, release.read("a.zip")) == (published, b"built")


def test_a_glob_may_match_nothing_only_where_that_is_allowed(tagged):
    assert "nothing matches `*.whl`" in run_action(files="a.zip,*.whl", check=False).stderr
    assert tagged.releases == []
    assert "nothing matches `*.whl`" in run_action(files="a.zip,*.whl", fail_on_unmatched_files="false").stderr
    assert tagged.releases[0].digests.keys() == {"a.zip", "SHA256SUMS"}


def test_without_any_file_other_destinations_get_no_empty_release(tagged):
    said = run_action(files="*.whl", fail_on_unmatched_files="false", to="dir:site").stderr
    assert "nothing is published to dir:site" in said
    assert (len(tagged.releases), Path("site").exists()) == (1, False)


@pytest.mark.parametrize("edited", [False, True])
def test_a_body_is_appended_to_pkgs_list_of_files_only_if_somebody_has_edited_that(tagged, edited):
    run_action(files="a.zip")
    [release] = tagged.releases
    if edited:
        release.body = release.body.replace("a.zip", "a.zip (portable)")
    write_tree(".", {"b.zip": "b"})
    run_action(files="b.zip", body="More", append_body="true")
    assert release.body.endswith("`\n\nMore" if edited else "-->\n\nMore")


def test_somebodys_list_on_a_release_of_only_notes_is_no_record(tagged):
    run_action(body="Notes")
    theirs = f"{hashlib.sha256(b'by hand').hexdigest()}  installer.exe\n".encode()
    for name, content in {"installer.exe": b"by hand", "SHA256SUMS": theirs}.items():
        tagged.add_asset(tagged.releases[0], name, content)
    assert "no record of publishing" in run_action(files="a.zip", check=False).stderr


@pytest.mark.parametrize(("value", "latest"), [("false", "v3.0.0"), ("true", "v2.0.0"), ("legacy", "v3.0.0")])
def test_make_latest(tagged, value, latest):
    tagged.add_release("v3.0.0")
    run_action(files="a.zip", make_latest=value)
    assert tagged.latest.tag_name == latest


def test_make_latest_false_holds_for_the_highest_version_too(tagged):
    earlier = tagged.add_release("v1.0.0")
    run_action(files="a.zip", make_latest="false")
    assert tagged.latest is earlier


def test_a_given_token_prevails_over_the_environment_and_that_over_the_workflows(tagged):
    run_action(files="a.zip", token=TOKEN, env={"GITHUB_TOKEN": "wrong", "PKG_ACTION_WORKFLOW_TOKEN": "other"})
    run_action(files="a.zip", token="other", env={"GITHUB_TOKEN": TOKEN, "PKG_ACTION_WORKFLOW_TOKEN": "other"})
    refused = run_action(files="a.zip", token="revoked-token", env={"GITHUB_TOKEN": TOKEN}, check=False)
    assert ("does not accept the token" in refused.stderr, "revoked-token" in refused.stderr) == (True, False)


@pytest.mark.parametrize("draft", [True, False], ids=["draft", "public"])
def test_a_prerelease_stays_one_unless_the_input_says_otherwise(tagged, repository, draft):
    release = tagged.add_release("v2.0.0", draft=draft, prerelease=True, target_commitish=repository.head)
    run_action(files="a.zip")
    assert (release.draft, release.prerelease) == (False, True)
    run_action(files="a.zip", prerelease="false")
    assert (release.prerelease, tagged.latest) == (False, release)


def test_a_release_of_notes_only_keeps_them_when_later_steps_add_files(tagged, github):
    run_action(name="Two", body="All new", draft="true")
    (release,) = tagged.releases
    assert (release.digests, release.draft, outputs()["id"], outputs()["assets"]) == ({}, True, str(release.id), "[]")
    run_action(files="a.zip")
    assert (release.name, release.body.endswith("\n\nAll new"), release.draft) == ("Two", True, False)
    run_action(body="Corrected")
    assert (release.body.endswith("\n\nCorrected"), release.digests.keys()) == (True, {"a.zip", "SHA256SUMS"})


def test_a_workflow_that_relies_on_an_output_folder_publishes_no_empty_release(tagged, monkeypatch):
    assert "dist has no release.json" in run_action(to="dir:site", check=False).stderr
    monkeypatch.setenv("GITHUB_REF", "refs/heads/main")
    assert "dist has no release.json" in run_action(prerelease="true", check=False).stderr
    assert tagged.releases == []


def test_another_tools_release_gets_what_is_given_and_keeps_the_rest(tagged, github, repository):
    release = tagged.add_release("v2.0.0", name="Theirs", body="Their notes\r\n", target_commitish=repository.head)
    run_action(files="a.zip", name="Ours")
    assert (release.name, release.body) == ("Ours", "Their notes\r\n")
    run_action(files="a.zip", body="More", append_body="true")
    writes = len(github.writes)
    run_action(files="a.zip", body="More", append_body="true")
    assert (release.name, release.body, len(github.writes)) == ("Ours", "Their notes\nMore", writes)
    run_action(files="a.zip", body="Only this")
    assert release.body == "Only this"


def test_generated_notes_follow_the_given_ones(tagged):
    tagged.add_release("v1.0.0")
    run_action(files="a.zip", body="Hello", generate_release_notes="true", previous_tag="v1.0.0")
    assert tagged.releases[-1].body.endswith("\n\nHello\n\n**Full Changelog**: v1.0.0...v2.0.0")


def test_a_branch_that_the_checkout_lacks_is_looked_up_on_github(tagged, repository):
    repository.git("checkout", "--quiet", "--detach")
    repository.git("branch", "--delete", "main")
    assert "no branch or tag `mian`" in run_action(files="a.zip", target_commitish="mian", check=False).stderr
    run_action(files="a.zip", target_commitish="main")
    assert tagged.tags["v2.0.0"] == DEFAULT_BRANCH_COMMIT


def test_the_branch_may_have_moved_on_since_the_tag_was_pushed(tagged, repository):
    tagged.tags["v2.0.0"] = repository.head
    repository.git("checkout", "--quiet", "--detach")
    repository.git("branch", "--delete", "main")
    run_action(files="a.zip", target_commitish="main")
    assert (tagged.tags["v2.0.0"], tagged.releases[0].draft) == (repository.head, False)


def test_a_repository_that_lacks_the_built_commit_is_tagged_at_its_default_branch(tagged):
    tagged.commits = [DEFAULT_BRANCH_COMMIT]
    elsewhere = {"repository": tagged.name, "env": {"GITHUB_REPOSITORY": "acme/private-sources"}}
    run_action(files="a.zip", **elsewhere)
    tagged.branches["main"] = "e" * 40
    run_action(files="a.zip", **elsewhere)
    assert (tagged.tags, len(tagged.releases)) == ({"v2.0.0": DEFAULT_BRANCH_COMMIT}, 1)


def test_the_outputs_are_those_that_later_steps_read(tagged):
    run_action(files="a.zip", to="dir:site")
    (release,), first = tagged.releases, json.loads(outputs()["assets"])[0]
    assert outputs()["id"] == str(release.id)
    assert outputs()["upload_url"].endswith(f"/releases/{release.id}/assets{{?name,label}}")
    assert first["browser_download_url"].endswith("/releases/download/v2.0.0/a.zip")
    assert first.items() >= {"name": "a.zip", "size": 1, "sha256": release.digests["a.zip"]}.items()


def test_a_python_starts_whose_shared_library_is_not_where_it_was_built(tagged):
    """As setup-python's does in a container. This one is a program that needs a library, and then becomes Python."""
    main = f'int zero(), execv(); int main(int n, char **v) {{ return execv(*v = "{sys.executable}", v + zero()); }}'
    home = write_tree("tool cache", {"lib/zero.c": "int zero(void) { return 0; }", "bin/main.c": main}).absolute()
    run("gcc", "-shared", "-o", "lib/libzero.so", "lib/zero.c", cwd=home)
    run("gcc", "-w", "-o", "bin/python", "bin/main.c", "-Llib", "-lzero", cwd=home)
    assert "libzero.so" in run(home / "bin/python", check=False).stderr
    run_action(files="a.zip", env={"PYTHON": str(home / "bin/python")})
    assert tagged.releases[0].read("a.zip") == b"a"


def test_the_name_has_no_variables(tagged):
    run_action(files="a.zip", name="{version} {{date}}")
    assert tagged.releases[0].name == "{version} {{date}}"


def test_the_action_adds_its_files_to_the_list_below_a_header(tagged):
    write_tree(".", {"header.md": "Hello", "b.zip": "b"})
    pkg("release", "a.zip", "--version", "v2.0.0", "--notes-header", "header.md")
    run_action(files="b.zip")
    assert (tagged.releases[0].body.count("Hello"), "| `b.zip` |" in tagged.releases[0].body) == (1, True)
