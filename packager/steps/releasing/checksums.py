"""Keep `SHA256SUMS` signed when a release's list is not the one that was signed beforehand."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from packager.core.errors import PkgError
from packager.core.scratch import scratch_folder
from packager.core.sidecars import signed_name
from packager.model.manifest import CHECKSUMS
from packager.publish.asset import Asset
from packager.publish.destination import Host, Stored

if TYPE_CHECKING:
    from packager.sign.openpgp import SigningKey

_OPENPGP = f"{CHECKSUMS}.asc"


class ChecksumSigner:
    def __init__(self, signed_lists: Sequence[tuple[Asset, Asset]], key: "SigningKey | None") -> None:
        self._signed_lists = signed_lists
        self._key = key
        self._good: dict[tuple[str, str | None], Asset] = {}
        """The key's signatures, by the digest of the list and their own."""

    def signatures(self, checksums: Asset, there: Mapping[str, Stored], host: Host) -> list[Asset]:
        """Every signature that a list of this release has had, now for `checksums`; an error if one can't be made."""
        ready = {each.name: each for signed, each in self._signed_lists if signed.sha256 == checksums.sha256}
        if self._key and _OPENPGP not in ready:
            ready[_OPENPGP] = self._by_key(self._key, checksums, there.get(_OPENPGP), host)
        served = {name for name in there if signed_name(name) == CHECKSUMS}
        unchanged = CHECKSUMS in there and there[CHECKSUMS].sha256 == checksums.sha256
        owed = served | {signature.name for _, signature in self._signed_lists}
        if lacking := sorted(owed - ready.keys() - (served if unchanged else set())):
            hint = "give the key with --key or PKG_SIGNING_KEY, and it is signed again"
            raise PkgError(
                f"{CHECKSUMS} on {host.label} would not be the one that was signed",
                details=[f"{name} is for another list of files" for name in lacking],
                hint=hint if lacking == [_OPENPGP] else "put all files in one folder, and run `pkg sign` on that",
            )
        return [ready[name] for name in sorted(ready)]

    def _by_key(self, key: "SigningKey", checksums: Asset, served: Stored | None, host: Host) -> Asset:
        """The served signature if it is still good, since no two are alike and a rerun must change nothing."""
        if served and (checksums.sha256, served.sha256) not in self._good:
            candidate = Asset.of_bytes(_OPENPGP, "signature", b"".join(host.read(served)), CHECKSUMS)
            if _accepts(key, checksums, candidate):
                self._good[checksums.sha256, served.sha256] = candidate
        if served and (good := self._good.get((checksums.sha256, served.sha256))):
            return good
        if (checksums.sha256, None) not in self._good:
            self._require_same_key(key)
            with scratch_folder() as folder:
                made = Asset.of_bytes(_OPENPGP, "signature", key.sign(_saved(checksums, folder)), CHECKSUMS)
            self._good[checksums.sha256, None] = self._good[checksums.sha256, made.sha256] = made
        return self._good[checksums.sha256, None]

    def _require_same_key(self, key: "SigningKey") -> None:
        for signed, signature in self._signed_lists:
            if signature.name == _OPENPGP and not _accepts(key, signed, signature):
                message = f"{signature.source!s} was not made with the key {key.fingerprint}"
                raise PkgError(message, hint="give the key that `pkg sign` had")


def _accepts(key: "SigningKey", checksums: Asset, signature: Asset) -> bool:
    with scratch_folder() as folder:
        return key.public.objection(_saved(checksums, folder), _saved(signature, folder)) is None


def _saved(asset: Asset, folder: Path) -> Path:
    path = folder / asset.name
    with asset.open() as body:
        path.write_bytes(body.read())
    return path
