"""Run the benchmark and rewrite its table and chart in the manual; with WORDS, just show the work that has them."""

import argparse
import re
from functools import partial
from pathlib import Path

from benchmarks import report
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

    results = {}
    print(report.HEADER)
    for work, run in ({work: partial(timed, work) for work in WORKLOADS} | UPLOADS).items():
        if not options.words or any(words in work for words in options.words):
            results[work] = run()
            print(*report.rows(work, results[work]), sep="\n", flush=True)
    if not (options.words or options.alone):
        page = _DOCS / "performance.md"
        table = re.compile(rf"{re.escape(report.HEADER)}(?:\n\|.*)*")
        page.write_text(table.sub(report.table(results), page.read_text(encoding="utf-8")), encoding="utf-8")
        (_DOCS / "performance.svg").write_text(report.chart(results), encoding="utf-8")


main()
