"""Delivery to a host, where `SHA256SUMS` and the notes describe whatever the release holds, whichever job sent it."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from packager.core.errors import PkgError
from packager.core.manifest import CHECKSUMS, checksum_list, parse_checksum_list
from packager.core.text import decode
from packager.publish.asset import SIGNATURE_SUFFIXES, Asset, signed_name
from packager.publish.delivery import Delivery
from packager.publish.destination import Contents, Host, Record, Release, Stored
from packager.publish.notes import FULL_NOTES, Notes
from packager.publish.parts import split_files
from packager.publish.retrying import Patience, TransientError

SignChecksums = Callable[[Asset, Mapping[str, Stored], Host], Sequence[Asset]]
"""The signatures to publish with a `SHA256SUMS`, given the files that are there now."""

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True, kw_only=True)
class HostTerms:
    """What is the same for every host of a release."""

    clobber: bool
    notes: Notes
    sign_checksums: SignChecksums
    linkable: Callable[[], Collection[Stored]]
    """Files elsewhere, to which the notes can point if they are too large to be here."""


class HostDelivery(Delivery):
    def __init__(self, host: Host, release: Release, assets: Sequence[Asset], patience: Patience, terms: HostTerms):
        super().__init__(host, release, assets, patience)
        self._host = host
        self._terms = terms
        self._rolls_over = False
        """Whether the tag holds another build, which this one takes the place of."""
        self._downloaded: dict[tuple[str, int], str | None] = {}

    def _check(self) -> None:
        if self._release.rolling and (record := self._host.record(self._release.tag)):
            self._rolls_over = record.stamp != self._release.stamp
            self._require_rollable(record)
        super()._check()
        if not (self._terms.clobber or self._rolls_over):
            self._require_nothing_unlisted()

    def _store(self) -> None:
        self._host.begin(self._release)
        self._settle()

    def _finish(self) -> str:
        self._settle()
        for file in self._outdated():
            self._remove(file)
        described = self._state()
        files = self._kept(self.files.keys())
        notes, _ = self._notes()
        url = self._host.finish(self._release, Contents(assets=self._wanted(), files=files, notes=notes))
        self._rolls_over = False
        # Whichever job writes last sees the others' files here. Publishing also changes addresses.
        self._look()
        if self._state() != described:
            raise TransientError(f"another job is changing {self._release.tag} on {self._host.label}")
        return url

    def _settle(self) -> None:
        """Bring the files, and then those that describe them, to what they should be."""
        self._look()
        if lacking := self._lacking(self._assets):
            self._remove_stale_signatures(lacking)
            self._send(lacking)
            self._look()
            if self._lacking(self._assets):
                raise TransientError(f"{self._host.label} does not list all the files that it took")
        for asset in self._lacking(self._descriptions()):
            self._send([asset])

    def _wanted(self) -> list[Asset]:
        return [*self._assets, *self._descriptions()]

    def _descriptions(self) -> list[Asset]:
        _, attached = self._notes()
        digests = {file.name: file.sha256 or "" for file in self._listed()}
        digests |= {asset.name: asset.sha256 for asset in attached}
        checksums = Asset.of_bytes(CHECKSUMS, "checksums", checksum_list(digests.items()))
        there = {} if self._rolls_over else self.files
        return [*attached, checksums, *self._terms.sign_checksums(checksums, there, self._host)]

    def _notes(self) -> tuple[str, list[Asset]]:
        limits = self._host.limits
        files = [file for file in self._listed() if file.name != FULL_NOTES]
        linked = [file for file in self._terms.linkable() if limits.file_size and file.size > limits.file_size]
        return self._terms.notes.fitted(files, linked, limits.notes)

    def _listed(self) -> list[Stored]:
        """What `SHA256SUMS` covers once this job's files are there: everything but itself and signatures."""
        files = {} if self._rolls_over else dict(self.files)
        for asset in self._assets:
            files[asset.name] = Stored(
                name=asset.name, url="", size=asset.size, sha256=asset.sha256, platforms=asset.platforms
            )
        own = {asset.name for asset in self._assets if asset.kind == "signature"}
        # Another job's files are known only by name.
        subjects = {CHECKSUMS, *files, *split_files(files)}
        unlisted = {CHECKSUMS, *own, *(name for name in files if signed_name(name) in subjects)}
        return [files[name] for name in sorted(files.keys() - unlisted)]

    def _kept(self, names: Collection[str]) -> list[Stored]:
        platforms = {asset.name: asset.platforms for asset in self._assets}
        files = (self.files[name] for name in sorted(names))
        return [replace(file, platforms=platforms.get(file.name) or file.platforms) for file in files]

    def _outdated(self) -> list[Stored]:
        return self._kept(self.files.keys() - {asset.name for asset in self._wanted()}) if self._rolls_over else []

    def _state(self) -> dict[str, str | None]:
        return {name: file.sha256 for name, file in self.files.items()}

    def _look(self) -> None:
        self.files = {}
        for name, file in self._host.stored(self._release.tag, self._assets).items():
            # Where only a download tells the digest, one is enough for the files that no job rewrites.
            known = None if name.startswith(CHECKSUMS) else self._downloaded.get((name, file.size))
            self.files[name] = self._with_digest(replace(file, sha256=file.sha256 or known))

    def _with_digest(self, file: Stored) -> Stored:
        hashed = super()._with_digest(file)
        self._downloaded[file.name, file.size] = hashed.sha256
        return hashed

    def _may_replace(self, asset: Asset) -> bool:
        describes = asset.kind in ("checksums", "notes") or asset.subject == CHECKSUMS
        return describes or self._terms.clobber or self._rolls_over

    def _way_past_clashes(self) -> str:
        return "replace them with --clobber, or publish under a new tag"

    def _damaged(self, file: Stored) -> PkgError:
        self._remove(file)
        return TransientError(f"{file.name} reached {self._host.label} damaged")

    def _remove_stale_signatures(self, sending: Sequence[Asset]) -> None:
        replaced = {asset.name for asset in sending} & self.files.keys()
        names = {name + suffix for name in replaced for suffix in SIGNATURE_SUFFIXES}
        for file in self._kept((names & self.files.keys()) - {asset.name for asset in self._assets}):
            log.warning("removing %s from %s: the file that it signs is being replaced", file.name, self._host.label)
            self._remove(file)

    def _remove(self, file: Stored) -> None:
        self._host.remove(self._release.tag, file)
        self.files.pop(file.name, None)
        self._downloaded.pop((file.name, file.size), None)

    def _require_nothing_unlisted(self) -> None:
        """Somebody else's `SHA256SUMS` may speak of files that ours would not."""
        theirs = self.files.get(CHECKSUMS)
        if not theirs or not any(asset.name == CHECKSUMS for asset in self._lacking(self._descriptions())):
            return
        if (record := self._host.record(self._release.tag)) and record.stamp:
            return
        origin = f"{CHECKSUMS} on {self._host.label}"
        listed = parse_checksum_list(decode(b"".join(self._host.read(theirs)), origin), origin)
        if lost := listed.keys() - {file.name for file in self._listed()}:
            message = f"{origin} was not made by pkg, and lists files that the release lacks"
            raise PkgError(message, details=sorted(lost), hint="replace it with --clobber")

    def _require_rollable(self, record: Record) -> None:
        place = f"{record.tag} on {self._host.label}"
        if self._terms.clobber:
            return
        if not record.rolling or not record.stamp:
            hint = "choose another tag, or let --clobber replace all its files"
            raise PkgError(f"{place} is not a rolling release of pkg's", hint=hint)
        if record.stamp.time > self._release.stamp.time:
            details = [f"it holds {record.stamp.tag}", f"this is {self._release.stamp.tag}"]
            raise PkgError(f"{place} holds a later build", details=details, hint="--clobber rolls it back")
