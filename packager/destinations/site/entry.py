"""A site's record of one release, stored as `.pkg/<tag>.json`. All pages are generated from these entries."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Self

import msgspec
from msgspec.structs import replace

from packager.core.errors import PkgError
from packager.core.stamp import Stamp
from packager.core.text import decode
from packager.destinations.site.listed_file import ListedFile
from packager.destinations.site.paths import require_storable_tag
from packager.publish.asset import Asset
from packager.publish.destination import Release, StoredFile
from packager.publish.release_store import ReleaseInfo, parse_stamp


class SiteEntry(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    tag: str
    title: str
    stamp: str
    commit: str | None = None
    prerelease: bool = False
    rolling: bool = False
    incoming: str | None = None
    """The stamp of a build that has started to replace the one in this rolling release."""
    latest: bool | None = None
    """The value of `--latest`. None for `auto`."""
    published: datetime | None = None
    files: tuple[ListedFile, ...] = ()
    """The files that the pages list."""
    pending: tuple[ListedFile, ...] = ()
    """Files of `pkg`'s that are being uploaded or removed, and so may or may not be there."""
    foreign: tuple[str, ...] = ()
    """Other people's files, which `pkg` 0.1.0 also listed among `files`."""
    withdrawn: bool = False
    """Its deletion has begun."""
    revision: int = 0
    """How often JARs or POMs were replaced. It numbers the builds of a snapshot, so that Maven sees each as new."""

    @classmethod
    def for_release(cls, release: Release) -> Self:
        return cls(
            tag=release.tag,
            title=release.title,
            stamp=release.stamp.token,
            commit=release.commit,
            prerelease=release.prerelease,
            rolling=release.rolling,
            latest=release.latest,
        )

    @classmethod
    def decode(cls, content: bytes, origin: str) -> Self:
        try:
            entry = msgspec.json.decode(decode(content, origin), type=cls)
        except (msgspec.DecodeError, PkgError) as error:
            hint = "delete it, and publish that release again if it is still wanted"
            raise PkgError(f"{origin} is damaged", details=[str(error)], hint=hint) from error
        require_storable_tag(entry.tag, f"{origin} records")
        return entry

    def encode(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"

    @property
    def valid_stamp(self) -> Stamp | None:
        """None for an invalid stamp, which `pkg` 0.1.0 accepted from a hand-edited `release.json`."""
        return parse_stamp(self.stamp)

    @property
    def tag_prefix(self) -> str:
        """Which component of a monorepo the release belongs to. Empty for none."""
        stamp = self.valid_stamp
        return stamp.tag_prefix if stamp and self.tag.startswith(stamp.tag_prefix) else ""

    @property
    def is_listed(self) -> bool:
        """Whether the pages and the repositories show the release."""
        return self.published is not None and not self.withdrawn and self.valid_stamp is not None

    @property
    def own_files(self) -> list[ListedFile]:
        """The listed files that `pkg` published."""
        foreign = set(self.foreign)
        return [file for file in self.files if file.name not in foreign]

    @property
    def built(self) -> datetime:
        return Stamp.from_token(self.stamp).time

    @property
    def info(self) -> ReleaseInfo:
        return ReleaseInfo(
            tag=self.tag,
            title=self.title,
            stamp=self.valid_stamp,
            commit=self.commit,
            prerelease=self.prerelease,
            rolling=self.rolling,
            published=self.published,
            incoming=parse_stamp(self.incoming),
            withdrawn=self.withdrawn,
        )

    def finished(
        self, release: Release, stored: Sequence[StoredFile], own: Mapping[str, ListedFile], present: Collection[str]
    ) -> Self:
        """The entry with the `stored` files listed, of which this job has described its `own`.

        Files that other jobs have listed are kept if they are `present`.
        """
        replaces_build = release.rolling and (self.stamp != release.stamp.token or self.incoming is not None)
        files = {file.name: file for file in self.own_files if file.name in present and not replaces_build}
        for file in stored:
            assert file.sha256
            if file.name in own:
                files[file.name] = own[file.name]
            elif file.name not in files or files[file.name].sha256 != file.sha256:
                files[file.name] = ListedFile(
                    name=file.name, size=file.size, sha256=file.sha256, platforms=file.platforms
                )
        revision = self.revision + any(
            old.maven and files.get(old.name, old).sha256 != old.sha256 for old in self.files
        )
        published = self.published or (None if release.draft else datetime.now(UTC))
        listed = tuple(files[name] for name in sorted(files))
        done = {(file.name, file.sha256) for file in listed}
        pending = tuple(file for file in self.pending if (file.name, file.sha256) not in done and not replaces_build)
        latest = self.latest if release.latest is None and not replaces_build else release.latest
        # Files that are added with --tag become part of the build that a rolling release holds.
        named = self if self.rolling and not release.rolling else self.for_release(release)
        return replace(named, latest=latest, published=published, files=listed, pending=pending, revision=revision)

    def with_incoming(self, release: Release) -> Self:
        """The entry with `release` recorded as the incoming build, if it is about to replace another one."""
        takes_over = release.rolling and release.stamp.token != self.stamp
        return replace(self, incoming=release.stamp.token) if takes_over else self

    def with_pending(self, assets: Iterable[Asset]) -> Self:
        """The entry with a record of files that are about to be uploaded."""
        added = (ListedFile(name=asset.name, size=asset.size, sha256=asset.sha256) for asset in assets)
        return replace(self, pending=tuple(dict.fromkeys([*self.pending, *added])))

    def with_unlisted(self, names: Collection[str]) -> Self:
        """The entry with these files taken off the pages, but kept as pending until they are deleted."""
        unlisted = (file for file in self.files if file.name in names)
        files = tuple(file for file in self.files if file.name not in names)
        return replace(self, files=files, pending=(*self.pending, *unlisted))

    def without_pending(self, files: Collection[tuple[str, str | None]]) -> Self:
        """The entry without the record of deleted files, each given by name and digest."""
        return replace(self, pending=tuple(file for file in self.pending if (file.name, file.sha256) not in files))
