"""`pkg merge-jars`."""

from typing import Any

import click

from packager.cli.options import command
from packager.cli.packaging_options import Settings, make, packaging_options
from packager.core.stamping import StampRequest


@command(
    "pkg merge-jars 'drops/*' --require linux-x64,osx-arm64,win-x64",
    "pkg merge-jars a.jar b.jar -o fat.jar",
    "pkg merge-jars 'build/*' --layout jna --name engine",
)
@click.option("--base", metavar="JAR", help="The JAR whose name and manifest prevail.  [default: the one with classes]")
@click.option("--name", help="The Maven artifact's name.  [default: the base's]")
@click.option("--variant", metavar="V", help="A word to add to that name.")
@click.option("--group", metavar="ID", help="The Maven group, for a POM where the inputs bring none.")
@click.option("--package", metavar="NAME", help="The Java package, for layouts that file loose libraries under one.")
@click.option("--restamp", is_flag=True, help="Put the stamp's Maven version in every name, POM and manifest.")
@click.option("--keep-symbols", is_flag=True, help="Leave .pdb and .dSYM files in the JAR.")
@click.option("--drop-signature", is_flag=True, help="Remove the signature of a signed input JAR.")
@click.option("--classifiers", is_flag=True, help="Make a JAR for each platform too.")
@packaging_options
def merge_jars(run: Settings, stamp: StampRequest, **fields: Any) -> None:
    """Merge per-platform drops, JARs or loose libraries into one fat JAR, after checking its binaries."""
    from packager.ecosystems.java.plan import JarSpec

    make(JarSpec(**fields), run, stamp)
