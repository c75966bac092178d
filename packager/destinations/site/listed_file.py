"""What an entry records of one file: all that the pages and the Maven repository need, so that they read no file."""

from collections.abc import Iterable, Sequence

import msgspec

from packager.core.sidecars import OPENPGP_SUFFIX
from packager.destinations.maven_files import (
    MAIN_FILES,
    POM,
    Component,
    MavenFile,
    Role,
    by_component,
    compute_checksums,
    locate_files,
    main_file_without_pom,
    pom_of,
    select_maven_assets,
)
from packager.destinations.wheels import requires_python
from packager.publish.asset import Asset

_MAVEN_SIGNATURES = tuple(role.signature.suffix for role in (*MAIN_FILES, POM))


class MavenPlace(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Where a JAR, an AAR or a POM belongs in a Maven repository."""

    group: str
    name: str
    version: str
    classifier: str = ""
    extension: str
    pom: bytes | None = None
    """For a main file that came without a POM, the one to serve while its release has none."""

    @property
    def component(self) -> Component:
        return Component(self.group, self.name, self.version)

    @property
    def role(self) -> Role:
        return Role(self.classifier, self.extension)


class Checksums(msgspec.Struct, frozen=True):
    """The digests that a Maven repository serves besides SHA-256."""

    md5: str
    sha1: str
    sha512: str


class ListedFile(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    name: str
    size: int
    sha256: str
    platforms: tuple[str, ...] = ()
    requires_python: str | None = None
    maven: MavenPlace | None = None
    checksums: Checksums | None = None
    """Set for a file with a `maven` place, and for a signature that may be such a file's."""


def describe_assets(assets: Sequence[Asset], listed: Iterable[ListedFile]) -> dict[str, ListedFile]:
    """The record of each asset, by name. What `listed` says of the same bytes is kept, so a rerun hashes nothing."""
    earlier = {(file.name, file.sha256): file for file in listed}
    located = locate_files([each for each in select_maven_assets(assets) if not each.name.endswith(OPENPGP_SUFFIX)])
    without_pom = [main_file_without_pom(files) for files in by_component(list(located.values())).values()]
    described = {}
    for asset in assets:
        known = earlier.get((asset.name, asset.sha256))
        place, checksums = (known.maven, known.checksums) if known else (None, None)
        if not place and (file := located.get(asset.name)):
            place = _place_of(file, pom_of(file) if file in without_pom else None)
        # A signature may come from another job than its JAR, so it is recognised by its name.
        if not checksums and (place or asset.name.endswith(_MAVEN_SIGNATURES)):
            checksums = msgspec.convert(compute_checksums(asset), Checksums)
        described[asset.name] = ListedFile(
            name=asset.name,
            size=asset.size,
            sha256=asset.sha256,
            platforms=asset.platforms,
            requires_python=requires_python(asset),
            maven=place,
            checksums=checksums,
        )
    return described


def _place_of(file: MavenFile, pom: bytes | None) -> MavenPlace:
    return MavenPlace(**file.component._asdict(), **file.role._asdict(), pom=pom)
