"""`pkg build`."""

from pathlib import Path

import click

from packager.cli.check_options import check_options
from packager.cli.options import PATH, command
from packager.cli.packaging_options import Settings, run_options, show
from packager.cli.stamp_options import stamp_options
from packager.core.stamping import StampRequest
from packager.model.policy import Policy


@command("pkg build", "pkg build --only jar --set stamp.nightly=true", "pkg build --set matrix.variant=openblas")
@click.option("--config", type=PATH, default="pkg.toml", metavar="FILE", help="[default: pkg.toml]")
@click.option("--only", multiple=True, metavar="ID", help="Make only the outputs with this id or variant.")
@click.option(
    "--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Change a key; output.ID.KEY names an output's."
)
@click.option("--no-release", is_flag=True, help="Leave out the config's [release] table.")
@run_options
@stamp_options
@check_options
def build(
    config: Path,
    only: tuple[str, ...],
    assignments: tuple[str, ...],
    no_release: bool,
    run: Settings,
    stamp: StampRequest,
    expect: Policy,
) -> None:
    """Make everything that a pkg.toml asks for, reading and compressing each library once."""
    from packager.steps import build as step
    from packager.steps.package import Run

    request = step.BuildRequest(
        config=config, only=only, assignments=assignments, expect=expect, release=not no_release
    )
    built = step.build(request, Run(stamp=stamp, **run))
    if built.release is None:
        show(built)
        return
    from packager.cli.release import release_json, report_release

    show(built, {"release": release_json(built.release)}, built.release.url)
    report_release(built.release)
