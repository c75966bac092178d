"""Decide which promoted packages get an embedded signature, and refuse to lose one silently."""

import logging
from collections.abc import Sequence
from pathlib import Path

from packager.core.errors import PkgError
from packager.core.text import listed
from packager.ecosystems.shared.promotion import PromotedFile
from packager.signatures.program import Signer
from packager.signatures.signers import sign_package, takes_package

log = logging.getLogger(__name__)


def require_signers(files: Sequence[PromotedFile], signers: Sequence[Signer], *, drop_signature: bool) -> None:
    """Raise if a package that was signed would come out unsigned, unless the user has accepted that."""
    unsigned = [each for each in files if each.signed_with and not _signers_of(each, signers)]
    if unsigned and drop_signature:
        log.warning("the signature is dropped from %s", listed(each.plan.name for each in unsigned))
    elif unsigned:
        options = " ".join(sorted({f"--sign-with {each.signed_with}" for each in unsigned}))
        raise PkgError(
            "a new version breaks the signature inside some packages",
            details=[each.nightly.name for each in unsigned],
            hint=f"sign them again with {options}; or give --drop-signature, and later run `pkg sign --with`",
        )
    for signer in signers:
        if not any(_signers_of(each, [signer]) for each in files):
            log.warning("%s found nothing to sign", signer.name)


def sign(file: PromotedFile, written: Path, signers: Sequence[Signer], scratch: Path) -> bool:
    """Sign a written file, and return whether any signer applied to it."""
    return sign_package(written, file.plan.name, _signers_of(file, signers), scratch)


def _signers_of(file: PromotedFile, signers: Sequence[Signer]) -> list[Signer]:
    return [signer for signer in signers if file.plan.published and takes_package(signer, file.plan.name)]
