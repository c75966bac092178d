"""Run the benchmark and rewrite its tables and chart in the manual. With WORDS or a flag, only print the results."""

import argparse
import re
from collections.abc import Collection, Iterable, Mapping
from functools import partial
from pathlib import Path

from benchmarks import goals, growth, machine, report
from benchmarks.downloads import DOWNLOADS
from benchmarks.measuring import Cost, compare
from benchmarks.uploads import UPLOADS
from benchmarks.workloads import WORKLOADS

_DOCS = Path(__file__).parents[1] / "docs"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("words", nargs="*", metavar="WORDS", help="run only the work that has these in its name")
    parser.add_argument("--runs", type=int, default=7, help="the most runs of each tool")
    parser.add_argument("--goals", action="store_true", help="run only the speed goals, each beside its one peer")
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    options = parser.parse_args()

    def timed(work: str) -> dict[str, Cost]:
        tools = ["pkg"] if options.alone else ["pkg", goals.SPEED[work].peer] if options.goals else None
        return _compare(work, tools, options.runs)

    def is_chosen(work: str) -> bool:
        is_named = not options.words or any(words in work for words in options.words)
        return is_named and (work in goals.SPEED or not options.goals)

    print(machine.describe())
    results: dict[str, dict[str, Cost]] = {}
    work_by_name = {work: partial(timed, work) for work in WORKLOADS} | UPLOADS | DOWNLOADS
    measured = ((work, results.setdefault(work, run())) for work, run in work_by_name.items() if is_chosen(work))
    tables = {report.HEADER: _show(report.HEADER, (row for each in measured for row in report.rows(*each)))}
    tables[goals.HEADER] = _show(goals.HEADER, goals.rows(results))
    floors = (work for work in goals.SPEED if is_chosen("floors"))
    tables[goals.FLOORS_HEADER] = _show(goals.FLOORS_HEADER, (_floor_row(work, options.runs) for work in floors))
    jobs = (name for name in growth.JOBS if is_chosen(f"growth: {name}"))
    tables[growth.HEADER] = _show(growth.HEADER, (growth.row(name, growth.JOBS[name], options.runs) for name in jobs))
    if not (options.words or options.goals or options.alone):
        _rewrite_page(tables)
        (_DOCS / "performance.svg").write_text(report.chart(results), encoding="utf-8")


def _compare(
    work: str, tools: Collection[str] | None, runs: int, environment: Mapping[str, str] | None = None
) -> dict[str, Cost]:
    scripts = {tool: script for tool, script in WORKLOADS[work]().items() if tools is None or tool in tools}
    return compare(scripts, runs, environment)


def _floor_row(work: str, runs: int) -> str:
    return goals.floor_row(work, *(_compare(work, ("pkg", "floor"), runs, each) for each in ({}, machine.WITHOUT_SHA)))


def _show(header: str, rows: Iterable[str]) -> list[str]:
    """Print each row as soon as it is measured, and the header before the first."""
    shown: list[str] = []
    for row in rows:
        print(row if shown else f"\n{header}\n{row}", flush=True)
        shown.append(row)
    return shown


def _rewrite_page(tables: Mapping[str, list[str]]) -> None:
    page = _DOCS / "performance.md"
    text = re.sub(rf"{re.escape(machine.START)}.*", machine.describe(), page.read_text(encoding="utf-8"))
    for header, rows in tables.items():
        text = re.sub(rf"{re.escape(header)}(?:\n\|.*)*", "\n".join([header, *rows]), text)
    page.write_text(text, encoding="utf-8")


main()
