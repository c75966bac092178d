"""`pkg wheel`."""

from typing import Any

import click

from packager.cli.options import command
from packager.cli.packaging_options import Settings, make, packaging_options
from packager.core.stamping import StampRequest


@command(
    "pkg wheel 'drops/*' --name engine --project pyproject.toml",
    "pkg wheel 'build/MinSizeRel/dist/*.whl' --variant MinSizeRel",
    "pkg wheel bindings/python",
)
@click.option("--name", help="The distribution's name.  [default: the project's, the wheel's or the library's]")
@click.option("--variant", metavar="V", help="A suffix of that name, which tells this build from others.")
@click.option("--project", metavar="FILE", help="Describe a wheel of libraries by this file's [project] table.")
@click.option(
    "--python-source", "python_sources", multiple=True, metavar="PATH", help="Add a module, a package or a src folder."
)
@click.option("--import-name", metavar="NAME", help="The package that holds the libraries.  [default: from the name]")
@click.option(
    "--build-isolation/--no-build-isolation",
    default=True,
    help="Build a source folder in a new environment, or with what pkg's own has.  [default: a new one]",
)
@click.option(
    "-C", "--config-setting", "config_settings", multiple=True, metavar="KEY=VALUE", help="For the build backend."
)
@packaging_options
def wheel(run: Settings, stamp: StampRequest, **fields: Any) -> None:
    """Make wheels with the stamp's version and the tags that their binaries earn.

    Prebuilt libraries give one wheel for each platform. A finished wheel is restamped. A folder with a
    pyproject.toml or a setup.py is built first.
    """
    from packager.ecosystems.python.plan import WheelSpec

    make(WheelSpec(**fields), run, stamp)
