"""`pkg diff`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from itertools import groupby

import click

from packager.cli import ci, console
from packager.cli.command import command
from packager.diffs.differences import Difference
from packager.steps import diff as step

_ITEMS_SHOWN = 10
_PLURALS = {"loss": "losses", "change": "changes", "gain": "gains"}


@command(
    step.DiffRequest, examples=["pkg diff onnxruntime-1.23.2.jar onnxruntime-1.24.1.jar", "pkg diff last-release dist"]
)
def diff(request: step.DiffRequest) -> None:
    """Show what changed for users between two builds, and exit 1 if they lose something.

    OLD and NEW are each a package, a library, or a folder of them.
    """
    differences = step.diff(request)
    console.result({"differences": [asdict(each) for each in differences]}, "\n".join(_lines(differences)))
    if differences:
        rows = [(each.effect, each.package, _statement(each), ", ".join(_items(each))) for each in differences]
        ci.summarise("Differences", ("Effect", "Package", "Difference", "Details"), rows)
    if losses := [each for each in differences if each.effect == "loss"]:
        for loss in losses:
            ci.annotate_text("error", f"{loss.package}: {_statement(loss)}", "pkg diff")
        if any(loss.subject == "unexamined" for loss in losses):
            console.say("to compare only what pkg can read, add --allow unexamined", "hint")
        click.get_current_context().exit(1)


def _lines(differences: list[Difference]) -> Iterator[str]:
    by_package = sorted(differences, key=lambda each: each.package)
    for package, group in groupby(by_package, lambda each: each.package):
        yield package
        above: tuple[str, ...] = ()
        for difference in group:
            yield f"  {difference.effect + ':':8}{_statement(difference)}"
            # Each platform of a fat JAR tends to lose the same symbols.
            repeated = len(above) > 1 and difference.items == above
            yield from (f"{'':12}{item}" for item in (["the same as above"] if repeated else _items(difference)))
            above = difference.items
        yield ""
    totals = Counter(each.effect for each in differences)
    counted = (f"{number} {effect if number == 1 else _PLURALS[effect]}" for effect, number in totals.items())
    yield ", ".join(counted) or "no difference that users will feel"


def _statement(difference: Difference) -> str:
    return ": ".join(filter(None, [difference.platform, difference.path, difference.message]))


def _items(difference: Difference) -> list[str]:
    shown, more = difference.items[:_ITEMS_SHOWN], len(difference.items) - _ITEMS_SHOWN
    return [*shown, f"and {more:,} more (--json lists them)"] if more > 0 else [*shown]
