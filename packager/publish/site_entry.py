"""What a folder or a container keeps about each release. All of its pages are made from these entries."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import Self

import msgspec
from msgspec.structs import replace

from packager.core.errors import PkgError
from packager.core.manifest import require_file_name
from packager.core.stamp import Stamp
from packager.core.text import decode
from packager.publish.destination import Contents, Record, Release
from packager.publish.index_wheels import requires_python


class ListedFile(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    name: str
    size: int
    sha256: str
    platforms: tuple[str, ...] = ()
    requires_python: str | None = None


class SiteEntry(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    tag: str
    title: str
    stamp: str
    commit: str | None = None
    prerelease: bool = False
    rolling: bool = False
    published: datetime | None = None
    files: tuple[ListedFile, ...] = ()
    foreign: tuple[str, ...] = ()
    """Files that were in the release's folder before `pkg` came. It never deletes them."""
    withdrawn: bool = False
    """Its deletion has begun."""

    @classmethod
    def begun(cls, release: Release, foreign: Collection[str] = ()) -> Self:
        return cls(
            tag=release.tag,
            title=release.title,
            stamp=release.stamp.token,
            commit=release.commit,
            prerelease=release.prerelease,
            rolling=release.rolling,
            foreign=tuple(sorted(foreign)),
        )

    @classmethod
    def decode(cls, content: bytes, origin: str) -> Self:
        try:
            entry = msgspec.json.decode(decode(content, origin), type=cls)
            Stamp.from_token(entry.stamp)
        except (msgspec.DecodeError, PkgError) as error:
            hint = "delete it, and publish that release again if it is still wanted"
            raise PkgError(f"{origin} is damaged", details=[str(error)], hint=hint) from error
        require_file_name(entry.tag, f"{origin} records")
        return entry

    def encode(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"

    @property
    def built(self) -> datetime:
        return Stamp.from_token(self.stamp).time

    @property
    def record(self) -> Record:
        return Record(
            tag=self.tag,
            stamp=Stamp.from_token(self.stamp),
            commit=self.commit,
            prerelease=self.prerelease,
            rolling=self.rolling,
            published=self.published,
        )

    def finished(self, release: Release, contents: Contents, present: Collection[str]) -> Self:
        """With these contents, and with what another job has listed in the meantime if it is `present`."""
        files = {file.name: file for file in self.files if file.name in present}
        own = {asset.name: asset for asset in contents.assets}
        for file in contents.files:
            assert file.sha256
            if asset := own.get(file.name):
                platforms, python = asset.platforms, requires_python(asset)
            elif file.name in files and files[file.name].sha256 == file.sha256:
                continue
            else:
                platforms, python = file.platforms, None
            files[file.name] = ListedFile(
                name=file.name, size=file.size, sha256=file.sha256, platforms=platforms, requires_python=python
            )
        published = self.published or (None if release.draft else datetime.now(UTC))
        listed = tuple(files[name] for name in sorted(files))
        return replace(self.begun(release, self.foreign), published=published, files=listed)

    def without(self, name: str) -> Self:
        return replace(self, files=tuple(file for file in self.files if file.name != name))
