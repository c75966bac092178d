"""What the packaging commands share: their options, and how they show what they made."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from packager.cli import ci, console
from packager.cli.check_options import check_options, zip_encoding_option
from packager.cli.findings import findings_json, say_findings
from packager.cli.options import PATH, Callback, gathered
from packager.cli.stamp_options import stamp_options
from packager.cli.version import stamp_outputs
from packager.core.stamping import StampRequest
from packager.core.text import count, human_size

if TYPE_CHECKING:
    from packager.model.output import OutputSpec
    from packager.steps.package import Packaged

Settings = dict[str, Any]
"""The fields of a `Run`, but for its stamp."""

run_options = gathered(
    "run",
    dict,
    out=click.option(
        "-o", "--out", type=PATH, metavar="DIR", help="The output folder, or one file's name.  [default: dist]"
    ),
    clean=click.option("--clean", is_flag=True, help="Remove the files that the output folder has on record."),
    dry_run=click.option("--dry-run", is_flag=True, help="Check everything and list the files, but write nothing."),
    jobs=click.option("--jobs", type=click.IntRange(1, 256), metavar="N", help="Threads.  [default: the usable CPUs]"),
    level=click.option(
        "--level", type=click.IntRange(0, 19), metavar="N", help="Compress anew: 0 to 9, or up to 19 for zstd."
    ),
)


def _added_files(context: click.Context, option: click.Parameter, values: Sequence[str]) -> dict[str, tuple[str, ...]]:
    files: dict[str, tuple[str, ...]] = {}
    for source, _, place in (value.partition("=") for value in values):
        files[source] = (*files.get(source, ()), place)
    return files


_OUTPUT_OPTIONS = [
    click.argument("inputs", metavar="INPUT...", nargs=-1, required=True),
    click.option("--layout", metavar="NAME|FILE", help="The convention to follow; `pkg layouts` lists them."),
    click.option("--include", multiple=True, metavar="GLOB", help="Take only these files."),
    click.option("--exclude", multiple=True, metavar="GLOB", help="Leave these files out."),
    zip_encoding_option,
    click.option(
        "--add",
        "files",
        multiple=True,
        callback=_added_files,
        metavar="FILE[=PATH]",
        help="Add a file or a folder, at the top or at PATH.",
    ),
    click.option("--bundle-from", multiple=True, metavar="INPUT", help="Copy missing imports in from here."),
    click.option("--sign-with", multiple=True, metavar="PROFILE", help="Sign binaries or packages with this profile."),
    click.option("--sbom", is_flag=True, help="Write a CycloneDX bill of materials beside each package."),
]


def packaging_options(function: Callback) -> Callback:
    """The function gets `run`, `stamp`, and every other value under the name of its field in `OutputSpec`."""
    for decorate in reversed([*_OUTPUT_OPTIONS, run_options, stamp_options, check_options]):
        function = decorate(function)
    return function


def make(output: "OutputSpec", run: Settings, stamp: StampRequest) -> None:
    """Package one output, and show the result."""
    from packager.steps.package import Run, package

    show(package([output], Run(stamp=stamp, **run)))


def show(packaged: "Packaged", more: dict[str, object] | None = None, last_line: str | None = None) -> None:
    files = packaged.artifacts
    say_findings(packaged.findings)
    artifacts = [asdict(each) | {"path": str(each.path)} for each in files]
    document = {"artifacts": artifacts, "findings": findings_json(packaged.findings), **(more or {})}
    console.result(document, "\n".join([*(str(each.path) for each in files), *filter(None, [last_line])]))
    if any(each.size is None for each in files):
        console.say(f"dry run: {count(len(files), 'file')} would be written")
        return
    platforms = ", ".join(sorted({platform for each in files for platform in each.platforms}))
    size = human_size(sum(each.size or 0 for each in files))
    console.say(f"wrote {count(len(files), 'file')}, {size}" + (f", for {platforms}" if platforms else ""))
    rows = [[each.name, ", ".join(each.platforms), human_size(each.size or 0)] for each in files]
    ci.summarise("Packages", ["File", "Platforms", "Size"], rows)
    if packaged.stamp:
        ci.set_outputs(stamp_outputs(packaged.stamp))
