"""`pkg archive`."""

from typing import Any

import click

from packager.cli.options import command
from packager.cli.packaging_options import Settings, make, packaging_options
from packager.core.stamping import StampRequest


@command("pkg archive install/onnxruntime-gpu --cuda 12", "pkg archive 'drops/*' --name engine --format tar.gz")
@click.option("--name", help="The name to start the file's with.  [default: the input's]")
@click.option("--variant", metavar="V", help="A word that tells this build from others, such as cu126_sm86.")
@click.option("--format", type=click.Choice(["zip", "tar.gz", "tar.zst"], case_sensitive=False), help="[default: zip]")
@click.option(
    "--file", metavar="TEMPLATE", help="The file's name.  [default: {name}[-{variant}]-{describe}-{time}[-{platform}]]"
)
@click.option("--root", metavar="TEMPLATE", help="The top folder; '' for none.  [default: the input's name]")
@click.option("--merge", is_flag=True, help="Make one archive for all inputs, with a folder per platform.")
@packaging_options
def archive(run: Settings, stamp: StampRequest, **fields: Any) -> None:
    """Make a zip or a tarball of each install tree, after checking its binaries."""
    from packager.ecosystems.archive.plan import ArchiveSpec

    make(ArchiveSpec(**fields), run, stamp)
