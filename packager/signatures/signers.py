"""Load signing profiles, and put signatures into packages that have been written."""

import logging
import shutil
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path

from packager.core.errors import PkgError, UsageError
from packager.signatures.profile import Stage, load_profile
from packager.signatures.program import Signer

log = logging.getLogger(__name__)

_WRONG_STAGE_MESSAGES = {
    "binary": ("signs binaries, which comes before packing", "give `--sign-with {}` to the packaging command"),
    "detached": ("makes detached signatures, which come after packing", "run `pkg sign --with {}` afterwards"),
}


def load_signers(names: Sequence[str], stages: Collection[Stage] = ("binary", "package")) -> list[Signer]:
    """Load profiles by name or file, and check that each one's program and environment variables are available."""
    profiles = {name: load_profile(name) for name in names}
    signers: list[Signer] = []
    problems: list[PkgError] = []
    for name, profile in profiles.items():
        if profile.stage not in stages:
            what, hint = _WRONG_STAGE_MESSAGES[profile.stage]
            raise UsageError(f"{profile.name} {what}", hint=hint.format(name))
        try:
            if all(profile != signer.profile for signer in signers):
                signers.append(Signer.ready(profile))
        except PkgError as error:
            problems.append(error)
    if problems:
        message = "; ".join(problem.message for problem in problems)
        details = [detail for problem in problems for detail in problem.details]
        raise PkgError(message, details=details, hint="set or install these; nothing was signed")
    return signers


def load_verifiers(names: Sequence[str]) -> list[Signer]:
    """Load profiles that make detached signatures, and require only what each needs in order to verify."""
    profiles = [load_profile(name) for name in dict.fromkeys(names)]
    for profile in profiles:
        if profile.stage != "detached":
            hint = "leave it out: SHA256SUMS covers such signatures, and the program itself can verify them"
            raise UsageError(f"{profile.name} makes no detached signatures", hint=hint)
    return [Signer.ready(profile, "verify") for profile in profiles]


def sign_package(staged: Path, name: str, signers: Sequence[Signer], scratch: Path) -> bool:
    """Sign a staged package whose final name is `name`, and return whether any signer applied to it.

    The signers work on a copy, so the staged file is unchanged if one fails.
    """
    applicable = [signer for signer in signers if takes_package(signer, name)]
    if not applicable:
        return False
    # Signing programs recognise a package by its extension, which a staged file lacks.
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        copy = shutil.copyfile(staged, Path(folder) / name)
        for signer in applicable:
            signer.embed(copy)
        shutil.copyfile(copy, staged)
    return True


def takes_package(signer: Signer, name: str) -> bool:
    return signer.profile.stage == "package" and signer.takes(name)
