"""`pkg nuget`."""

from typing import Any

import click

from packager.cli.options import command
from packager.cli.packaging_options import Settings, make, packaging_options
from packager.core.stamping import StampRequest


@command(
    "pkg nuget 'drops/*' --name Contoso.Engine.Native",
    "pkg nuget 'drops/*' --name Contoso.Engine.Gpu --per-platform --max-size 250MB",
)
@click.option("--name", required=True, metavar="ID", help="The package's id.")
@click.option("--variant", metavar="V", help="A last part of the id, which tells this build from others.")
@click.option("--per-platform", is_flag=True, help="Make a package for each platform, under a meta-package.")
@click.option(
    "--headers/--no-headers",
    default=None,
    help="Add headers and import libraries for Visual C++.  [default: as the layout says, else no]",
)
@click.option("--description", metavar="TEXT", help="What a gallery shows about the package.")
@click.option("--authors", metavar="NAMES", help="With commas between them.  [default: the id]")
@click.option("--project-url", metavar="URL", help="The project's home page.")
@packaging_options
def nuget(run: Settings, stamp: StampRequest, **fields: Any) -> None:
    """Make a NuGet package with each platform's libraries under runtimes/."""
    from packager.ecosystems.dotnet.plan import NugetSpec

    make(NugetSpec(**fields), run, stamp)
