"""`pkg init`."""

from pathlib import Path

import click

from packager.cli import console
from packager.cli.options import PATH, command


@command("pkg init 'drops/*'")
@click.argument("inputs", metavar="[INPUT]...", nargs=-1)
@click.option("--config", type=PATH, default="pkg.toml", metavar="FILE", help="The file to write.  [default: pkg.toml]")
@click.option("--force", is_flag=True, help="Replace that file if it exists.")
def init(inputs: tuple[str, ...], config: Path, force: bool) -> None:
    """Look at the inputs, or at the working folder, and write a commented pkg.toml that packages them."""
    from packager.steps import init as step

    text = step.init(inputs or (".",), config, force=force)
    console.result({"path": str(config), "text": text}, str(config))
    console.say("read it through, then run `pkg build`")
