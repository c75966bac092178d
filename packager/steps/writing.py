"""Write checked plans under temporary names, sign the packages, and describe them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from packager.checks.runner import check_size, refuse_on
from packager.containers.output_folder import OutputFolder
from packager.containers.write import Writer
from packager.core import progress
from packager.core.finding import Finding
from packager.core.sidecars import SBOM_SUFFIX
from packager.core.stamp import Stamp
from packager.model.manifest import Artifact, file_sha256
from packager.model.plan import Plan
from packager.steps.planning import PlannedOutput


@dataclass(frozen=True, slots=True)
class _Written:
    order: PlannedOutput
    plan: Plan
    path: Path
    sha256: str


def write_outputs(
    orders: Sequence[PlannedOutput], writer: Writer, folder: OutputFolder, scratch: Path, stamp: Stamp | None
) -> tuple[dict[Artifact, Path], list[Finding]]:
    """Each artifact with the place where it waits for its name, and what only its size could show."""
    version = stamp.describe if stamp else None
    plans = [(order, _with_own_sbom(order, plan, version)) for order in orders for plan in order.plans]
    written = []
    total = sum(entry.blob.size for _, plan in plans for entry in plan.tree.entries)
    with progress.task("writing", total) as advance:
        for order, plan in plans:
            path = folder.staging_path()
            written.append(_Written(order, plan, path, writer.write(plan.tree, path, advance)))

    # Signing waits for the last file, since later ones copy deflated data out of earlier ones.
    artifacts: dict[Artifact, Path] = {}
    findings: list[Finding] = []
    for each in written:
        order, plan = each.order, each.plan
        sha256 = file_sha256(each.path) if _sign(each, scratch) else each.sha256
        artifacts[artifact := _artifact(order, plan, each.path.stat().st_size, sha256)] = each.path
        findings += (too_large := check_size(plan.name, artifact.size, plan, order.output.expect))
        refuse_on(too_large, order.output.expect)
        if order.describes(plan):
            path = folder.staging_path()
            size = path.write_bytes(_sbom(plan, version, sha256))
            artifacts[_sbom_artifact(artifact, size, file_sha256(path))] = path
    return artifacts, findings


def planned_artifacts(orders: Sequence[PlannedOutput]) -> Iterator[Artifact]:
    """What `write_outputs` will give, without sizes and digests."""
    for order in orders:
        for plan in order.plans:
            yield (artifact := _artifact(order, plan, 0, ""))
            if order.describes(plan):
                yield _sbom_artifact(artifact, 0, "")


def _artifact(order: PlannedOutput, plan: Plan, size: int, sha256: str) -> Artifact:
    return Artifact(
        name=plan.name,
        kind=plan.kind,
        platforms=tuple(map(str, plan.platforms)),
        size=size,
        sha256=sha256,
        published=plan.published,
        coordinates=plan.coordinates,
        made_by=order.made_by,
        belongs_to=plan.belongs_to,
    )


def _sbom_artifact(subject: Artifact, size: int, sha256: str) -> Artifact:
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
    if not written.order.signers or not written.plan.published:
        return False
    from packager.sign.signers import sign_package

    return sign_package(written.path, written.plan.name, written.order.signers, scratch)


def _with_own_sbom(order: PlannedOutput, plan: Plan, version: str | None) -> Plan:
    if not (order.describes(plan) and plan.kind == "wheel"):
        return plan
    from packager.ecosystems.python.metadata.record import with_dist_info_file

    return with_dist_info_file(plan, "sboms/native-libraries.cdx.json", _sbom(plan, version, None))


def _sbom(plan: Plan, version: str | None, sha256: str | None) -> bytes:
    from packager.linking.outside import outside_dependencies
    from packager.sign.sbom import sbom

    return sbom(plan, version, outside_dependencies(plan.tree), sha256)
