"""Verify an output folder, a folder of downloads, or a release as it is served."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from packager.core.errors import PkgError
from packager.core.manifest import CHECKSUMS, MANIFEST, read_manifest
from packager.core.text import count
from packager.sign.digests import digest_problems
from packager.sign.openpgp import PublicKeys, load_public_keys
from packager.sign.provenance import Origin, origins
from packager.sign.signers import load_verifiers
from packager.sign.verification import Verifier, listed_digests, record_problems, signature_problems


@dataclass(frozen=True, slots=True, kw_only=True)
class Verified:
    digests: dict[str, str]
    """The SHA-256 of each file that was verified."""
    signatures: list[str]
    """Those that were verified: none without a key."""
    keys: dict[str, str]
    """The owner that each signing OpenPGP key names, by its fingerprint."""
    origins: list[Origin]


def verify_folder(
    folder: Path, key_file: Path | None = None, profiles: Sequence[str] = (), *, ignore_missing: bool = False
) -> Verified:
    """Check every digest and, with a key (`key_file`, else `PKG_SIGNING_KEY`) or `profiles`, every signature."""
    return _verify(folder, str(folder), _verifiers(key_file, profiles), ignore_missing)


def _verifiers(key_file: Path | None, profiles: Sequence[str]) -> list[Verifier]:
    keys = load_public_keys(key_file)
    return [*([keys] if keys else []), *load_verifiers(profiles)]


def _verify(folder: Path, label: str, verifiers: Sequence[Verifier], ignore_missing: bool) -> Verified:
    if not (folder / CHECKSUMS).is_file():
        hint = "download it with the other files, or name the right folder with --from"
        raise PkgError(f"{label} has no {CHECKSUMS}", hint=hint)
    listed = listed_digests(folder)
    digests = {name: sha256 for name, sha256 in listed.items() if not ignore_missing or (folder / name).exists()}
    if not digests:
        raise PkgError(f"{label} has none of the files that {CHECKSUMS} lists", details=listed)
    spoilt = digest_problems(folder, digests, CHECKSUMS)
    intact = [name for name in digests if name not in spoilt]
    problems, signed = list(spoilt.values()), [*intact, CHECKSUMS]
    # One that is listed is somebody's published file, not the record of an output folder.
    if (folder / MANIFEST).is_file() and MANIFEST not in listed:
        problems += record_problems(folder, read_manifest(folder), listed)
        signed.append(MANIFEST)
    problems += signature_problems(folder, signed, verifiers)
    stated = origins(folder, intact)
    problems += [problem for origin in stated for problem in origin.disagreements(listed)]
    if problems := list(dict.fromkeys(problems)):
        hint = "do not use these files: download them again or, if they are yours, package and sign them again"
        raise PkgError(f"{label} does not verify: {count(len(problems), 'problem')}", details=problems, hint=hint)

    keys = next((each for each in verifiers if isinstance(each, PublicKeys)), None)
    return Verified(
        digests=digests,
        signatures=sorted(name + each.suffix for name in signed for each in verifiers if each.takes(name)),
        keys=keys.issuers(folder / (name + keys.suffix) for name in signed) if keys else {},
        origins=stated,
    )
