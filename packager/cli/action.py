"""The GitHub action's entry point. `action.yml` hands over its inputs as JSON, in the environment."""

import json
import os
from typing import TYPE_CHECKING

import click

from packager.cli import ci, console
from packager.cli.main import main
from packager.cli.release import release_json, show_release
from packager.core.secrets import conceal

if TYPE_CHECKING:
    from packager.steps.action import ActionResult


@click.command()
def action() -> None:
    import msgspec

    from packager.steps.action import run_action
    from packager.steps.action_inputs import read_inputs

    # These variables hold tokens, so no program that pkg starts may inherit them.
    workflow_token = conceal(os.environ.pop("PKG_ACTION_WORKFLOW_TOKEN", ""))
    inputs = read_inputs(json.loads(os.environ.pop("PKG_ACTION_INPUTS")))
    # The input defaults to the workflow's token, so that value must not override a GITHUB_TOKEN that the user set.
    if inputs.token and not (inputs.token == workflow_token and os.environ.get("GITHUB_TOKEN")):
        os.environ["GITHUB_TOKEN"] = inputs.token
    result = run_action(inputs)
    show_release(result.released)
    if not result.released.assets:
        console.say(f"{result.released.tag} on {result.destination}: sent no files")
    on_github = {asset.name: msgspec.structs.asdict(asset) for asset in result.assets}
    assets = json.dumps(_assets_json(result, on_github))
    ci.set_outputs({"id": str(result.release.id), "upload_url": result.release.upload_url, "assets": assets})


def _assets_json(result: "ActionResult", on_github: dict[str, dict[str, object]]) -> list[dict[str, object]]:
    """The `assets` output. GitHub's assets come first and include GitHub's own fields, as workflows expect."""
    assets = release_json(result.released)["assets"]
    ours = [on_github.get(each["name"], {}) | each for each in assets if each["destination"] == result.destination]
    return [*ours, *(each for each in assets if each["destination"] != result.destination)]


if __name__ == "__main__":
    main(action)
