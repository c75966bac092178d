"""Compare a package with the copy that a feed serves, to which the feed may have added its own signature."""

import zipfile
from typing import IO

from packager.core.limits import METADATA_SIZE
from packager.ecosystems.dotnet.metadata.nuspec import SIGNATURE_PATH
from packager.publish.asset import Asset
from packager.publish.zip_members import UNREADABLE_ZIP, member_sha256

_BY_AUTHOR = bytes.fromhex("060b2a864886f70d0109100601")
"""The object identifier `proofOfOrigin` in DER, which marks an author's signature as opposed to a feed's."""


def differs_only_by_feed_signature(served: IO[bytes], asset: Asset) -> bool:
    """Whether the feed has added its own signature, as the public gallery does, and changed nothing else."""

    def content(package: zipfile.ZipFile) -> dict[str, str]:
        return {name: member_sha256(package, name) for name in package.namelist() if name != SIGNATURE_PATH}

    def is_signed_by_author(package: zipfile.ZipFile) -> bool:
        if SIGNATURE_PATH not in package.namelist():
            return False
        with package.open(SIGNATURE_PATH) as signature:
            return _BY_AUTHOR in signature.read(METADATA_SIZE)

    try:
        with zipfile.ZipFile(served) as theirs, asset.open() as body, zipfile.ZipFile(body) as ours:
            if is_signed_by_author(ours) and not is_signed_by_author(theirs):
                return False
            return SIGNATURE_PATH in theirs.namelist() and content(theirs) == content(ours)
    except UNREADABLE_ZIP:
        return False
