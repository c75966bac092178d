"""`pkg check`."""

from dataclasses import asdict

import click

from packager.checks.expectations import Expectations
from packager.checks.judge import refuse_on, tally
from packager.checks.phrases import listed
from packager.cli import console
from packager.cli.check_options import check_options
from packager.cli.findings import findings_json, say_findings
from packager.cli.options import command
from packager.core.text import count
from packager.steps import check as step


@command(
    "pkg check onnxruntime-1.23.2.jar",
    "pkg check dist --require linux-x64,osx-arm64,win-x64 --glibc 2.28",
    "pkg check onnxruntime-gpu --cuda 12 --cuda-archs '75-real;86'",
)
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--layout", metavar="NAME|FILE", help="The convention to hold it to, if its paths do not tell.")
@click.option("--variant", metavar="cu126_cudnn95_sm86", help="What the build is called, if its name does not tell.")
@check_options
def check(paths: tuple[str, ...], layout: str | None, variant: str | None, expect: Expectations) -> None:
    """Find what would fail for a package's users, and exit 1 if anything would.

    A PATH is a JAR, wheel, NuGet package, zip, tarball, library or folder, for any platform. Nothing in it is run.
    """
    verdict = step.check(paths, expect, layout=layout, variant=variant)
    refuse_on(verdict.findings, expect)
    say_findings(verdict.findings)
    document = {"findings": findings_json(verdict.findings), "packages": [asdict(each) for each in verdict.packages]}
    lines = [f"{each.name}: {_contents(each)}" for each in verdict.packages]
    console.result(document, "\n".join([*lines, f"passed with {tally(verdict.findings) or 'no findings'}"]))


def _contents(package: step.CheckedPackage) -> str:
    if not package.binaries:
        return "no native code"
    return f"{count(package.binaries, 'native file')} for {listed(package.platforms)}"
