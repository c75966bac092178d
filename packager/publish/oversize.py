"""Split or leave out the files that exceed a destination's size limit."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from packager.core import progress
from packager.publish.asset import Asset, sha256_of
from packager.publish.parts import part_name


def find_oversized(assets: Sequence[Asset], limit: int | None) -> list[Asset]:
    return [asset for asset in assets if limit is not None and asset.size > limit]


def split_oversized(assets: Sequence[Asset], limit: int) -> list[Asset]:
    """The assets, with each one over `limit` replaced by parts of about equal size."""
    return [each for asset in assets for each in (_split(asset, limit) if asset.size > limit else [asset])]


def drop_oversized(assets: Sequence[Asset], limit: int) -> list[Asset]:
    """The assets, without those over `limit` and their signatures."""
    large = {asset.name for asset in find_oversized(assets, limit)}
    return [asset for asset in assets if asset.name not in large and asset.subject not in large]


def _split(whole: Asset, limit: int) -> Iterator[Asset]:
    size = math.ceil(whole.size / math.ceil(whole.size / limit))
    with progress.task(f"splitting {whole.name}", whole.size) as advance:
        for number, offset in enumerate(range(0, whole.size, size), start=1):
            name = part_name(whole.name, number)
            part = replace(whole, name=name, kind="part", offset=offset, size=min(size, whole.size - offset))
            yield replace(part, sha256=sha256_of(part.pieces(advance)), subject=whole.name, coordinates=None)
