"""Time whole processes, in turns, and take medians."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from tests.support.tools import CACHE

_PATH = os.pathsep.join([str(CACHE / "benchmark/bin"), str(CACHE / "tools/peers/bin"), os.environ["PATH"]])
_SECONDS_FOR_EACH_TOOL = 10


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    mebibytes: float
    """The peak of the largest process."""
    size: float
    """Of the packages in `out`."""


def compare(scripts: Mapping[str, str], runs: int, environment: Mapping[str, str] | None = None) -> dict[str, Cost]:
    """Each shell script's median cost, after a run of the first one that warms the caches.

    A script is not run again once it has had its share of time, since a slow one varies little.
    """
    measure(next(iter(scripts.values())), environment)
    costs: dict[str, list[Cost]] = {name: [] for name in scripts}
    for _ in range(runs):
        for name, script in scripts.items():
            if sum(cost.seconds for cost in costs[name]) < _SECONDS_FOR_EACH_TOOL:
                costs[name].append(measure(script, environment))
    return {name: median_cost(each) for name, each in costs.items()}


def median_cost(costs: Iterable[Cost]) -> Cost:
    return Cost(*map(median, zip(*(vars(cost).values() for cost in costs), strict=True)))


def measure(script: str, environment: Mapping[str, str] | None = None) -> Cost:
    """Run in a new folder that has an empty `out`."""
    folder = Path(tempfile.mkdtemp(prefix="benchmark-"))
    (folder / "out").mkdir()
    # A process inherits the peak memory of the one that starts it, so a small one must stand between.
    command = ["time", "--format=%U %S %M", "--output=.usage", "sh", "-ec", script]
    variables = {**os.environ, "PATH": _PATH, **(environment or {})}
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, encoding="utf-8", check=False)
    seconds = time.perf_counter() - start
    if done.returncode:
        sys.exit(f"{script}\n{done.stdout}{done.stderr}")
    user, system, kibibytes = map(float, (folder / ".usage").read_text(encoding="ascii").split())
    packages = [path for path in (folder / "out").iterdir() if path.suffix not in ("", ".json", ".yaml")]
    cost = Cost(seconds, user + system, kibibytes / 1024, sum(path.stat().st_size for path in packages))
    shutil.rmtree(folder)
    return cost
