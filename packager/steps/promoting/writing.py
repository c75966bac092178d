"""Write the promoted files under temporary names, and make their SBOMs and their records."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from packager.containers.output_folder import OutputFolder
from packager.containers.scan import Scanner
from packager.containers.write import Writer
from packager.core import progress
from packager.core.stamp import Stamp
from packager.core.stamping import source_date
from packager.ecosystems.shared.promotion import PromotedFile
from packager.model.manifest import Artifact, Maker, PromotedFrom, file_sha256
from packager.model.plan import Plan
from packager.signatures.program import Signer
from packager.steps.promoting.moves import moved_repairs
from packager.steps.promoting.planning import PlannedPromotion
from packager.steps.promoting.proof import prove
from packager.steps.promoting.signing import sign
from packager.steps.writing import sbom_artifact, sbom_of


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
            size = sbom.write_bytes(sbom_of(file.plan, stamp.describe, sha256))
            source = PromotedFrom(name=old_sbom.name, sha256=old_sbom.artifact.sha256)
            record = sbom_artifact(artifact, size, file_sha256(sbom))
            written[msgspec.structs.replace(record, promoted_from=source)] = sbom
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
