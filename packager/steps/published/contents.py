"""What a published release holds. Its `SHA256SUMS` says which files are its own, and what their digests must be."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from packager.core.errors import PkgError
from packager.core.file_names import require_file_name
from packager.core.limits import METADATA_SIZE
from packager.core.platforms import named_in
from packager.core.sidecars import is_sidecar, signed_name
from packager.core.text import decode
from packager.destinations.connect import connect_store
from packager.destinations.table import row_of
from packager.model.manifest import CHECKSUMS, parse_checksum_list
from packager.publish.destination import StoredFile
from packager.publish.notes import FULL_NOTES
from packager.publish.parts import split_files
from packager.publish.release_store import ReleaseInfo, ReleaseStore
from packager.publish.retrying import RetryPolicy
from packager.publish.stable_names import has_time_of, stable_name
from packager.publish.web import Web
from packager.steps.published.kinds import kinds_of
from packager.steps.published.lookup import look_up, means_prefix
from packager.steps.published.options import FetchOptions
from packager.steps.published.reference import NoReleaseError, parse_reference, with_release_hints
from packager.steps.published.transfer import read_whole

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True, kw_only=True)
class ReleaseFile:
    """A file as it was packaged, however the destination stores it."""

    name: str
    kind: str = "file"
    platforms: tuple[str, ...]
    sha256: str | None
    """None if nothing records it."""
    parts: tuple[StoredFile, ...]
    """What to download and join, each with the digest that it must have. Only a split file has several."""
    is_listed: bool
    """Whether `SHA256SUMS` has the digests of its parts."""

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)


@dataclass(frozen=True, kw_only=True)
class PublishedRelease:
    store: ReleaseStore
    info: ReleaseInfo
    retry_policy: RetryPolicy
    served: Mapping[str, StoredFile]
    """Everything that the destination has under the tag, with the digests that it states."""
    checksums: bytes | None = None
    """The content of `SHA256SUMS`. Only a release that `pkg` did not make may lack one."""
    files: Sequence[ReleaseFile] = ()
    """Sorted by name, without `SHA256SUMS` and signatures."""

    @property
    def label(self) -> str:
        """As a RELEASE argument spells it."""
        return f"{self.store.label}@{self.info.tag}"

    @property
    def is_signed(self) -> bool:
        return any(map(signed_name, self.served))

    @property
    def packages(self) -> list[ReleaseFile]:
        """Each file once, without those that only describe the others."""
        return self.without_copies(
            [each for each in self.files if not is_sidecar(each.name) and each.name != FULL_NOTES]
        )

    def require_known_build(self) -> None:
        """Raise if the files may be another build's than `info` says: a rolling release changes its stamp last."""
        stamp, incoming = self.info.stamp, self.info.incoming
        if not (stamp and incoming):
            return
        if not any(has_time_of(each.name, stamp) and not has_time_of(each.name, incoming) for each in self.files):
            hint = "try again; if that build was interrupted, whoever published it can run `pkg release` again"
            raise PkgError(f"{self.label} is being replaced by the build {incoming.tag}", hint=hint)

    def read(self, file: StoredFile, start: int = 0) -> Iterator[bytes]:
        """Download a served file, or one that was too large for this destination and that its notes link to."""
        if file.name in self.served:
            return self.store.read(file, start)
        return Web(file.url, {}, self.retry_policy).download(file.url, start=start)

    def without_copies(self, files: Sequence[ReleaseFile]) -> list[ReleaseFile]:
        """Leave out each of a rolling release's copies under a stable name, if its original is among `files`."""
        stamps = filter(None, [self.info.stamp, self.info.incoming] if self.info.rolling else [])
        names = ((stable_name(each.name, stamp, self.info.tag), each) for stamp in stamps for each in files)
        copies = {(name, original.sha256) for name, original in names if name != original.name}
        return [each for each in files if (each.name, each.sha256) not in copies]


def open_release(argument: str, options: FetchOptions, likely_prefix: str = "") -> PublishedRelease:
    """Find the release that a RELEASE argument names, and list its files. A public one needs no credential.

    `likely_prefix` is the tag prefix to try first if the options have none.
    """
    reference, access = parse_reference(argument), replace(options.access(), anonymous=True)
    with with_release_hints(reference):
        store = connect_store(reference.destination, access)
    prefix, retry = options.tag_prefix, access.retry_policy.retry
    if likely_prefix and not prefix and retry(partial(means_prefix, store, reference.tag, likely_prefix)):
        prefix = likely_prefix
    info = retry(partial(look_up, store, reference.tag, prefix))
    return list_release(store, info, access.retry_policy)


def list_release(store: ReleaseStore, info: ReleaseInfo, retry_policy: RetryPolicy) -> PublishedRelease:
    def attempt() -> PublishedRelease:
        found = PublishedRelease(
            store=store, info=info, retry_policy=retry_policy, served=store.list_files(info.tag, ())
        )
        if (listing := found.served.get(CHECKSUMS)) and listing.size <= METADATA_SIZE:
            return replace(found, checksums=read_whole(found.read, listing))
        return found

    release = retry_policy.retry(attempt)
    # Only a release that `pkg` has finished is damaged if it has no files. In any other, none were published yet.
    error = PkgError if info.stamp and info.published else NoReleaseError
    if not release.served:
        raise error(f"{release.label} has no files", hint="name another release")
    if info.stamp and release.checksums is None:
        hint = "it is unfinished or damaged: whoever published it can run `pkg release` again"
        raise error(f"{release.label} has no {CHECKSUMS}", hint=hint)
    files = sorted(_files(release), key=lambda file: file.name)
    for file in files:
        require_file_name(file.name, f"{release.label} has")
    kinds = kinds_of([file.name for file in files])
    return replace(release, files=[replace(file, kind=kinds[file.name]) for file in files])


def _files(release: PublishedRelease) -> Iterator[ReleaseFile]:
    origin = f"{CHECKSUMS} of {release.label}"
    listed = parse_checksum_list(decode(release.checksums or b"", origin), origin)
    large = {each.name: each for each in release.store.large_files()}
    wanted = {name: _expected(release, name, listed.get(name)) for name in _own_names(release, listed)}
    limit = row_of(release.store).limits.file_size
    for whole, names in split_files(wanted).items():
        # A file that its owner has named `x.7z.001` is not one that pkg split.
        if whole in large or (limit and sum(wanted[name].size for name in names) > limit):
            parts = tuple(wanted.pop(name) for name in names)
            sha256 = large.pop(whole).sha256 if whole in large else None
            yield _file(whole, sha256, parts, is_listed=listed.keys() >= set(names))
    yield from (_file(name, each.sha256, (each,), is_listed=name in listed) for name, each in wanted.items())
    yield from (_file(name, each.sha256, (each,), is_listed=False) for name, each in large.items() if each.url)


def _own_names(release: PublishedRelease, listed: Mapping[str, str]) -> set[str]:
    """Of a release of `pkg`'s, the listed files. Of any other release, all that it serves."""
    subjects = {CHECKSUMS, *release.served, *split_files(listed)}
    unlisted = {name for name in release.served.keys() - {CHECKSUMS, *listed} if signed_name(name) not in subjects}
    if not release.info.stamp:
        return unlisted | (listed.keys() & release.served.keys() - {CHECKSUMS})
    if unlisted:
        log.info("leaving out what %s of %s does not list: %s", CHECKSUMS, release.label, ", ".join(sorted(unlisted)))
    return set(listed)


def _expected(release: PublishedRelease, name: str, sha256: str | None) -> StoredFile:
    """A served file with the digest that it must have. One that is listed but not served has no URL."""
    served = release.served.get(name) or StoredFile(name=name, url="", size=0, sha256=None)
    return replace(served, sha256=sha256 or served.sha256)


def _file(name: str, sha256: str | None, parts: tuple[StoredFile, ...], *, is_listed: bool) -> ReleaseFile:
    platforms = parts[0].platforms or tuple(map(str, named_in(name)))
    return ReleaseFile(name=name, platforms=platforms, sha256=sha256, parts=parts, is_listed=is_listed)
