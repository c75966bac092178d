"""Read the `SHA256SUMS` that a release has."""

import hashlib
from contextlib import suppress

from packager.core.errors import PkgError
from packager.model.manifest import CHECKSUMS, parse_checksum_list


def listed_digests(content: bytes) -> dict[str, str]:
    """The digests in a `SHA256SUMS`, and that of the list itself. Empty if it is not valid."""
    with suppress(PkgError):
        if listed := parse_checksum_list(content.decode(errors="replace"), CHECKSUMS):
            return listed | {CHECKSUMS: hashlib.sha256(content).hexdigest()}
    return {}
