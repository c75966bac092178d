"""The options that name a build, gathered as `stamp`."""

import click

from packager.cli.options import PATH, gathered
from packager.core.stamping import StampRequest

stamp_options = gathered(
    "stamp",
    StampRequest,
    source=click.option("--source", type=PATH, metavar="DIR", help="The checkout to describe.  [default: here]"),
    version=click.option("--version", metavar="V", help="Use this version in place of git describe."),
    version_file=click.option("--version-file", type=PATH, metavar="FILE", help="Read that version from a file."),
    nightly=click.option("--nightly", is_flag=True, help="Make a development version, even on a tag."),
    time=click.option("--time", metavar="ISO8601", help="The build's time.  [default: SOURCE_DATE_EPOCH, else now]"),
)
