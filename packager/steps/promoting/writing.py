"""Write the promoted files under temporary names, and make their SBOMs and their records."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from packager.containers.output_folder import OutputFolder
from packager.containers.scan import Scanner
from packager.containers.write import Writer
from packager.core import progress
from packager.core.sidecars import SBOM_SUFFIX
from packager.core.stamp import Stamp
from packager.core.stamping import source_date
from packager.ecosystems.shared.promotion import NightlyFile, PromotedFile
from packager.ecosystems.table import ecosystem_of
from packager.model.manifest import Artifact, Maker, PromotedFrom, file_sha256
from packager.model.plan import Plan
from packager.signatures.program import Signer
from packager.steps.promoting.moves import moved_repairs
from packager.steps.promoting.planning import PlannedPromotion
from packager.steps.promoting.proof import prove
from packager.steps.promoting.signing import sign


def write_promoted(
    planned: PlannedPromotion, stamp: Stamp, signers: Sequence[Signer], folder: OutputFolder, scanner: Scanner
) -> dict[Artifact, Path]:
    """Returns each artifact's temporary path."""
    writer = Writer(jobs=scanner.jobs, time=source_date(), keep_stored=True)
    plans = [
        Plan.copy(each.plan.name, each.nightly.blob, "file") if each.is_copy else each.plan for each in planned.files
    ]
    paths = [folder.staging_path() for _ in plans]
    with progress.task("writing", sum(entry.blob.size for plan in plans for entry in plan.tree.entries)) as advance:
        for plan, path in zip(plans, paths, strict=True):
            writer.write(plan.tree, path, advance)

    # Sign only after all files are written, since later files copy compressed data out of earlier ones.
    written = {}
    for file, path in zip(planned.files, paths, strict=True):
        sha256, binaries = prove(file, path, was_signed=sign(file, path, signers, scanner.scratch))
        written[artifact := _artifact(file, path.stat().st_size, sha256, binaries)] = path
        if old_sbom := planned.sboms.get(file.nightly.name):
            sbom = folder.staging_path()
            sbom.write_bytes(_make_sbom(file.plan, stamp, sha256))
            written[_sbom_artifact(artifact, old_sbom, sbom)] = sbom
    return written


def _artifact(file: PromotedFile, size: int, sha256: str, binaries: Mapping[str, str]) -> Artifact:
    old, plan = file.nightly.artifact, file.plan
    return msgspec.structs.replace(
        old,
        name=plan.name,
        kind=plan.kind,
        size=size,
        sha256=sha256,
        coordinates=plan.coordinates,
        made_by=Maker(output="promote", variant=old.made_by.variant if old.made_by else None),
        belongs_to=plan.belongs_to,
        repairs=tuple(moved_repairs(file)),
        promoted_from=PromotedFrom(name=old.name, sha256=old.sha256, binaries=dict(sorted(binaries.items()))),
    )


def _make_sbom(plan: Plan, stamp: Stamp, sha256: str) -> bytes:
    from packager.signatures.sbom import make_sbom

    ecosystem = ecosystem_of(plan.kind)
    purl_type = ecosystem.purl_type(plan.coordinates) if ecosystem and plan.coordinates else None
    return make_sbom(plan, purl_type, stamp.describe, sha256)


def _sbom_artifact(subject: Artifact, old: NightlyFile, path: Path) -> Artifact:
    return Artifact(
        name=subject.name + SBOM_SUFFIX,
        kind="sbom",
        platforms=subject.platforms,
        size=path.stat().st_size,
        sha256=file_sha256(path),
        made_by=subject.made_by,
        belongs_to=subject.belongs_to or subject.name,
        promoted_from=PromotedFrom(name=old.name, sha256=old.artifact.sha256),
    )
