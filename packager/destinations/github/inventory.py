"""Work out which assets of a GitHub release were published by `pkg`.

Each upload puts the digest of the packaged file in a parameter of its media type. GitHub stores that atomically with
the bytes, so neither a killed process nor a parallel job can leave one of `pkg`'s assets without it. For assets that
lack the parameter, `checksum_record` falls back on the release's `SHA256SUMS`.
"""

from collections.abc import Sequence

from packager.destinations.github.assets import ReleaseAssets, packaged_sha256
from packager.destinations.github.checksum_record import ChecksumRecordReader
from packager.publish.asset import Asset
from packager.publish.release_store import Inventory


def take_inventory(
    release: ReleaseAssets, assets: Sequence[Asset] = (), reader: ChecksumRecordReader | None = None
) -> Inventory:
    """`assets` are the calling job's files. A job that changes the release must pass the same `reader` each time."""
    uploaded = {name: sha256 for name, each in release.complete.items() if (sha256 := packaged_sha256(each))}
    record = (reader or ChecksumRecordReader()).read(release, uploaded, assets)
    return Inventory(
        files=release.list_files(),
        digests={name: {sha256} for name, sha256 in (record.digests | uploaded).items()},
        listed=record.digests.keys(),
        uploaded={*uploaded, *record.signatures},
    )
