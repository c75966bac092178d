"""The in-toto statement that `pkg sign` writes."""

import json
from pathlib import Path

import pytest

from packager.model.manifest import file_sha256
from packager.signatures.provenance import Run, current_run
from tests.support.cli import pkg
from tests.support.compiled import library
from tests.support.files import write_tree, write_zip
from tests.support.output_folders import packaged
from tests.support.repository import Repository
from tests.support.tools import run

WORKFLOW = {
    "GITHUB_SERVER_URL": "https://forge.invalid",
    "GITHUB_REPOSITORY": "acme/engine",
    "GITHUB_RUN_ID": "42",
    "GITHUB_RUN_ATTEMPT": "2",
    "GITHUB_WORKFLOW_REF": "acme/engine/.github/workflows/release.yml@refs/heads/main",
}
RUN = "https://forge.invalid/acme/engine/actions/runs/42/attempts/2"


def statement(folder="dist"):
    (path,) = Path(folder).glob("provenance-*.intoto.json")
    return json.loads(path.read_text())


def test_it_names_the_commit_the_run_and_the_digests_of_inputs_and_outputs(repository, other_key):
    write_zip("windows.zip", {"demo.dll": library("demo", "win-x64")})
    write_tree("linux", {"lib/libdemo.so": library("demo", "linux-x64"), "LICENSE": "text"})
    pkg("archive", "windows.zip", "linux")
    pkg("sign", env=other_key.env | WORKFLOW | {"GITHUB_SHA": repository.head})

    said = statement()
    assert (said["_type"], said["predicateType"]) == (
        "https://in-toto.io/Statement/v1",
        "https://slsa.dev/provenance/v1",
    )
    outputs = sorted(Path("dist").glob("*.zip"))
    assert said["subject"] == [{"name": path.name, "digest": {"sha256": file_sha256(path)}} for path in outputs]
    listing = run("sha256sum", "LICENSE", "lib/libdemo.so", cwd="linux").stdout
    assert said["predicate"]["buildDefinition"]["resolvedDependencies"] == [
        {
            "name": "source",
            "uri": f"git+https://forge.invalid/acme/engine@{repository.head}",
            "digest": {"gitCommit": repository.head},
        },
        {"name": "linux", "digest": {"dirHash": run("sha256sum", input=listing).stdout[:64]}},
        {"name": "windows.zip", "digest": {"sha256": file_sha256(Path("windows.zip"))}},
    ]
    assert (
        said["predicate"]["runDetails"]["builder"]["id"] == f"https://forge.invalid/{WORKFLOW['GITHUB_WORKFLOW_REF']}"
    )
    shown = pkg("verify", "--key", other_key.public).stdout
    assert f"built as v1.17.0-3-g{repository.head[:7]} from commit {repository.head} in {RUN}" in shown


def test_a_source_in_another_repository_is_not_said_to_be_in_the_workflows(repository, other_key):
    source = Repository("upstream").commit("Upstream", tag="v3.0.0")
    write_tree("linux", {"libdemo.so": library("demo", "linux-x64")})
    pkg("archive", "linux", "--source", "upstream")
    pkg("sign", env=other_key.env | WORKFLOW | {"GITHUB_SHA": repository.head})
    commits = statement()["predicate"]["buildDefinition"]["resolvedDependencies"][:2]
    assert [(each["name"], each["digest"]["gitCommit"], "uri" in each) for each in commits] == [
        ("source", source, False),
        ("checkout", repository.head, True),
    ]


def test_a_rerun_does_not_claim_the_files_of_the_first_run(other_key):
    packaged()
    pkg("sign", env=other_key.env | WORKFLOW)
    assert pkg("sign", "--json", env=other_key.env | WORKFLOW | {"GITHUB_RUN_ATTEMPT": "3"}).json["written"] == []
    assert statement()["predicate"]["runDetails"]["metadata"]["invocationId"] == RUN


PIPELINE = {
    "SYSTEM_COLLECTIONURI": "https://devops.invalid/acme/",
    "SYSTEM_TEAMPROJECT": "The Engine",
    "SYSTEM_DEFINITIONID": "7",
    "BUILD_BUILDID": "42",
    "BUILD_REPOSITORY_URI": "https://me:a-token@devops.invalid/acme/_git/engine",
    "BUILD_SOURCEVERSION": "a" * 40,
}
PIPELINE_RUN = Run(
    builder="https://devops.invalid/acme/The%20Engine/_build?definitionId=7",
    url="https://devops.invalid/acme/The%20Engine/_build/results?buildId=42",
    repository="https://devops.invalid/acme/_git/engine",
    commit="a" * 40,
)


@pytest.mark.parametrize(
    ("environment", "expected"),
    [(PIPELINE, PIPELINE_RUN), ({"GITHUB_REPOSITORY": "acme/engine"}, Run())],
    ids=["azure-pipelines-without-its-token", "a-laptop"],
)
def test_the_run_is_read_from_the_environment(environment, expected):
    assert current_run(environment) == expected
