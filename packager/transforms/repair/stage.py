"""Repair laid-out packages: plan every edit, make each distinct one once, and put the results in the plans."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from packager.checks.debug_symbols import separate_symbols, symbol_files
from packager.checks.refusal import accepting_options
from packager.containers.scan import Scanner
from packager.core import progress
from packager.core.errors import PkgError
from packager.core.finding import Finding
from packager.core.text import listed
from packager.editing.edits import CannotEditError
from packager.linking.package_view import PackageView
from packager.model.entry import Entry, distinct
from packager.model.output_spec import OutputSpec
from packager.model.plan import Plan
from packager.transforms.repair.binaries import Repaired, apply_repair
from packager.transforms.repair.config_files import mend_config_files
from packager.transforms.repair.findings import paths_to_mend
from packager.transforms.repair.planning import FileRepair, plan_repairs

_SIGNED = CannotEditError(
    "it has a signer's code signature, which any edit would void",
    "package it unsigned or add --sign-with, which signs after the repair",
)


def repair_plans(
    plans: Sequence[Plan], spec: OutputSpec, scanner: Scanner, will_be_signed: Callable[[Entry], bool]
) -> list[Plan]:
    """Raises if any file needs an edit that cannot be made, and names them all."""
    planned = [list(plan_repairs(_view(plan, spec), spec)) if plan.is_loaded else [] for plan in plans]
    repairs = [repair for own in planned for repair in own]
    _refuse([(each, _SIGNED) for each in repairs if each.voids_signature and not will_be_signed(each.entry)])
    results = _apply_all(repairs, scanner)
    plans = [_with_repaired(plan, own, results) for plan, own in zip(plans, planned, strict=True)]
    if spec.strip:
        plans = [_without_symbol_files(plan, _view(plan, spec)) if plan.is_loaded else plan for plan in plans]
    if spec.repair:
        plans = [_with_mended_configs(plan, _view(plan, spec)) if plan.is_loaded else plan for plan in plans]
    return plans


def _view(plan: Plan, spec: OutputSpec) -> PackageView:
    return PackageView(plan.tree, spec.expect, plan.layout, spec.variant)


def _apply_all(repairs: Sequence[FileRepair], scanner: Scanner) -> dict[str, Repaired]:
    """The result for each `FileRepair.key`."""
    work = {repair.key: repair for repair in repairs}
    failures: dict[str, CannotEditError] = {}
    results: dict[str, Repaired] = {}
    with progress.task("repairing", sum(each.entry.blob.size for each in work.values())) as advance:

        def apply(repair: FileRepair) -> None:
            try:
                results[repair.key] = apply_repair(repair, scanner)
            except CannotEditError as error:
                failures[repair.key] = error
            advance(repair.entry.blob.size)

        with ThreadPoolExecutor(scanner.jobs) as pool:
            list(pool.map(apply, work.values()))
    _refuse([(each, failures[each.key]) for each in repairs if each.key in failures])
    return results


def _refuse(refused: Sequence[tuple[FileRepair, CannotEditError]]) -> None:
    if not refused:
        return
    details = {
        f"{repair.entry.path}: {error}. The edit was for {listed(each.rule for each in repair.reasons)}": None
        for repair, error in refused
    }
    cures = "; ".join(dict.fromkeys(error.cure for _, error in refused))
    reasons = [reason for repair, _ in refused for reason in repair.reasons]
    if all(reason.path for reason in reasons):
        options = accepting_options([Finding.note(each.rule, each.path, each.message) for each in reasons])
        cures += f"; if no repair is intended, add {options}"
    raise PkgError(f"cannot repair {listed(repair.entry.path for repair, _ in refused)}", details=details, hint=cures)


def _with_repaired(plan: Plan, repairs: Iterable[FileRepair], results: Mapping[str, Repaired]) -> Plan:
    new: dict[tuple[str, str], Entry] = {}
    symbols = list(plan.symbols)
    for repair in repairs:
        old, (binary, debug_file) = repair.entry, results[repair.key]
        blob = old.blob.replaced_by(binary, dict.fromkeys((each.rule, each.message) for each in repair.reasons))
        new[old.path, old.blob.sha256] = replace(old, path=repair.path, blob=blob)
        if debug_file and repair.debug_file:
            symbols.append(Entry(repair.debug_file, replace(debug_file, origin=old.blob.origin)))
    entries = (new.get((entry.path, entry.blob.sha256), entry) for entry in plan.tree.entries)
    return replace(plan.with_entries(distinct(entries)), symbols=distinct(symbols))


def _without_symbol_files(plan: Plan, view: PackageView) -> Plan:
    """Move the `.pdb`, `.dSYM` and `.debug` files to the plan's symbols."""
    files = symbol_files(view)
    moved = {entry.path: entry for path in sorted(paths_to_mend(view, separate_symbols)) for entry in files[path]}
    symbols = [entry.at(view.format.unpacked_path(path)) for path, entry in moved.items()]
    kept = plan.with_entries(entry for entry in plan.tree.entries if entry.path not in moved)
    return replace(kept, symbols=distinct([*plan.symbols, *symbols]))


def _with_mended_configs(plan: Plan, view: PackageView) -> Plan:
    mended = mend_config_files(view)

    def mend(entry: Entry) -> Entry:
        is_mended = entry.path in mended and entry.blob.sha256 == view.files[entry.path].blob.sha256
        return replace(entry, blob=mended[entry.path]) if is_mended else entry

    return plan.with_entries(map(mend, plan.tree.entries))
