"""Detached signatures of every published file, then of `SHA256SUMS`, and last of `release.json`."""

import hashlib
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from packager.core import progress
from packager.core.errors import PkgError
from packager.model.manifest import CHECKSUMS, MANIFEST, Signature, checksum_list
from packager.sign.transaction import SigningTransaction
from packager.sign.verification import Verifier

log = logging.getLogger(__name__)


class DetachedSigner(Verifier, Protocol):
    """The OpenPGP key, or a profile of the detached stage."""

    def sign(self, path: Path) -> bytes:
        """A signature that has been verified."""


def sign_detached(transaction: SigningTransaction, signers: Sequence[DetachedSigner]) -> None:
    """Make the signatures that are missing or no longer good, and leave the others as they are."""
    digests = {artifact.name: artifact.sha256 for artifact in transaction.manifest.published}
    checksums = checksum_list(digests.items())
    transaction.write(CHECKSUMS, checksums)
    subjects: dict[str, str | None] = {**digests, CHECKSUMS: hashlib.sha256(checksums).hexdigest(), MANIFEST: None}
    wanted = {
        Signature(name=name + signer.suffix, subject=name, subject_sha256=sha256, signer=signer.name): signer
        for name, sha256 in subjects.items()
        for signer in signers
        if signer.takes(name)
    }
    for signer in signers:
        if signer not in wanted.values():
            log.warning("%s found nothing to sign", signer.name)
    if taken := {each.name for each in wanted} & {each.name for each in transaction.manifest.artifacts}:
        raise PkgError("a signature would replace a packaged file", details=sorted(taken), hint="rename that file")

    # The manifest records its own signatures, so it is complete before the first of them is made.
    _record(transaction, list(wanted), subjects)
    sizes = {name: transaction.path(name).stat().st_size for name in subjects}
    with progress.task("signing", sum(sizes[signature.subject] for signature in wanted)) as advance:
        for signature, signer in wanted.items():
            subject, existing = transaction.path(signature.subject), transaction.path(signature.name)
            if not existing.is_file() or signer.objection(subject, existing):
                transaction.write(signature.name, signer.sign(subject))
            advance(sizes[signature.subject])


def _record(transaction: SigningTransaction, wanted: list[Signature], subjects: dict[str, str | None]) -> None:
    """Record these signatures beside those of signers that are not here now."""
    names = {signature.name for signature in wanted}
    others = [each for each in transaction.manifest.signatures if each.name not in names and each.subject in subjects]
    transaction.set_signatures([*others, *wanted])
    # A stale signature stays on record, so that nothing is released without it by mistake. That of the manifest
    # has no digest to show it stale, so it goes.
    spoilt = [each for each in others if each.subject_sha256 != subjects[each.subject]]
    if transaction.manifest.encode() != transaction.read(MANIFEST):
        spoilt += [each for each in others if each.subject == MANIFEST]
        transaction.set_signatures([*(each for each in others if each.subject != MANIFEST), *wanted])
    transaction.write(MANIFEST, transaction.manifest.encode())
    for signer in sorted({signature.signer for signature in spoilt}):
        changed = ", ".join(signature.subject for signature in spoilt if signature.signer == signer)
        log.warning("%s signed an earlier %s: sign with it again, best in one command with the others", signer, changed)
