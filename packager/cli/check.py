"""`pkg check`."""

from dataclasses import asdict

import click

from packager.checks.runner import refuse_on, tally
from packager.cli import console
from packager.cli.check_options import check_options, zip_encoding_option
from packager.cli.findings import findings_json, say_failure, say_findings
from packager.cli.options import command
from packager.core.errors import PkgError, UsageError
from packager.core.text import count, listed
from packager.model.policy import Policy
from packager.steps import check as step


@command(
    "pkg check onnxruntime-1.23.2.jar",
    "pkg check dist --require linux-x64,osx-arm64,win-x64 --glibc 2.28",
    "pkg check onnxruntime-gpu --cuda 12 --cuda-archs '75-real;86'",
)
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--layout", metavar="NAME|FILE", help="The convention to hold it to, if its paths do not tell.")
@click.option("--variant", metavar="cu126_cudnn95_sm86", help="What the build is called, if its name does not tell.")
@zip_encoding_option
@check_options
def check(
    paths: tuple[str, ...], layout: str | None, variant: str | None, zip_encoding: str | None, expect: Policy
) -> None:
    """Find what would fail for a package's users, and exit 1 if anything would.

    A PATH is a JAR, wheel, NuGet package, zip, tarball, library or folder, for any platform. Nothing in it is run.
    """
    packages = []
    try:
        verdict = step.check(paths, expect, layout=layout, variant=variant, zip_encoding=zip_encoding)
        packages = [asdict(each) for each in verdict.packages]
        refuse_on(verdict.findings, expect)
    except UsageError:
        raise
    except PkgError as error:
        say_failure(error, packages=packages)
        click.get_current_context().exit(1)
    say_findings(verdict.findings)
    document = {"findings": findings_json(verdict.findings), "packages": packages}
    lines = [f"{each.name}: {_contents(each)}" for each in verdict.packages]
    console.result(document, "\n".join([*lines, f"passed with {tally(verdict.findings) or 'no findings'}"]))


def _contents(package: step.CheckedPackage) -> str:
    native = f"{count(package.binaries, 'native file')} for {listed(package.platforms)}" if package.binaries else ""
    unread = f"{count(package.unexamined, 'file')} not examined" if package.unexamined else ""
    return "; ".join(filter(None, [native, unread])) or "no native code"
