"""`pkg npm`."""

from packager.cli.command import command
from packager.cli.packaged import show
from packager.ecosystems.npm.options import NpmSpec
from packager.model.run_options import RunOptions


@command(
    NpmSpec,
    RunOptions,
    examples=["pkg npm 'drops/*' --name engine", "pkg npm js 'drops/*'", "pkg npm engine-1.2.0.tgz"],
)
def npm(spec: NpmSpec, run: RunOptions) -> None:
    """Make an npm package for each platform, and a root package that loads the right one."""
    from packager.steps.package import package

    show(package([spec], run))
