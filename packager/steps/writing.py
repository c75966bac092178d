"""Write checked plans under temporary names, sign the packages, and make their SBOMs and manifest records."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from packager.checks.refusal import refuse_on
from packager.checks.runner import check_size
from packager.containers.output_folder import OutputFolder
from packager.containers.write import Writer
from packager.core import progress
from packager.core.finding import Finding
from packager.core.sidecars import SBOM_SUFFIX
from packager.core.stamp import Stamp
from packager.ecosystems.table import ecosystem_of
from packager.model.layout import to_record
from packager.model.manifest import Artifact, file_sha256
from packager.model.plan import Plan
from packager.steps.planning import PlannedOutput


class _Written(msgspec.Struct, frozen=True):
    output: PlannedOutput
    plan: Plan
    path: Path
    sha256: str


def write_outputs(
    outputs: Sequence[PlannedOutput], writer: Writer, folder: OutputFolder, scratch: Path, stamp: Stamp | None
) -> tuple[dict[Artifact, Path], list[Finding]]:
    """Write the outputs. Returns each artifact's temporary path, and the size findings, which need the written file."""
    version = stamp.describe if stamp else None
    plans = [(output, _embed_sbom(output, plan, version)) for output in outputs for plan in output.plans]
    written = []
    total = sum(entry.blob.size for _, plan in plans for entry in plan.tree.entries)
    with progress.task("writing", total) as advance:
        for output, plan in plans:
            path = folder.staging_path()
            written.append(_Written(output, plan, path, writer.write(plan.tree, path, advance)))

    # Sign only after all files are written, since later files copy compressed data out of earlier ones.
    artifacts: dict[Artifact, Path] = {}
    findings: list[Finding] = []
    for each in written:
        output, plan = each.output, each.plan
        sha256 = file_sha256(each.path) if _sign(each, scratch) else each.sha256
        artifacts[artifact := _artifact(output, plan, each.path.stat().st_size, sha256)] = each.path
        findings += (too_large := check_size(plan.name, artifact.size, plan, output.spec.expect))
        refuse_on(too_large, output.spec.expect)
        if output.gets_sbom(plan):
            path = folder.staging_path()
            size = path.write_bytes(sbom_of(plan, version, sha256))
            artifacts[sbom_artifact(artifact, size, file_sha256(path))] = path
    return artifacts, findings


def planned_artifacts(outputs: Sequence[PlannedOutput]) -> Iterator[Artifact]:
    """The artifacts that `write_outputs` will return, without sizes and digests."""
    for output in outputs:
        for plan in output.plans:
            yield (artifact := _artifact(output, plan, 0, ""))
            if output.gets_sbom(plan):
                yield sbom_artifact(artifact, 0, "")


def _artifact(output: PlannedOutput, plan: Plan, size: int, sha256: str) -> Artifact:
    return Artifact(
        name=plan.name,
        kind=plan.kind,
        platforms=tuple(map(str, plan.platforms)),
        size=size,
        sha256=sha256,
        published=plan.published,
        coordinates=plan.coordinates,
        made_by=output.made_by,
        belongs_to=plan.belongs_to,
        layout=to_record(plan.layout) if plan.layout else None,
        repairs=plan.repairs,
    )


def sbom_artifact(subject: Artifact, size: int, sha256: str) -> Artifact:
    return Artifact(
        name=subject.name + SBOM_SUFFIX,
        kind="sbom",
        platforms=subject.platforms,
        size=size,
        sha256=sha256,
        made_by=subject.made_by,
        belongs_to=subject.belongs_to or subject.name,
    )


def _sign(written: _Written, scratch: Path) -> bool:
    if not written.output.signers or not written.plan.published:
        return False
    from packager.signatures.signers import sign_package

    return sign_package(written.path, written.plan.name, written.output.signers, scratch)


def _embed_sbom(output: PlannedOutput, plan: Plan, version: str | None) -> Plan:
    if not output.gets_sbom(plan):
        return plan
    return output.ecosystem.embed_sbom(plan, lambda: sbom_of(plan, version, None))


def sbom_of(plan: Plan, version: str | None, sha256: str | None) -> bytes:
    from packager.signatures.sbom import make_sbom

    ecosystem = ecosystem_of(plan.kind)
    purl_type = ecosystem.purl_type(plan.coordinates) if ecosystem and plan.coordinates else None
    return make_sbom(plan, purl_type, version, sha256)
