"""`maven-bundle:FILE`: the zip to upload to Maven Central's Portal, checked against the Portal's requirements."""

import hashlib
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from packager.core.file_names import typed_path
from packager.core.progress import Advance
from packager.core.staging import staged
from packager.core.text import human_size
from packager.destinations.access import Access
from packager.destinations.maven.central import central_problems
from packager.destinations.maven_files import (
    REQUIRED_CHECKSUMS,
    MavenFile,
    by_component,
    compute_checksums,
    locate_files,
    path_problems,
    select_maven_assets,
)
from packager.publish.asset import Asset, pieces_of
from packager.publish.destination import Contents, Destination, Release, StoredFile, require_no_problems
from packager.publish.zip_members import UNREADABLE_ZIP, member_sha256

_ZIP_COMMENT = b"Maven bundle by pkg"
_SIZE_LIMIT = 10**9


def connect(place: str, access: Access) -> Destination:
    return MavenBundle(typed_path(place).expanduser())


class MavenBundle:
    def __init__(self, path: Path) -> None:
        self.label = f"maven-bundle:{path}"
        self._path = path.resolve()
        self._selected: Sequence[Asset] = ()
        self._files: dict[str, MavenFile] = {}

    def select(self, assets: Sequence[Asset]) -> Sequence[Asset]:
        self._selected = select_maven_assets(assets)
        self._files = locate_files(self._selected)
        return self._selected

    def list_files(self, tag: str, assets: Sequence[Asset]) -> Mapping[str, StoredFile]:
        """All the files if the bundle matches this build exactly. Otherwise none, so that it is rewritten."""
        wanted = {path: asset.sha256 for path, asset in self._members.items()}
        return (
            {name: self._stored(file.asset) for name, file in self._files.items()}
            if self._hash_members() == wanted
            else {}
        )

    def read(self, file: StoredFile) -> Iterator[bytes]:
        with zipfile.ZipFile(self._path) as bundle, bundle.open(self._files[file.name].path()) as member:
            yield from pieces_of(member)

    def check(self, release: Release, assets: Sequence[Asset]) -> None:
        problems = list(path_problems(self._selected))
        for component, files in by_component(list(self._files.values())).items():
            problems += central_problems(component, {file.role: file.asset for file in files})
        if (size := sum(asset.size for asset in self._selected)) > _SIZE_LIMIT:
            problems.append(f"the files come to {human_size(size)}, and a bundle may have {human_size(_SIZE_LIMIT)}")
        if self._path.exists() and not self._is_own():
            problems.append(f"{self._path} is there already, and is no bundle that pkg made")
        require_no_problems(self, problems)

    def begin(self, release: Release) -> None:
        """A bundle needs no preparation."""

    def upload(self, release: Release, asset: Asset, *, replace: bool, advance: Advance) -> StoredFile:
        if asset == self._selected[0]:  # The first upload writes the whole zip.
            self._write()
        advance(asset.size)
        return self._stored(asset)

    def finish(self, release: Release, contents: Contents) -> str:
        return self._path.as_uri()

    @cached_property
    def _members(self) -> dict[str, Asset]:
        """What the bundle holds, by path. Central limits the number of files, so only required checksums are added."""
        members = {}
        for file in self._files.values():
            members[file.path()] = file.asset
            if file.asset.kind != "signature":
                digests = compute_checksums(file.asset)
                for name in REQUIRED_CHECKSUMS:
                    members[f"{file.path()}.{name}"] = Asset.of_bytes(name, "checksums", digests[name].encode())
        return members

    def _write(self) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with staged(self._path) as partial, zipfile.ZipFile(partial, "w") as bundle:
            bundle.comment = _ZIP_COMMENT
            for path, asset in self._members.items():
                digest = hashlib.sha256()
                with bundle.open(_member(path), "w") as member:
                    for piece in asset.pieces():
                        digest.update(piece)
                        member.write(piece)
                asset.require_unchanged(digest.hexdigest())

    def _stored(self, asset: Asset) -> StoredFile:
        return StoredFile(name=asset.name, url=self._path.as_uri(), size=asset.size, sha256=asset.sha256)

    def _is_own(self) -> bool:
        try:
            with zipfile.ZipFile(self._path) as bundle:
                return bundle.comment == _ZIP_COMMENT
        except (OSError, *UNREADABLE_ZIP):
            return False

    def _hash_members(self) -> dict[str, str]:
        """The SHA-256 of each file in the bundle."""
        try:
            with zipfile.ZipFile(self._path) as bundle:
                return {name: member_sha256(bundle, name) for name in bundle.namelist()}
        except (OSError, *UNREADABLE_ZIP):
            return {}


def _member(path: str) -> zipfile.ZipInfo:
    """A zip entry with a fixed date and mode, so that the bundle is reproducible."""
    member = zipfile.ZipInfo(path, date_time=(1980, 2, 1, 0, 0, 0))
    member.create_system, member.external_attr = 3, 0o100644 << 16
    return member
