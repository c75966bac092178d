"""The interface of a destination. `delivery` decides what to skip, retry or refuse, so a destination need not.

A release calls, in this order:

1. `select`, `list_files` and `check` on every destination. Nothing is written, and a dry run ends here.
2. `begin`, then `upload` for each missing file, one destination after another in the table's order.
3. `finish`: first on registries, then on release stores.

Every method makes one attempt, with a timeout. It raises `TransientError` if a retry could succeed, and `PkgError` if
not. After a `TransientError` the caller waits, calls `list_files` again and continues from what it finds. So every
write must be safe to repeat, and safe as the last one before a crash. Only `upload` is called from several threads.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Protocol, runtime_checkable

from packager.core.errors import PkgError
from packager.core.progress import Advance
from packager.core.stamp import Stamp
from packager.publish.asset import Asset, sha256_of
from packager.publish.stored_notes import NotesRecord, NpmSource

ReleaseField = Literal["title", "notes", "prerelease"]
_EMPTY_RECORD = NotesRecord()


@dataclass(frozen=True, slots=True, kw_only=True)
class Release:
    """What is being published."""

    tag: str
    """Valid both as a git tag and as a folder name."""
    title: str
    stamp: Stamp
    commit: str | None
    """The commit to tag."""
    prerelease: bool = False
    draft: bool = False
    """Upload the files but do not publish the release. Registries are skipped."""
    rolling: bool = False
    """Each build reuses the tag and replaces the build before it."""
    latest: bool | None = None
    """Whether to mark it as the latest release. None lets the versions decide."""
    overwrite: frozenset[ReleaseField] = frozenset()
    """Fields to set even if the GitHub release is public or another tool made it. Only the action uses this."""


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredFile:
    """A completely uploaded file at a destination."""

    name: str
    url: str
    """The download URL. It is printed and published, so it must hold no credential."""
    size: int
    sha256: str | None
    """None if the destination does not report it. The caller then downloads the file with `read`."""
    platforms: tuple[str, ...] = ()
    """The asset's platforms, if the destination keeps them, so that another job's notes can list them."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Contents:
    """What a release holds once all its files are uploaded."""

    assets: Sequence[Asset]
    """This job's files, whether it uploaded them or found them there."""
    files: Sequence[StoredFile]
    """Sorted by name, with digests. In a store: all of `pkg`'s files, including other jobs' and `SHA256SUMS`."""
    notes: str = ""
    """The release notes in Markdown. Empty for a registry."""
    large: Sequence[StoredFile] = ()
    """Files over the size limit, which the notes link to. One that was split into parts has an empty `url`."""
    notes_record: NotesRecord | None = _EMPTY_RECORD
    """What a store that shows notes must keep beside them."""


class Destination(Protocol):
    """A place to publish to. Creating one reads credentials but sends no request.

    One that is not also a `ReleaseStore` is a registry, where uploads are permanent. A registry is never asked to
    replace a file, gets no `SHA256SUMS`, and gets no final version from a prerelease.
    """

    @property
    def label(self) -> str:
        """As `--to` spells it, such as `dir:site`. It must begin with the scheme of the destination's table row."""

    def select(self, assets: Sequence[Asset]) -> Sequence[Asset]:
        """The assets that this destination takes, in upload order. Sends no request."""

    def list_files(self, tag: str, assets: Sequence[Asset]) -> Mapping[str, StoredFile]:
        """The files that are there now, by name, without the remains of interrupted uploads.

        A release store returns every file of the release `tag`, but none of its own pages and records. A registry looks
        for the selected `assets`. If it alters uploads, as by signing them, it reports the asset's digest for a file
        with the same content.
        """

    def read(self, file: StoredFile) -> Iterator[bytes]:
        """Download a file that `list_files` or `upload` returned, in pieces."""

    def check(self, release: Release, assets: Sequence[Asset]) -> None:
        """Raise a `PkgError` that names every reason why uploading the missing `assets` or finishing must fail.

        Check credentials, names and versions here; the caller checks the table's limits. Write nothing.
        """

    def begin(self, release: Release) -> None:
        """Prepare for uploads. A release store that has no release with this tag creates an unpublished one.

        If a rolling release holds another build, the store records this one as `ReleaseInfo.incoming`.
        """

    def upload(self, release: Release, asset: Asset, *, replace: bool, advance: Advance) -> StoredFile:
        """Upload one file atomically, and return what the destination now holds.

        Without `replace`, an existing file of that name is a `TransientError`, so that the caller lists the files
        again. With it, the old file stays until the new one is complete. `asset.open(advance)` reports the progress.
        """

    def finish(self, release: Release, contents: Contents) -> str:
        """Publish the release, unless it is a draft, and return its URL.

        It is called on every run, so it must write only what is out of date. A release store updates its `ReleaseInfo`
        to match `release`, but never turns a published release back into a draft.
        """


class PackageAddresses(NamedTuple):
    """Each is None if there is no such address, and empty if it is the one that the tool uses by default."""

    pip: str | None = None
    """A simple index."""
    maven: str | None = None
    npm: tuple[NpmSource, ...] = ()
    """Those of the selected packages that users install by name."""


@runtime_checkable
class ServesPackages(Protocol):
    """A destination from which package managers can install. Release notes show its addresses."""

    def package_addresses(self) -> PackageAddresses:
        """They need not lead anywhere yet. `select` has been called."""


def with_digest(destination: Destination, file: StoredFile) -> StoredFile:
    """The file with its digest. It is downloaded and hashed if the destination reports none."""
    return file if file.sha256 else replace(file, sha256=sha256_of(destination.read(file)))


def require_no_problems(destination: Destination, problems: Sequence[str]) -> None:
    if problems:
        raise PkgError(f"{destination.label} cannot take this release", details=problems)
