"""Delivery to a host, where `SHA256SUMS` and the notes describe the files of every job of the release.

Only files that the host's `Inventory` shows to be `pkg`'s are listed, signed for or removed.
"""

import logging
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from packager.core.errors import PkgError
from packager.core.sidecars import SIGNATURE_SUFFIXES, signed_name
from packager.model.manifest import CHECKSUMS, checksum_list
from packager.publish.asset import Asset
from packager.publish.delivery import Delivery
from packager.publish.destination import Contents, Host, Inventory, Release, Stored
from packager.publish.notes import FULL_NOTES, Notes
from packager.publish.occupancy import (
    require_intact,
    require_no_nightly_files,
    require_nothing_unlisted,
    require_rollable,
    require_same_commit,
)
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
    whole_files: Callable[[], Collection[Stored]]
    """What the notes tell of a file that is too large to be here: its address elsewhere, or none if it is in parts."""


class HostDelivery(Delivery):
    def __init__(self, host: Host, release: Release, assets: Sequence[Asset], patience: Patience, terms: HostTerms):
        super().__init__(host, release, assets, patience)
        self._host = host
        self._terms = terms
        self._rolls_over = False
        """Whether the tag holds another build, which this one takes the place of."""
        self._downloaded: dict[tuple[str, int], str | None] = {}
        self._inventory = Inventory()
        self._own: set[str] = set()
        """Which of `files` are `pkg`'s, to replace or remove. Other people's may lack a digest there."""

    @property
    def published(self) -> list[Stored]:
        """The files that `pkg` published here, by name."""
        return self._kept(self._own)

    def check(self) -> None:
        super().check()
        self._report_foreign_files()
        self._warn_of_unsigned_files()

    def _check(self) -> None:
        if self._release.rolling and (record := self._host.record(self._release.tag)):
            self._rolls_over = record.stamp != self._release.stamp or record.incoming is not None
            if not self._terms.clobber:
                require_rollable(record, self._release, self._host.label)
        super()._check()
        self._require_intact()
        if not (self._terms.clobber or self._rolls_over):
            self._require_room_beside_others()

    def _store(self) -> None:
        self._host.begin(self._release)
        self._settle()

    def _finish(self) -> str:
        self._settle()
        described = self._state()
        files = self._kept(self._own | {asset.name for asset in self._wanted()})
        notes, _ = self._notes()
        contents = Contents(assets=self._wanted(), files=files, notes=notes, large=self._large())
        url = self._host.finish(self._release, contents)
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
        self._require_intact()
        # The old `SHA256SUMS` may be the only record of the old files, so they go before it is replaced.
        self._remove(self._outdated())
        lacking = self._lacking(self._descriptions())
        if CHECKSUMS in self.files:
            # Replace `SHA256SUMS` after its signature: a rerun that finds the list up to date assumes that the
            # signature is too.
            lacking.sort(key=lambda asset: asset.name == CHECKSUMS)
        for asset in lacking:
            self._send([asset])

    def _send(self, assets: Sequence[Asset]) -> None:
        self._host.record_uploads(self._release, assets)
        super()._send(assets)

    def _wanted(self) -> list[Asset]:
        return [*self._assets, *self._descriptions()]

    def _descriptions(self) -> list[Asset]:
        _, attached = self._notes()
        digests = {file.name: file.sha256 or "" for file in self._listed()}
        digests |= {asset.name: asset.sha256 for asset in attached}
        if not digests:
            return []
        checksums = Asset.of_bytes(CHECKSUMS, "checksums", checksum_list(digests.items()))
        there = {} if self._rolls_over else self.files
        return [*attached, checksums, *self._terms.sign_checksums(checksums, there, self._host)]

    def _notes(self) -> tuple[str, list[Asset]]:
        files = [file for file in self._listed() if file.name != FULL_NOTES]
        return self._terms.notes.fitted(files, self._large(), self._host.limits.notes)

    def _large(self) -> list[Stored]:
        """The files of any job that are too large to be here whole."""
        limit = self._host.limits.file_size
        earlier = () if self._rolls_over else self._host.large_files()
        own = (replace(file, platforms=()) for file in self._terms.whole_files() if limit and file.size > limit)
        large = {file.name: file for file in (*earlier, *own)}
        return [large[name] for name in sorted(large.keys() - {file.name for file in self._listed()})]

    def _listed(self) -> list[Stored]:
        """What `SHA256SUMS` covers once this job's files are there: `pkg`'s files, other than signatures."""
        earlier = () if self._rolls_over else (self.files[name] for name in self._own)
        files = {file.name: file for file in earlier if not self._inventory.is_changed(file)}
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
        return self._kept(self._own - {asset.name for asset in self._wanted()}) if self._rolls_over else []

    def _state(self) -> dict[str, str | None]:
        return {name: file.sha256 for name, file in self.files.items()}

    def _look(self) -> None:
        self._inventory = self._host.inventory(self._release.tag, self._assets)
        self.files = dict(self._inventory.files)
        compared = {*self._inventory.digests, *self._inventory.uploaded, *(asset.name for asset in self._assets)}
        for name, file in self._inventory.files.items():
            if _is_description(name):
                self.files[name] = self._with_digest(file)
            elif name in compared:
                # Where only a download tells the digest, one is enough for the files that no job rewrites.
                known = self._downloaded.get((name, file.size))
                self.files[name] = self._with_digest(replace(file, sha256=file.sha256 or known))
        self._own = {name for name, file in self.files.items() if self._inventory.is_own(file)}

    def _with_digest(self, file: Stored) -> Stored:
        hashed = super()._with_digest(file)
        self._downloaded[file.name, file.size] = hashed.sha256
        return hashed

    def _may_replace(self, asset: Asset) -> bool:
        # `_require_room_beside_others` has made sure that replacing somebody else's list loses nothing.
        if self._terms.clobber or asset.name == CHECKSUMS:
            return True
        is_damaged = self._inventory.is_changed(self.files[asset.name])
        is_resent = is_damaged and asset.sha256 in self._inventory.digests[asset.name]
        return asset.name in self._own and (self._rolls_over or is_resent or _is_description(asset.name))

    def _way_past_clashes(self) -> str:
        if self._rolls_over:
            return "if pkg 0.1.0 left a build unfinished here, release that again first; or replace them with --clobber"
        return "replace them with --clobber, or publish under a new tag"

    def _damaged(self, file: Stored) -> PkgError:
        self._remove([file])
        return TransientError(f"{file.name} reached {self._host.label} damaged")

    def _remove_stale_signatures(self, sending: Sequence[Asset]) -> None:
        replaced = {asset.name for asset in sending} & self.files.keys()
        names = {name + suffix for name in replaced for suffix in SIGNATURE_SUFFIXES}
        stale = self._kept((names & self._own) - {asset.name for asset in self._assets})
        for file in stale:
            log.warning("removing %s from %s: the file that it signs is being replaced", file.name, self._host.label)
        self._remove(stale)

    def _remove(self, files: Sequence[Stored]) -> None:
        if files:
            self._host.remove(self._release.tag, files)
        for file in files:
            self.files.pop(file.name, None)
            self._own.discard(file.name)
            self._downloaded.pop((file.name, file.size), None)

    def _of_others(self, names: Iterable[str]) -> list[str]:
        """Those of `names` that this job neither brings nor writes."""
        own = {asset.name for asset in self._assets}
        return sorted(name for name in names if name not in own and not _is_description(name))

    def _missing(self) -> list[str]:
        """The files that earlier jobs of this build published, and that are gone."""
        return [] if self._rolls_over else self._of_others(set(self._inventory.listed) - self.files.keys())

    def _require_intact(self) -> None:
        if not self._rolls_over:
            changed = list(filter(self._inventory.is_changed, self._kept(self._of_others(self.files))))
            require_intact(changed, [] if self._terms.clobber else self._missing(), self._release.tag, self._host.label)

    def _require_room_beside_others(self) -> None:
        if self._of_others(self.files) and (record := self._host.record(self._release.tag)):
            require_same_commit(record, self._release, self._host.label)
            require_no_nightly_files(record, self._release, self._host.label)
        theirs = None if CHECKSUMS in self._own else self.files.get(CHECKSUMS)
        if theirs and any(asset.name == CHECKSUMS for asset in self._lacking(self._descriptions())):
            listed = {file.name for file in self._listed()}
            require_nothing_unlisted(b"".join(self._host.read(theirs)), listed, self._host.label)

    def _report_foreign_files(self) -> None:
        where = f"{self._release.tag} on {self._host.label}"
        wanted = self._wanted()
        foreign = sorted(self.files.keys() - self._own - {asset.name for asset in wanted})
        if foreign:
            log.info("%s keeps files that pkg did not publish, and does not list them: %s", where, ", ".join(foreign))
        sending = {asset.name for asset in wanted if not self._has(asset)}
        for name in (name for name in foreign if signed_name(name) in sending):
            log.warning("%s in %s is not pkg's, so it stays, but the file that it signs is being replaced", name, where)
        for name in self._missing():
            log.warning("%s is missing from %s, so --clobber drops it from %s", name, where, CHECKSUMS)

    def _warn_of_unsigned_files(self) -> None:
        """Where some files have a signature, `pkg verify` takes the want of another for a removal."""
        listed = {file.name for file in self._listed()} - {FULL_NOTES}
        for whole, parts in split_files(listed).items():
            listed = listed.difference(parts) | {whole}
        names = {asset.name for asset in self._assets}.union(() if self._rolls_over else self.files)
        unsigned = {name for name in listed if f"{name}.asc" not in names}
        if unsigned and unsigned != listed:
            lacking = f"has signed files but no signature for {', '.join(sorted(unsigned))}"
            log.warning("%s %s, so `pkg verify --key` will fail: publish an .asc for each", self._host.label, lacking)


def _is_description(name: str) -> bool:
    """Whether `pkg` makes a file of this name from the release's other files, so that any job may rewrite it."""
    return name in (CHECKSUMS, FULL_NOTES) or signed_name(name) == CHECKSUMS
