"""`pkg test`."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import click

from packager.cli import ci, console
from packager.cli.options import PATH, command, gathered
from packager.ecosystems.smoke.run import SmokeOptions
from packager.steps.test import Outcome, try_folder, verdict

trial_options = gathered(
    "options",
    SmokeOptions,
    only=click.option(
        "--only", multiple=True, metavar="GLOB", help="Try only these files, or a kind: jar, wheel, archive, nupkg."
    ),
    skip=click.option("--skip", multiple=True, metavar="GLOB", help="A library that this machine cannot load."),
    timeout=click.option(
        "--timeout",
        type=click.FloatRange(0, 10**6, min_open=True),
        default=600,
        metavar="SECONDS",
        help="The time limit of each program.  [default: 600]",
    ),
    junit=click.option(
        "--junit",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        metavar="JAR",
        help="The JUnit console launcher, to run testing.jar with.",
    ),
    junit_options=click.option(
        "--junit-option", "junit_options", multiple=True, metavar="OPTION", help="One more argument for the launcher."
    ),
    class_path=click.option("--class-path", multiple=True, metavar="GLOB", help="Further JARs that the JVM needs."),
    python=click.option("--python", metavar="PROGRAM", help="The Python to install wheels for.  [default: pkg's own]"),
    with_dependencies=click.option("--with-dependencies", is_flag=True, help="Let pip download what a wheel requires."),
    command=click.argument("command", nargs=-1, metavar="[-- COMMAND...]"),
)


@command(
    "pkg test",
    "pkg test --junit junit-platform-console-standalone.jar --class-path protobuf-java.jar",
    "pkg test --only archive -- python smoke.py {folder}",
)
@click.option("--from", "folder", type=PATH, default="dist", metavar="DIR", help="The output folder.  [default: dist]")
@trial_options
def test(folder: Path, options: SmokeOptions) -> None:
    """Load the finished packages as users will, and exit 1 if one fails or none can run here.

    A COMMAND runs in place of that, once for each package: {file} is a copy of it, and {folder} its content.
    """
    outcomes = try_folder(folder, options)
    ran = sorted({platform for each in outcomes for platform in each.ran})
    inspected = sorted({platform for each in outcomes for platform in each.inspected}.difference(ran))
    document: dict[str, object] = {"ran": ran, "inspected": inspected, "packages": list(map(asdict, outcomes))}
    if error := verdict(outcomes):
        document["error"] = {"message": error.message, "details": error.details, "hint": error.hint}
    totals = [f"ran: {_listed(ran)}", f"only inspected: {_listed(inspected)}"]
    console.result(document, "\n".join([*map(_line, outcomes), "", *totals]))
    rows = [(each.name, each.result, _listed(each.ran), _listed(each.inspected), each.message) for each in outcomes]
    ci.summarise("Tests", ("Package", "Result", "Ran", "Only inspected", "Details"), rows)
    if error:
        ci.annotate_text("error", "\n".join([error.message, *error.details]), "pkg test")
        console.say("\n  ".join([error.message, *error.details]), "error")
        if error.hint:
            console.say(error.hint, "hint")
        click.get_current_context().exit(1)


def _line(outcome: Outcome) -> str:
    return f"{outcome.result:10} {outcome.name}: {outcome.message}"


def _listed(platforms: Sequence[str]) -> str:
    return ", ".join(platforms) or "none"
