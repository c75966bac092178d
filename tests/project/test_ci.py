"""What GitHub Actions and Azure Pipelines get from `pkg`."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.cli import pkg
from tests.support.files import write_tree
from tests.support.tools import ROOT, run

ON_GITHUB = {"GITHUB_ACTIONS": "true", "GITHUB_OUTPUT": "outputs", "GITHUB_STEP_SUMMARY": "summary.md"}
ON_AZURE = {"TF_BUILD": "True", "AGENT_TEMPDIRECTORY": "."}
ACTION = yaml.safe_load((ROOT / "action.yml").read_text(encoding="utf-8"))
HOSTILE = "x\n::add-mask::a\r ::stop-commands::b ##[group]c ##vso[task.complete]d %0A\x1b[2J.so"


def outputs():
    return dict(line.split("=", 1) for line in Path("outputs").read_text().splitlines())


def commands(result):
    """What a runner would act on."""
    log = result.stdout + result.stderr
    return re.findall(r"^\s*::([\w-]+)", log, re.MULTILINE) + re.findall(r"##(?:vso)?\[([\w.]+)", log)


def test_github_gets_outputs_and_a_summary(workspace, github):
    pkg("archive", "drops/*", env=ON_GITHUB)
    named = pkg("version", "--from", "dist", "--json").json
    assert outputs() == {"tag": named["tag"], "version": named["describe"], "stamp": named["stamp"]}
    assert re.findall(r"zip` \| `(.*?)`", Path("summary.md").read_text()) == ["linux-x64", "osx-arm64", "win-x64"]
    url = pkg("release", "--prerelease", env=ON_GITHUB).stdout.strip()
    assert (outputs()["url"], len(json.loads(outputs()["assets"]))) == (url, 4)


def test_azure_gets_variables_and_a_summary(workspace):
    result = pkg("archive", "drops/*", "--json", env=ON_AZURE)
    variables = dict(re.findall(r"##vso\[task.setvariable variable=(\w+);isoutput=true\](.*)", result.stderr))
    assert variables["stamp"] == pkg("version", "--from", "dist", "--json").json["stamp"]
    assert "osx-arm64" in Path(re.search(r"##vso\[task.uploadsummary\](.*)", result.stderr)[1]).read_text()
    assert len(result.json["artifacts"]) == 3


@pytest.mark.parametrize("options", [[], ["--json"]], ids=["text", "json"])
@pytest.mark.parametrize(
    ("system", "issue"), [(ON_GITHUB, "error"), (ON_AZURE, "task.logissue")], ids=["github", "azure"]
)
def test_a_finding_is_one_annotation_and_a_file_name_is_no_command(system, issue, options):
    write_tree("tree", {HOSTILE: "no library"})
    result = pkg("archive", "tree", "-o", "x.zip", *options, env=system, status=1)
    assert commands(result) == [issue]
    assert "not-a-library" in result.stderr
    assert "\x1b" not in result.stdout + result.stderr


def test_a_commit_subject_is_no_command(workspace, github, repository):
    repository.commit("::error::forged ##[error]forged ##vso[task.complete]")
    pkg("archive", "drops/win-x64")
    assert commands(pkg("release", "--prerelease", "--debug", env=ON_GITHUB)) == []
    assert "forged" in github.repository.releases[0].body


def run_action(check=True, **inputs):
    """The action's script as the runner starts it, with `pkg` installed already."""
    defaults = {name: each.get("default", "") for name, each in ACTION["inputs"].items()}
    assert inputs.keys() <= defaults.keys()
    inputs = defaults | {"token": os.environ["GITHUB_TOKEN"]} | inputs
    step = {"PYTHON": sys.executable, "PYTHONPATH": str(ROOT), "PKG_ACTION_INPUTS": json.dumps(inputs)}
    environment = os.environ | ON_GITHUB | step | {"GITHUB_TOKEN": ""}
    return run("bash", "-eo", "pipefail", "-c", ACTION["runs"]["steps"][-1]["run"], env=environment, check=check)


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


def test_the_example_workflows_pass_actionlint(repository):
    """With the action as a local one, actionlint holds its inputs and outputs to `action.yml` too."""
    shutil.copy(ROOT / "action.yml", "action.yml")
    for workflow in (ROOT / "examples/workflows").glob("github-*.yml"):
        local = workflow.read_text(encoding="utf-8").replace("uses: OWNER/pkg@v0.1.0", "uses: ./")
        write_tree(".github/workflows", {workflow.name: local})
    assert "Found 0 errors in 2 files" in run("actionlint", "-verbose").stderr


@pytest.mark.parametrize("workflow", ["github-nightly.yml", "azure-nightly.yml"])
def test_the_example_workflows_packaging_job_runs(workflow, workspace):
    jobs = yaml.safe_load((ROOT / "examples/workflows" / workflow).read_text(encoding="utf-8"))["jobs"]
    job = jobs["package"] if isinstance(jobs, dict) else next(each for each in jobs if each["job"] == "package")
    [script] = [text for step in job["steps"] if "pkg wheel" in (text := step.get("run", step.get("bash", "")))]
    run("bash", "-ec", script.replace("osx-x64", "osx-arm64"))
    assert len(Path("dist/SHA256SUMS").read_text().splitlines()) == 7
