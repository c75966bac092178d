"""Signatures that go inside a file: into binaries before they are packed, and into packages once they are written."""

import logging
import shutil
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path

from packager.containers.content import extract
from packager.containers.scan import Scanner
from packager.core import progress
from packager.core.errors import PkgError, UsageError
from packager.core.file_names import file_name, is_symbols
from packager.model.blob import Blob
from packager.model.plan import Plan
from packager.model.tree import Entry
from packager.sign.profile import Stage, load_profile
from packager.sign.program import Signer

__all__ = ["Signer", "load_signers", "load_verifiers", "sign_binaries", "sign_package"]
log = logging.getLogger(__name__)

_WHERE_IT_BELONGS = {
    "binary": ("signs binaries, which comes before packing", "give `--sign-with {}` to the packaging command"),
    "detached": ("makes detached signatures, which come after packing", "run `pkg sign --with {}` afterwards"),
}


def load_signers(names: Sequence[str], stages: Collection[Stage] = ("binary", "package")) -> list[Signer]:
    """Profiles by name or file, each with its program and its variables at hand."""
    profiles = {name: load_profile(name) for name in names}
    signers: list[Signer] = []
    problems: list[PkgError] = []
    for name, profile in profiles.items():
        if profile.stage not in stages:
            what, hint = _WHERE_IT_BELONGS[profile.stage]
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
    """Profiles of the detached stage, each with just what it needs to verify."""
    profiles = [load_profile(name) for name in dict.fromkeys(names)]
    for profile in profiles:
        if profile.stage != "detached":
            hint = "leave it out: SHA256SUMS covers such signatures, and the program itself can verify them"
            raise UsageError(f"{profile.name} makes no detached signatures", hint=hint)
    return [Signer.ready(profile, "verify") for profile in profiles]


def sign_binaries(plans: Sequence[Plan], signers: Sequence[Signer], scanner: Scanner) -> dict[str, Blob]:
    """Sign a copy of each binary that `plans` ship. The result has the signed blob for each original digest."""
    shipped = [entry for plan in plans if plan.published and plan.kind != "symbols" for entry in plan.tree.entries]
    work: dict[str, tuple[Entry, list[Signer]]] = {}
    for signer in signers:
        taken = {entry.blob.sha256: entry for entry in shipped if _takes_binary(signer, entry)}
        for sha256, entry in taken.items():
            work.setdefault(sha256, (entry, []))[1].append(signer)
        if not taken and not any(_takes_package(signer, plan.name) for plan in plans):
            log.warning("%s found nothing to sign in %s", signer.name, ", ".join(plan.name for plan in plans))
    signed = {}
    with progress.task("signing", sum(entry.blob.size for entry, _ in work.values())) as advance:
        for sha256, (entry, its_signers) in work.items():
            signed[sha256] = _signed_copy(entry, its_signers, scanner)
            advance(entry.blob.size)
    return signed


def sign_package(staged: Path, name: str, signers: Sequence[Signer], scratch: Path) -> bool:
    """Sign a written package that will be called `name`. True if it changed; after a failure it has not."""
    its_signers = [signer for signer in signers if _takes_package(signer, name)]
    if not its_signers:
        return False
    # Signers go by the extension, which a staged file lacks.
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        copy = shutil.copyfile(staged, Path(folder) / name)
        for signer in its_signers:
            signer.embed(copy)
        shutil.copyfile(copy, staged)
    return True


def _takes_package(signer: Signer, name: str) -> bool:
    return signer.profile.stage == "package" and signer.takes(name)


def _takes_binary(signer: Signer, entry: Entry) -> bool:
    code = (binary for binary in entry.blob.binaries if binary.is_native or binary.role == "managed")
    fits = signer.profile.stage == "binary" and any(binary.format in signer.profile.binaries for binary in code)
    return fits and signer.takes(entry.path) and not is_symbols(entry.path)


def _signed_copy(entry: Entry, signers: Sequence[Signer], scanner: Scanner) -> Blob:
    if any(binary.signed and binary.format == "pe" for binary in entry.blob.binaries):
        log.warning("%s was signed already; `exclude` in the profile would keep that signature", entry.path)
    # The name is kept, for codesign makes it the identifier, but not what Windows would read as a drive or stream.
    copy = Path(tempfile.mkdtemp(dir=scanner.scratch)) / file_name(entry.path).replace(":", "_")
    extract(entry.blob, copy)
    for signer in signers:
        signer.embed(copy)
    signed = scanner.scan_file(copy)
    pairs = zip(signed.binaries, entry.blob.binaries, strict=False)
    if len(signed.binaries) != len(entry.blob.binaries) or not all(new.runs_on(old.platform) for new, old in pairs):
        names = " and ".join(signer.name for signer in signers)
        raise PkgError(f"after {names}, {entry.path} is no longer the binary that it was", hint="check the profile")
    return signed
