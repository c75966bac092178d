"""The goals for speed, size and memory, and how the results stand against them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from benchmarks.measuring import Cost
from benchmarks.report import Results

HEADER = "| Work | Goal | Result | Met |\n|---|---|---|---|"
FLOORS_HEADER = (
    "| Work | Seconds | Times its floor | Seconds without SHA instructions | Times its floor |\n|---|--:|--:|--:|--:|"
)


@dataclass(frozen=True)
class SpeedGoal:
    peer: str
    speed: float
    """The least that the peer's time divided by that of `pkg` may be."""
    size: float | None = None
    """The most that the size of `pkg`'s output may be above the peer's, as a fraction. Negative if it must be below."""


SPEED = {
    "merge five zipped drops": SpeedGoal("unzip, `jar uf`", 30),
    "zip five libraries": SpeedGoal("7-Zip `-mx=1`", 1.25, -0.015),
    "zip the CUDA provider": SpeedGoal("7-Zip `-mx=1`", 6, 0.01),
    "zip 20,000 headers": SpeedGoal("7-Zip `-mx=1`", 1.25),
    "tar.zst of five libraries": SpeedGoal("`tar`, `zstd -T0`", 0.8),
}
MEBIBYTES = {"zip 200,000 headers": 128, "merge 200,000 classes": 128}


def rows(results: Results) -> Iterator[str]:
    """A row for each goal whose work and peer were measured."""
    for work, costs in results.items():
        own = costs["pkg"]
        if (goal := SPEED.get(work)) and (peer := costs.get(goal.peer)):
            speed, size = peer.seconds / own.seconds, own.size / peer.size - 1
            yield _row(work, f"{goal.speed:g} times the speed of {goal.peer}", f"{speed:.2f}", speed >= goal.speed)
            if goal.size is not None:
                yield _row("", f"a size of at most {goal.size:+.1%} against it", f"{size:+.1%}", size <= goal.size)
        if most := MEBIBYTES.get(work):
            yield _row(work, f"at most {most} MiB", f"{own.mebibytes:.0f} MiB", own.mebibytes <= most)


def floor_row(work: str, *runs: Mapping[str, Cost]) -> str:
    """`runs` are the costs with and without SHA instructions."""
    cells = (f"{costs['pkg'].seconds:.2f} | {costs['pkg'].seconds / costs['floor'].seconds:.2f}" for costs in runs)
    return f"| {work} | {' | '.join(cells)} |"


def _row(work: str, goal: str, result: str, is_met: bool) -> str:
    return f"| {work} | {goal} | {result} | {'yes' if is_met else 'no'} |"
