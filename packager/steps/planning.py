"""From outputs as the user asked for them to plans that have passed the checks."""

import functools
import hashlib
import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self, cast

import msgspec

from packager.checks.platforms import stated_platform_findings
from packager.checks.runner import check_plans, failing, refuse_on
from packager.checks.unexamined import unread_inputs
from packager.containers.inputs import expand
from packager.containers.scan import Scanner
from packager.core.errors import PkgError, UsageError
from packager.core.file_names import is_litter, package_path
from packager.core.finding import Finding
from packager.model.blob import Blob
from packager.model.companions import packages_of
from packager.model.file_platforms import infer_os
from packager.model.layout import load_layout
from packager.model.manifest import Maker, Manifest, Source, checksum_list
from packager.model.output import OutputSpec, PlanInputs
from packager.model.plan import Plan
from packager.model.policy import Policy
from packager.model.tree import Entry, Tree, below, kind_of
from packager.steps.build_identity import LazyStamp
from packager.transforms.bundling import bundle
from packager.transforms.selection import select

if TYPE_CHECKING:
    from packager.ecosystems.java.plan import JarSpec
    from packager.ecosystems.python.plan import WheelSpec
    from packager.sign.program import Signer

log = logging.getLogger(__name__)

_PACKAGES = ("jar", "archive", "wheel", "nupkg")


@dataclass(frozen=True, slots=True, kw_only=True)
class PlannedOutput:
    """One output, ready to be written."""

    output: OutputSpec
    made_by: Maker
    scanned: tuple[Tree, ...]
    materials: PlanInputs
    plans: tuple[Plan, ...]
    findings: tuple[Finding, ...]
    signers: Sequence["Signer"]

    @property
    def sources(self) -> list[Source]:
        names = tuple(plan.name for plan in self.plans)
        return [Source(tree.name, _digest(tree), tree.kind == "folder", names) for tree in self.scanned]

    @property
    def files_read(self) -> set[str]:
        trees = [*self.scanned, *self.materials.sides.values()]
        entries = [*(entry for tree in trees for entry in tree.entries), *self.materials.extras]
        blobs = [*(entry.blob for entry in entries), *(tree.file for tree in self.scanned if tree.file)]
        return {blob.extent.file for blob in blobs if blob.extent}

    def describes(self, plan: Plan) -> bool:
        """Whether this plan's file gets a bill of materials."""
        return self.output.sbom and plan.kind in _PACKAGES

    def with_signed_binaries(self, scanner: Scanner) -> Self:
        """Planned again from signed copies, since RECORD and the like depend on their digests, and checked again."""
        if not self.signers:
            return self
        from packager.sign.signers import sign_binaries

        signed = sign_binaries(self.plans, self.signers, scanner)
        materials = self.materials.with_entries(lambda entry: _signed(entry, signed))
        plans = _plans(self.output, materials)
        refuse_on(check_plans(plans, self.output.expect, self.output.variant), self.output.expect)
        return replace(self, plans=plans)


def plan_outputs(
    outputs: Sequence[OutputSpec],
    scanner: Scanner,
    stamp: LazyStamp,
    file: str | None,
    maker_of: Callable[[OutputSpec], Maker],
) -> list[PlannedOutput]:
    """Raises with the findings of all outputs if the checks refuse any."""
    for output in outputs:
        output.expect.validate()
    signers = [_signers(output) for output in outputs]
    pairs = zip(outputs, signers, strict=True)
    orders = [_order(output, own, scanner, stamp, file, maker_of(output)) for output, own in pairs]
    failed = dict.fromkeys(finding for order in orders for finding in failing(order.findings, order.output.expect))
    try:
        refuse_on(list(failed), Policy(strict=True))  # Each has failed by its own output's measure.
    except PkgError as refusal:
        refusal.findings = tuple(dict.fromkeys(finding for order in orders for finding in order.findings))
        raise
    return orders


def with_own_tests(orders: Sequence[PlannedOutput], beside: Manifest) -> list[PlannedOutput]:
    """Where another JAR in the folder has a `testing.jar` already, this one's is named after its JAR."""
    jars = packages_of(beside.artifacts)

    def renamed(plan: Plan) -> Plan:
        if plan.kind != "testing" or jars.setdefault(plan.name, plan.belongs_to or "") in (plan.name, plan.belongs_to):
            return plan
        return replace(plan, tree=replace(plan.tree, name=f"testing-{plan.belongs_to}"))

    return [replace(order, plans=tuple(map(renamed, order.plans))) for order in orders]


def _order(
    output: OutputSpec,
    signers: Sequence["Signer"],
    scanner: Scanner,
    stamp: LazyStamp,
    file: str | None,
    made_by: Maker,
) -> PlannedOutput:
    layout = load_layout(output.layout) if output.layout else None
    output = _prepared(output, scanner)
    scan = functools.partial(scanner.scan, zip_encoding=output.zip_encoding)
    scanned = list(map(infer_os, scan(output.inputs, output.opens, output.exclude)))
    donors = scan(output.bundle_from) if output.bundle_from else []
    trees, findings = select(scanned, output)
    findings += [finding for tree in trees for finding in stated_platform_findings(tree)]
    # A warning is enough, since an import that stays missing is an error of its own.
    findings += [replace(finding, severity="warning") for _, finding in unread_inputs(donors, in_folders=False)]
    findings = output.expect.without_allowed(findings)
    if not trees:
        hint = "look at the inputs, and at any --exclude"
        raise PkgError("there is nothing to package", details=output.inputs, findings=findings, hint=hint)
    materials = PlanInputs(
        trees=tuple(bundle(tree, donors, output.expect) for tree in trees),
        stamp=stamp,
        given_stamp=stamp.given,
        layout=layout,
        extras=tuple(_extras(output.files, scanner)),
        sides={path: scan([path])[0] for path in output.side_inputs()},
        file=file,
    )
    plans = _plans(output, materials)
    findings += check_plans(plans, output.expect, output.variant, trees)
    return PlannedOutput(
        output=output,
        made_by=made_by,
        scanned=(*scanned, *donors),
        materials=materials,
        plans=plans,
        findings=tuple(findings),
        signers=signers,
    )


def _signers(output: OutputSpec) -> Sequence["Signer"]:
    if not output.sign_with:
        return ()
    from packager.sign.signers import load_signers

    return load_signers(output.sign_with)


def _prepared(output: OutputSpec, scanner: Scanner) -> OutputSpec:
    """Do for a planner what needs the disk or another program. Going by `kind` spares importing every planner."""
    if output.kind == "jar" and (base := cast("JarSpec", output).base) and Path(base).is_file():
        return msgspec.structs.replace(output, inputs=(*output.inputs, base))
    if output.kind == "wheel":
        from packager.ecosystems.python.prepare import prepare

        return prepare(cast("WheelSpec", output), scanner.scratch)
    return output


def _plans(output: OutputSpec, materials: PlanInputs) -> tuple[Plan, ...]:
    plans = output.plan(materials)
    if materials.file is None:
        return tuple(plans)
    packages = [plan for plan in plans if plan.kind in _PACKAGES]
    if len(packages) > 1:
        details = [plan.tree.origin or plan.name for plan in packages]
        hint = "give --out a folder"
        raise UsageError(
            f"`{materials.file}` names one file, but there are {len(packages)}", details=details, hint=hint
        )
    if kind_of(materials.file) != packages[0].tree.kind:
        hint = f"give --out a folder, or a name that ends in .{packages[0].name.rpartition('.')[2]}"
        raise UsageError(f"`{materials.file}` is not a name for this command's output", hint=hint)
    if others := [plan.name for plan in plans if plan.kind not in _PACKAGES]:
        log.info(
            "only %s is written; with a folder for --out there would also be %s", materials.file, ", ".join(others)
        )
    return (replace(packages[0], tree=replace(packages[0].tree, name=materials.file)),)


def _extras(files: Mapping[str, Sequence[str]], scanner: Scanner) -> Iterator[Entry]:
    for pattern, typed in ((pattern, typed) for pattern, places in files.items() for typed in places or [""]):
        place, paths = package_path(typed, "the path"), expand(pattern)
        is_folder = not place or len(paths) > 1 or typed.strip().endswith(("/", "\\"))
        for path in paths:
            target = f"{place}/{path.name}".lstrip("/") if is_folder else place
            if path.is_dir():
                yield from below(target, (entry for entry in scanner.scan_folder(path) if not is_litter(entry.path)))
            else:
                yield Entry(target, scanner.scan_file(path), os.name == "posix" and os.access(path, os.X_OK))


def _signed(entry: Entry, signed: Mapping[str, Blob]) -> Entry:
    """The entry with its signed content, and still for the platform that was settled for it."""
    if not (blob := signed.get(entry.blob.sha256)):
        return entry
    pairs = zip(blob.binaries, entry.blob.binaries, strict=True)
    binaries = tuple(replace(new, platform=old.platform) for new, old in pairs)
    return replace(entry, blob=replace(blob, binaries=binaries, origin=entry.blob.origin))


def _digest(tree: Tree) -> str:
    if tree.kind != "folder":
        return (tree.file or tree.entries[0].blob).sha256
    return hashlib.sha256(checksum_list((entry.path, entry.blob.sha256) for entry in tree.entries)).hexdigest()
