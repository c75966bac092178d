"""The parts of a file that was split, named as 7-Zip names them so that it can join them too."""

from collections.abc import Collection
from itertools import count, takewhile


def part_name(whole: str, number: int) -> str:
    return f"{whole}.{number:03}"


def split_files(names: Collection[str]) -> dict[str, list[str]]:
    """Map each file that `names` has only as parts to the names of those parts, in order."""
    wholes = sorted({name.rpartition(".")[0] for name in names}.difference(names))
    parts = {whole: list(takewhile(names.__contains__, (part_name(whole, n) for n in count(1)))) for whole in wholes}
    return {whole: its_parts for whole, its_parts in parts.items() if its_parts}
