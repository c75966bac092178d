"""Work out what `release.json` would say of published files, from the files themselves and their provenance."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import msgspec

from packager.containers.scan import Scanner
from packager.core.platforms import Platform, named_in
from packager.core.sidecars import SIGNATURE_OR_CHECKSUM
from packager.core.stamp import Stamp
from packager.ecosystems.shared.promotion import NightlyFile
from packager.ecosystems.table import ECOSYSTEMS, ecosystem_of, known_formats, package_kinds
from packager.model.manifest import CHECKSUMS, MANIFEST, Artifact, Statement, file_sha256
from packager.model.tree import Tree
from packager.publish.asset import Asset
from packager.publish.notes import FULL_NOTES
from packager.signatures.provenance import Origin, is_provenance, read_origin
from packager.steps.promoting.nightly import Nightly
from packager.steps.published.kinds import kinds_of

_SIGNATURE_OR_CHECKSUM = re.compile(rf"(?:{SIGNATURE_OR_CHECKSUM})$")


@dataclass(frozen=True, slots=True, kw_only=True)
class PublishedFiles:
    """A release's verified files on disk, and what its destination knows. The members are those of `Nightly`."""

    label: str
    tag: str | None
    stamp: Stamp | None
    commit: str | None
    time: datetime
    paths: Mapping[str, Path]
    is_signed: bool


def read_published(release: PublishedFiles, scanner: Scanner) -> Nightly:
    origins = [read_origin(path) for name, path in release.paths.items() if is_provenance(name)]
    paths = {name: path for name, path in release.paths.items() if not _is_made_again(name, release.paths)}
    trees = scanner.scan_whole(paths)
    kinds = kinds_of(paths)
    assets = [_as_asset(tree, path, kinds[tree.name]) for tree, path in zip(trees, paths.values(), strict=True)]
    identified = {each.name: each for ecosystem in ECOSYSTEMS for each in ecosystem.identify(assets)}
    artifacts = (
        _as_artifact(identified.get(each.name, each), tree, origins) for each, tree in zip(assets, trees, strict=True)
    )
    files = list(map(NightlyFile, artifacts, trees))
    restored = {
        each.name: each
        for ecosystem in ECOSYSTEMS
        for each in ecosystem.restore_records([file for file in files if ecosystem_of(file.artifact.kind) is ecosystem])
    }
    return Nightly(
        label=release.label,
        tag=release.tag,
        stamp=release.stamp or next((Stamp.from_token(each.stamp) for each in origins if each.stamp), None),
        commit=release.commit or next((each.checkout or each.commit for each in origins), None),
        time=release.time,
        files=[NightlyFile(restored.get(file.name, file.artifact), file.tree) for file in files],
        inputs=[
            msgspec.structs.replace(source, artifacts=tuple(each.digests)) for each in origins for source in each.inputs
        ],
        provenance=tuple(
            Statement(name=each.name, sha256=file_sha256(release.paths[each.name]), run=each.run) for each in origins
        ),
        is_signed=release.is_signed,
        tools={},
    )


def _is_made_again(name: str, names: Collection[str]) -> bool:
    """Whether it is a file that `pkg sign` or `pkg release` writes, or a signature or checksum of another file."""
    subject = _SIGNATURE_OR_CHECKSUM.sub("", name)
    is_own = subject in (CHECKSUMS, MANIFEST, FULL_NOTES) or is_provenance(name)
    return is_own or (subject != name and subject in names)


def _as_asset(tree: Tree, path: Path, kind: str) -> Asset:
    blob = tree.file or tree.entries[0].blob
    # Only its content tells a package with a plain archive's suffix, such as an npm package, from such an archive.
    if kind in package_kinds():
        kind = known_formats().recognise(tree.name, [entry.path for entry in tree.entries]).name
    return Asset(name=tree.name, kind=kind, size=blob.size, sha256=blob.sha256, source=path)


def _as_artifact(asset: Asset, tree: Tree, origins: Sequence[Origin]) -> Artifact:
    return Artifact(
        name=asset.name,
        kind=asset.kind,
        platforms=tuple(map(str, _platforms(tree, asset.kind))),
        size=asset.size,
        sha256=asset.sha256,
        coordinates=asset.coordinates,
        repairs=tuple(repair for origin in origins for repair in origin.repairs if repair.package == asset.name),
    )


def _platforms(tree: Tree, kind: str) -> Sequence[Platform]:
    """The platforms that a package's tags or its loader's folders declare, or else those of its binaries."""
    if kind not in package_kinds():
        return named_in(tree.name) if kind == "file" else ()
    if tree.format.has_platform_tags:
        return tree.format.declared_platforms(tree.name, tree.stem, {each.os for each in tree.binary_platforms})
    places = (tree.format.platform_folder(entry.path) for entry in tree.entries)
    declared = sorted({platform for place in places if place for platform in place.platforms})
    return declared or (tree.binary_platforms if tree.format.is_package else tree.platforms)
