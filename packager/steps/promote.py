"""`pkg promote`: give the packages of a tested build their final version, and leave its binaries as they are."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from packager.checks.merging import merge_by_cause
from packager.containers.output_folder import open_output_folder
from packager.containers.scan import Scanner
from packager.core.finding import Finding
from packager.core.stamp import Stamp
from packager.ecosystems.shared.promotion import Promotion
from packager.ecosystems.table import known_formats
from packager.model.manifest import Artifact, Manifest, PromotedBuild, PromotedFrom
from packager.signatures.signers import load_signers
from packager.steps.package import Packaged, codec_versions, packaged_file
from packager.steps.promoting.final_stamp import built_commit, final_stamp
from packager.steps.promoting.nightly import Nightly
from packager.steps.promoting.options import PromoteRequest
from packager.steps.promoting.output import manifest_to_commit, require_usable_folder
from packager.steps.promoting.planning import PlannedPromotion, plan_promotion
from packager.steps.promoting.reading import read_nightly
from packager.steps.promoting.signing import require_signers
from packager.steps.promoting.traces import find_traces
from packager.steps.promoting.writing import write_promoted
from packager.steps.releasing.naming import version_tag

__all__ = ["PromoteRequest", "Promoted", "promote"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Promoted(Packaged):
    tag: str
    """The tag that `pkg release` will make."""
    commit: str
    """The commit that was built, where that tag goes."""
    promoted_from: PromotedBuild
    binaries: int
    """How many binaries were compared with the nightly's. One that is in several packages counts for each."""
    needs_signing: bool
    """The nightly, or an earlier run's output, had detached signatures that the output folder lacks."""


def promote(request: PromoteRequest) -> Promoted:
    """A failure leaves the output folder as it was."""
    require_usable_folder(request)
    signers = load_signers(request.sign_with, stages=["package"])
    with Scanner(known_formats(), all_signatures=False) as scanner:
        nightly = read_nightly(request, scanner)
        commit = built_commit(nightly, request.commit)
        stamp = final_stamp(nightly, request, commit)
        promotion = Promotion(nightly.stamp, stamp)
        planned = plan_promotion(nightly.files, promotion, request.exclude)
        require_signers(planned.files, signers, drop_signature=request.drop_signature)
        findings = merge_by_cause(_findings(planned, promotion))
        with open_output_folder(request.out) as folder:
            written = write_promoted(planned, stamp, signers, folder, scanner)
            manifest = manifest_to_commit(_record(nightly, stamp, commit, written), folder.manifest, request)
            was_signed = nightly.is_signed or bool(folder.manifest.signatures)
            folder.commit(manifest, {artifact.name: path for artifact, path in written.items()})
    return Promoted(
        tuple(packaged_file(artifact, request.out) for artifact in written),
        tuple(findings),
        stamp,
        tag=version_tag(stamp, Path()),
        commit=commit,
        promoted_from=_describe(nightly),
        binaries=sum(len(source.binaries) for source in _sources(written).values()),
        needs_signing=was_signed and not manifest.signatures,
    )


def _findings(planned: PlannedPromotion, promotion: Promotion) -> Iterator[Finding]:
    for file in planned.files:
        yield from (replace(finding, package=file.plan.name) for finding in file.plan.findings)
        if file.plan.published:
            yield from find_traces(file, promotion)


def _record(nightly: Nightly, stamp: Stamp, commit: str, written: Collection[Artifact]) -> Manifest:
    names = {source.name: name for name, source in _sources(written).items()}
    inputs = [
        msgspec.structs.replace(each, artifacts=tuple(names[name] for name in each.artifacts if name in names))
        for each in nightly.inputs
    ]
    tools = nightly.tools | codec_versions(names.values())
    manifest = Manifest(stamp=stamp, commit=commit, tools=tools, promoted_from=_describe(nightly))
    return manifest.adding(written).made_from(inputs)


def _describe(nightly: Nightly) -> PromotedBuild:
    token = nightly.stamp.token if nightly.stamp else None
    return PromotedBuild(release=nightly.tag, stamp=token, provenance=nightly.provenance)


def _sources(artifacts: Collection[Artifact]) -> dict[str, PromotedFrom]:
    return {each.name: each.promoted_from for each in artifacts if isinstance(each.promoted_from, PromotedFrom)}
