"""The options that all the outputs of one packaging command share."""

from dataclasses import dataclass
from pathlib import Path

from packager.core.errors import UsageError
from packager.core.options import option
from packager.core.stamping import StampRequest

_MOST_JOBS = 256
"""A larger number is lowered to this and not refused, because the released API accepts any."""


def _parse_jobs(jobs: int) -> int:
    if jobs < 1:
        raise UsageError(f"--jobs cannot be {jobs}", hint="give 1 or more")
    return min(jobs, _MOST_JOBS)


def _parse_level(level: int) -> int:
    if not 0 <= level <= 19:
        raise UsageError(f"--level cannot be {level}", hint="give 0 to 19")
    return level


@dataclass(frozen=True, slots=True, kw_only=True)
class RunOptions:
    out: Path | None = option(
        "The output folder, or one file's name.", flags=("-o", "--out"), metavar="DIR", default_text="dist"
    )
    clean: bool = option("Remove the files that the output folder has on record.", False, only_per_run=True)
    dry_run: bool = option("Check everything and list the files, but write nothing.", False, only_per_run=True)
    jobs: int | None = option(
        "The number of threads.", metavar="N", default_text="the usable CPUs", given_as=int, parse=_parse_jobs
    )
    level: int | None = option(
        "Compress again at this level: 0 to 9, or up to 19 for zstd.", metavar="N", given_as=int, parse=_parse_level
    )
    stamp: StampRequest = option("How the build is named.", StampRequest())

    @property
    def path(self) -> Path:
        return self.out or Path("dist")
