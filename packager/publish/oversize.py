"""Files that are too large for a destination: cut into parts, left to another one, or refused."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from packager.core import progress
from packager.core.errors import PkgError
from packager.publish.asset import Asset, sha256_of
from packager.publish.destination import Destination, Host
from packager.publish.parts import part_name


def fitting(destination: Destination, assets: Sequence[Asset], *, split: bool, linked: bool) -> Sequence[Asset]:
    """The assets as this destination can take them. `linked` says that its notes can point to a copy elsewhere."""
    limit = destination.limits.file_size
    large = {asset.name: asset for asset in assets if limit is not None and asset.size > limit}
    if limit is None or not large:
        return assets
    is_host = isinstance(destination, Host)
    if is_host and split:
        return [each for asset in assets for each in (_parts(asset, limit) if asset.name in large else [asset])]
    if is_host and linked:
        return [asset for asset in assets if asset.name not in large and asset.subject not in large]
    raise PkgError(
        f"{destination.label} takes no file of more than {limit:,} bytes",
        details=[f"{asset.name} has {asset.size:,}" for asset in large.values()],
        hint="add --split to cut it into parts, or --to azure:CONTAINER to link to it there" if is_host else None,
    )


def _parts(whole: Asset, limit: int) -> Iterator[Asset]:
    size = math.ceil(whole.size / math.ceil(whole.size / limit))
    with progress.task(f"splitting {whole.name}", whole.size) as advance:
        for number, offset in enumerate(range(0, whole.size, size), start=1):
            name = part_name(whole.name, number)
            part = replace(whole, name=name, kind="part", offset=offset, size=min(size, whole.size - offset))
            yield replace(part, sha256=sha256_of(part.pieces(advance)), subject=whole.name, coordinates=None)
