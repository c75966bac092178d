"""Work out which attachments of a Gitea release were published by `pkg`, and what their digests are.

An attachment is `pkg`'s if the release's record has it, or if it has the bytes that a job announced or that `pkg`'s
`SHA256SUMS` lists. That list also gives the digests of recorded attachments, so they need not be downloaded.
"""

from collections.abc import Sequence

from packager.destinations.forge.checksum_list import listed_digests
from packager.destinations.gitea.api import Attachment
from packager.destinations.gitea.attachments import ReleaseAttachments
from packager.destinations.gitea.journal import read_announced
from packager.destinations.gitea.record import record_key
from packager.model.manifest import CHECKSUMS
from packager.publish.asset import Asset
from packager.publish.release_store import Inventory


def take_inventory(release: ReleaseAttachments, assets: Sequence[Asset] = ()) -> Inventory:
    """`assets` are the calling job's files. Any attachment with one of their names is returned with its digest."""
    served, announced = release.served, read_announced(release)
    recorded = {name for name, each in served.items() if record_key(each) in release.record}
    listed = listed_digests(release.read_small(served[CHECKSUMS])) if CHECKSUMS in served else {}
    if CHECKSUMS not in recorded and listed.get(CHECKSUMS) not in announced.get(CHECKSUMS, ()):
        listed = {}
    # The list may already describe the file that is announced to replace a recorded one.
    for name in (recorded & listed.keys()) - announced.keys():
        release.downloads.digests.setdefault(served[name].uuid, listed[name])

    digests = {name: {sha256} for name, sha256 in listed.items()}
    for name, sha256s in announced.items():
        digests.setdefault(name, set()).update(sha256s)
    for name in served.keys() & {*digests, *(asset.name for asset in assets)}:
        sha256 = release.digest(served[name])
        if name in recorded:
            digests.setdefault(name, set()).add(sha256)
    return Inventory(files=release.list_files(), digests=digests, listed=listed.keys(), uploaded=recorded)


def split_duplicates(release: ReleaseAttachments) -> tuple[list[Attachment], list[Attachment]]:
    """The attachments behind an older one of their name: those that `pkg` uploaded, and other people's."""
    announced = read_announced(release)

    def is_own(each: Attachment) -> bool:
        is_announced = each.name in announced and release.digest(each) in announced[each.name]
        return is_announced or record_key(each) in release.record

    own = list(filter(is_own, release.duplicates))
    return own, [each for each in release.duplicates if each not in own]
