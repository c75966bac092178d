"""Run the benchmark and rewrite its tables and chart in the manual; with WORDS, just show the work that has them."""

import argparse
import re
from functools import partial
from pathlib import Path

from benchmarks import growth, report
from benchmarks.downloads import DOWNLOADS
from benchmarks.measuring import Cost, compare
from benchmarks.uploads import UPLOADS
from benchmarks.workloads import WORKLOADS

_DOCS = Path(__file__).parents[1] / "docs"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("words", nargs="*", metavar="WORDS")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--alone", action="store_true", help="leave the peers out, and the manual as it is")
    options = parser.parse_args()

    def timed(work: str) -> dict[str, Cost]:
        scripts = WORKLOADS[work]()
        return compare({"pkg": scripts["pkg"]} if options.alone else scripts, options.runs)

    def is_chosen(work: str) -> bool:
        return not options.words or any(words in work for words in options.words)

    results = {}
    print(report.HEADER)
    for work, run in ({work: partial(timed, work) for work in WORKLOADS} | UPLOADS | DOWNLOADS).items():
        if is_chosen(work):
            results[work] = run()
            print(*report.rows(work, results[work]), sep="\n", flush=True)
    rows = [growth.HEADER]
    print(f"\n{growth.HEADER}")
    for name in (name for name in growth.JOBS if is_chosen(f"growth: {name}")):
        rows.append(growth.row(name, growth.JOBS[name], options.runs))
        print(rows[-1], flush=True)
    if not (options.words or options.alone):
        _replace_table(report.HEADER, report.table(results))
        _replace_table(growth.HEADER, "\n".join(rows))
        (_DOCS / "performance.svg").write_text(report.chart(results), encoding="utf-8")


def _replace_table(header: str, table: str) -> None:
    page = _DOCS / "performance.md"
    text = re.sub(rf"{re.escape(header)}(?:\n\|.*)*", table, page.read_text(encoding="utf-8"))
    page.write_text(text, encoding="utf-8")


main()
