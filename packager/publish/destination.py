"""What a destination does. What to skip, retry or refuse is decided above all of them, in `delivery`.

A release calls, in this order:

1. `select`, `stored` and `check` on every destination. Nothing is written, and a dry run ends here.
2. `begin`, then `upload` for each file that is missing: hosts first, registries after them.
3. `finish`, on GitHub last.

Every method makes one attempt, under the time limit. It raises `TransientError` if another attempt could end better,
and `PkgError` if not. After a `TransientError` the caller waits, reads `stored` again and goes on from what it finds,
so any write may be repeated, and any may be the last before the process dies. Only `upload` runs on several threads.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal, Protocol, runtime_checkable

from packager.core.errors import PkgError, UsageError
from packager.core.progress import Advance
from packager.core.stamp import Stamp
from packager.model.manifest import require_file_name
from packager.publish.asset import Asset, sha256_of

ReleaseField = Literal["title", "notes", "prerelease"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Release:
    """What is being published."""

    tag: str
    """Fit to be a git tag and a folder's name."""
    title: str
    stamp: Stamp
    commit: str | None
    """Where the tag goes."""
    prerelease: bool = False
    draft: bool = False
    """Store the files but announce nothing. Registries are left out of a draft."""
    rolling: bool = False
    """The tag is used again for each build."""
    latest: bool | None = None
    """Whether to mark it as the latest release. None lets the versions decide."""
    overwrite: frozenset[ReleaseField] = frozenset()
    """What a GitHub release gets even if it is public already, or another tool made it. Only the action asks for it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Stored:
    """A whole file at a destination, under its asset's name."""

    name: str
    url: str
    """Where users get it. It is printed and published, so it holds no credential."""
    size: int
    sha256: str | None
    """None if only a download can tell; the caller then uses `read`."""
    platforms: tuple[str, ...] = ()
    """As uploaded, if the destination keeps them: another job's notes list them too."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Contents:
    """A release whose files are all stored."""

    assets: Sequence[Asset]
    """This job's share, whether it was sent now or found there."""
    files: Sequence[Stored]
    """By name, each with its digest. On a host: other jobs' files and `SHA256SUMS` too, but not other people's."""
    notes: str = ""
    """Markdown, for hosts."""
    large: Sequence[Stored] = ()
    """The files that the notes tell of because they are too large to be here whole. One in parts has no `url`."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Inventory:
    """The files that a host has under one tag, and its record of which ones `pkg` published."""

    files: Mapping[str, Stored] = field(default_factory=dict)
    """Everything that is there, as from `stored`."""
    digests: Mapping[str, Collection[str]] = field(default_factory=dict)
    """By name, the digests of the packaged files that `pkg` has sent or begun to send."""
    listed: Collection[str] = ()
    """The names that the release has announced, which must therefore be there."""
    uploaded: Collection[str] = ()
    """The files that are known to be `pkg`'s own uploads, whatever their bytes."""

    def is_own(self, file: Stored) -> bool:
        """Whether `pkg` may replace or delete the file. If its name is among `digests`, it must have its digest."""
        return file.name in self.uploaded or file.sha256 in self.digests.get(file.name, ())

    def is_changed(self, file: Stored) -> bool:
        """Whether `pkg` published a file of this name, but with other bytes."""
        published = file.name in self.digests and (file.name in self.listed or file.name in self.uploaded)
        return published and file.sha256 not in self.digests[file.name]


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    """What a host knows of a release that was begun there."""

    tag: str
    stamp: Stamp | None
    """None if `pkg` did not make the release, or cannot read its stamp."""
    commit: str | None
    prerelease: bool
    rolling: bool
    published: datetime | None
    """When it was first finished, in UTC. None for a draft, or one that was interrupted."""
    incoming: Stamp | None = None
    """A build that began to take this rolling release over, and has not finished."""
    withdrawn: bool = False
    """Its deletion was begun and not finished."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Limits:
    """What a destination can hold; None is no limit."""

    file_size: int | None = None
    """The largest file, in bytes."""
    files: int | None = None
    notes: int | None = None
    """In characters."""
    uploads: int = 4
    """At one time."""


class Destination(Protocol):
    """A place to publish to. Making one reads credentials but sends no request.

    One that is not also a `Host` is a registry, where nothing can be taken back. So it is never asked to replace a
    file, gets no `SHA256SUMS`, and gets no final version from a prerelease.
    """

    @property
    def label(self) -> str:
        """As `--to` spells it, such as `dir:site`."""

    @property
    def limits(self) -> Limits: ...

    def select(self, assets: Sequence[Asset]) -> Sequence[Asset]:
        """The assets that belong here, in the order in which to send them. It asks no server."""

    def stored(self, tag: str, assets: Sequence[Asset]) -> Mapping[str, Stored]:
        """What is there now, by name, leaving out whatever an interrupted upload left.

        A host gives every file of the release `tag`, but none of its own pages and records. A registry looks for the
        selected `assets`; one that alters what it takes gives the asset's digest for a file that has its content.
        """

    def read(self, file: Stored) -> Iterator[bytes]:
        """The bytes that are really served for a file from `stored` or `upload`, in pieces."""

    def check(self, release: Release, assets: Sequence[Asset]) -> None:
        """Raise `PkgError`, naming every problem, if sending the missing `assets` or finishing is sure to fail.

        This is the place for credentials, names and versions; the caller sees to `limits`. It writes nothing.
        """

    def begin(self, release: Release) -> None:
        """Get ready for uploads. A host that has no `Record` of the tag makes an unpublished one.

        If a rolling release holds another build, the host records this one as `Record.incoming`.
        """

    def upload(self, release: Release, asset: Asset, *, replace: bool, advance: Advance) -> Stored:
        """Stream one file, so that it appears whole or not at all, and say what the destination now holds.

        Without `replace`, a name that turns out to be taken is a `TransientError`: the caller looks at what is there.
        With it, the old file stays until the new one is whole. `asset.open(advance)` reports the progress.
        """

    def finish(self, release: Release, contents: Contents) -> str:
        """Make the release known, unless it is a draft, and give its address.

        It is called on every run, and writes only what is not yet as it should be. A host brings its `Record` in line
        with `release`, except that what is published stays published.
        """


@runtime_checkable
class Host(Destination, Protocol):
    """A destination that keeps whole releases under their tags, and can give them up again."""

    def record(self, tag: str) -> Record | None:
        """The release with this tag, if there is one."""

    def records(self) -> Iterable[Record]:
        """The releases here, finished or not. The caller may stop early, so a long list begins with the newest."""

    def inventory(self, tag: str, assets: Sequence[Asset]) -> Inventory:
        """What `stored` gives, together with the record of what `pkg` published under the tag."""

    def large_files(self) -> Sequence[Stored]:
        """The `Contents.large` that the release had at the last `inventory`, so that later notes keep them."""

    def record_uploads(self, release: Release, assets: Sequence[Asset]) -> None:
        """Called before `assets` are uploaded, so that they are known as `pkg`'s even if the process then dies."""

    def remove(self, tag: str, files: Sequence[Stored]) -> None:
        """Delete some files of a release. It is no error if one is gone."""

    def blocking_files(self, record: Record) -> Sequence[str]:
        """Other people's files that `delete` could not spare. Such a release must not be deleted."""

    def delete(self, records: Sequence[Record]) -> Iterator[Record]:
        """Delete releases with their files, their tags and every mention of them, and yield each when it is gone.

        A release's record goes last, so that an interrupted deletion is found and finished by the next.
        """


def with_digest(destination: Destination, file: Stored) -> Stored:
    """The file with its digest, for which it is downloaded if the destination states none."""
    return file if file.sha256 else replace(file, sha256=sha256_of(destination.read(file)))


def foreign_files(host: Host, inventory: Inventory) -> list[str]:
    """The names of the files that `pkg` did not publish, or that somebody has changed since."""

    def is_own(file: Stored) -> bool:
        needs_digest = file.name in inventory.digests and file.name not in inventory.uploaded
        return inventory.is_own(with_digest(host, file) if needs_digest else file)

    return sorted(name for name, file in inventory.files.items() if not is_own(file))


def readable_stamp(token: str | None) -> Stamp | None:
    """The stamp that a host has stored, or None if it is missing or invalid."""
    with suppress(PkgError):
        return Stamp.from_token(token or "")
    return None


def scheme_of(destination: Destination) -> str:
    """What comes before the colon in `--to`: `github`, `dir`, `azure` and so on."""
    return destination.label.partition(":")[0]


def require_no_obstacles(destination: Destination, obstacles: Sequence[str]) -> None:
    if obstacles:
        raise PkgError(f"{destination.label} cannot take this release", details=obstacles)


def require_tag(tag: str) -> None:
    """Refuse what cannot be both a git tag and a folder's name."""
    if not re.fullmatch(r"(?!.*\.\.)\w[\w.+-]*(?<!\.)(?<!\.lock)", tag, re.ASCII):
        raise UsageError(f"`{tag}` cannot be a release's tag", hint="use letters, digits and ._+-")
    require_file_name(tag, "the tag is")
