"""`pkg inspect`."""

import shutil
from dataclasses import asdict

import click

from packager.cli import ci, console
from packager.cli.inspection_table import SUMMARY_HEADER, inspection_text, summary_rows
from packager.cli.options import command
from packager.steps import inspect as step

_SIZE_OF_A_LOG = (120, 24)


@command("pkg inspect onnxruntime-1.23.2.jar", "pkg inspect dist --json")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
def inspect(paths: tuple[str, ...]) -> None:
    """Show what the binaries in a package are and need.

    PATH is a library, a folder, a JAR, a wheel, a NuGet package, a zip or a tarball.
    """
    inspection = step.inspect(*paths)
    for other in inspection.others:
        if other.damage:
            place = ": ".join(dict.fromkeys([other.package, other.path]))
            console.say(f"{place} is damaged: {other.damage}", "warning")
    width = shutil.get_terminal_size(fallback=_SIZE_OF_A_LOG).columns
    console.result(asdict(inspection), inspection_text(inspection, width))
    if inspection.binaries:
        ci.summarise("Binaries", SUMMARY_HEADER, summary_rows(inspection))
