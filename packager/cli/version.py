"""`pkg version`."""

from contextlib import suppress
from pathlib import Path

import click

from packager.cli import ci, console
from packager.cli.options import PATH, command
from packager.cli.stamp_options import stamp_options
from packager.core.errors import PkgError
from packager.core.stamp import Stamp
from packager.core.stamping import StampRequest, take_stamp

_FORMATS = ("describe", "tag", "pep440", "maven", "nuget")


@command("pkg version --format tag", 'export PKG_STAMP="$(pkg version --format stamp)"')
@click.option("--format", "form", type=click.Choice([*_FORMATS, "stamp"], case_sensitive=False), default="describe")
@click.option("--from", "folder", type=PATH, metavar="DIR", help="Use the stamp stored in this output folder.")
@stamp_options
def version(form: str, folder: Path | None, stamp: StampRequest) -> None:
    """Print the name of this build, from git describe and the time."""
    taken = take_stamp(stamp, _stored(folder) if folder else None)
    text = taken.token if form == "stamp" else getattr(taken, form)
    document: dict[str, str | None] = dict.fromkeys(_FORMATS)
    for name in _FORMATS:
        # A version such as 1.0-SNAPSHOT has no spelling in some ecosystems.
        with suppress(PkgError):
            document[name] = getattr(taken, name)
    document |= {"title": taken.title, "commit": taken.commit, "time": f"{taken.time:%Y-%m-%dT%H:%M:%SZ}"}
    console.result(document | {"stamp": taken.token}, text)
    ci.set_outputs(stamp_outputs(taken))


def stamp_outputs(stamp: Stamp) -> dict[str, str | None]:
    return {"tag": stamp.tag, "version": stamp.describe, "stamp": stamp.token}


def _stored(folder: Path) -> Stamp | None:
    from packager.model.manifest import read_manifest

    return read_manifest(folder).stamp
