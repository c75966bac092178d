"""Recognise sidecars, the files beside a package that describe it: signatures, checksums, SBOMs and provenance."""

import re

from packager.core.regex import Regex

OPENPGP_SUFFIX = ".asc"
SIGNATURE_SUFFIXES = (OPENPGP_SUFFIX, ".minisig", ".sig", ".sigstore.json")
SBOM_SUFFIX = ".cdx.json"
RECEIPT = ".pkg-release.json"
"""What `pkg download` leaves beside the files, to say which release they are of."""

SIGNATURE_OR_CHECKSUM = "|".join([*map(re.escape, SIGNATURE_SUFFIXES), r"\.md5", r"\.sha\d+"])
"""A pattern for what the name of a file's signature or checksum adds to that file's name."""

_SIDECAR = Regex(
    rf"""
      (?:^|/) (?:\.pkg-)? release\.json $
    | (?:^|[/._-]) (?: (?:SHA\d*|MD5|B2)SUMS? | checksums? ) (?:\.txt)? $
    | (?: {SIGNATURE_OR_CHECKSUM} ) $
    | \.(?: sigstore | attestation | intoto\.jsonl? | (?: cdx | spdx | sbom | provenance )\.json ) $
    # These suffixes have other uses too, so they count only after the suffix of an archive.
    | \.(?: zip | 7z | tar | t?gz | t?xz | t?zst | bz2 | jar | aar | whl | nupkg )
      \.(?: bundle | pem | crt | cert | p7s | gpg | sign | spdx | sbom | (?:md5|sha\d+)\.txt ) $
    """,
    re.IGNORECASE | re.VERBOSE,
)


def is_sidecar(path: str) -> bool:
    """Whether a file is a signature, checksum, SBOM or record that describes the packages beside it."""
    return _SIDECAR.search(path) is not None


def signed_name(name: str) -> str | None:
    """The name of the file that this one signs, if it is named like a detached signature."""
    return next((name.removesuffix(suffix) for suffix in SIGNATURE_SUFFIXES if name.endswith(suffix)), None)
