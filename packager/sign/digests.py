"""Hold the files in a folder to their digests."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from packager.core import progress
from packager.core.manifest import file_sha256


def digest_problems(folder: Path, digests: Mapping[str, str], record: str) -> dict[str, str]:
    """What is wrong with each file that is missing, or is not what `record` says."""
    sizes = {name: (folder / name).stat().st_size for name in digests if (folder / name).is_file()}
    problems = {name: f"{name} is missing" for name in digests if name not in sizes}
    with progress.task("hashing", sum(sizes.values())) as advance, ThreadPoolExecutor(4) as pool:
        for name, found in zip(sizes, pool.map(file_sha256, (folder / name for name in sizes)), strict=True):
            advance(sizes[name])
            if found != digests[name]:
                problems[name] = f"{name} has changed: its SHA-256 is {found}, and {record} says {digests[name]}"
    return problems
