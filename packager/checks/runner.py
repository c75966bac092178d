"""Run every rule, on plans or on finished packages."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from packager.checks import (
    architecture_folders,
    architecture_names,
    build_paths,
    builds,
    code_signatures,
    cpu_level,
    debug_symbols,
    dependencies,
    duplicate_rpaths,
    floors,
    gpu,
    hygiene,
    invalid_libraries,
    libraries,
    page_size,
    platforms,
    presence,
    sonames,
    static_libraries,
    static_tls,
    structure,
    symbols,
    unexamined,
    unreachable,
    variants,
    windows_paths,
    xcframeworks,
)
from packager.checks.configs.rule import broken_configs
from packager.checks.merging import merge_by_cause
from packager.checks.refusal import SEVERITIES
from packager.core.finding import Finding
from packager.core.rule_ids import RuleId
from packager.linking.package_view import PackageView
from packager.model.entry import Entry
from packager.model.plan import Plan
from packager.model.policy import Policy
from packager.model.tree import Tree

Rule = Callable[[PackageView], Iterable[Finding]]
"""Checks one package. Each ecosystem also has rules of its own, which the caller passes in."""
JointRule = Callable[[Sequence[PackageView]], Iterable[Finding]]
"""Checks that packages fit each other."""

_ON_EVERY_PACKAGE: tuple[Rule, ...] = (
    structure.clashing_names,
    windows_paths.invalid_names,
    windows_paths.long_paths,
    invalid_libraries.invalid_libraries,
)
# These skip test libraries, which run beside the package that they test, and debug symbols, which never run.
_ON_WHAT_USERS_LOAD: tuple[Rule, ...] = (
    platforms.wrong_platforms,
    architecture_folders.wrong_architectures,
    architecture_names.wrong_architectures,
    static_libraries.wrong_platforms,
    platforms.unchecked_platforms,
    xcframeworks.broken_xcframeworks,
    presence.empty_platform_folders,
    presence.named_without_library,
    invalid_libraries.unloadable_libraries,
    libraries.missing_libraries,
    libraries.missing_companions,
    dependencies.unmet_dependencies,
    dependencies.required_runtimes,
    unreachable.unreachable_dependencies,
    sonames.unusable_sonames,
    dependencies.mismatched_providers,
    dependencies.debug_runtimes,
    symbols.undefined_symbols,
    broken_configs,
    floors.linux_floors,
    floors.macos_floors,
    cpu_level.excess_cpu_levels,
    page_size.unmappable_segments,
    code_signatures.bad_signatures,
    duplicate_rpaths.duplicate_rpaths,
    static_tls.excess_static_tls,
    gpu.missing_architectures,
    gpu.wrong_cuda_versions,
    variants.variant_mismatches,
    hygiene.executable_stacks,
    build_paths.absolute_search_paths,
    build_paths.absolute_install_names,
    debug_symbols.separate_symbols,
    debug_symbols.embedded_symbols,
    hygiene.stray_files,
    hygiene.duplicate_content,
    hygiene.weak_hardening,
)


def check_plans(
    plans: Sequence[Plan],
    policy: Policy,
    format_rules: Sequence[Rule],
    variant: str | None = None,
    inputs: Sequence[Tree] = (),
    will_be_signed: Callable[[Entry], bool] = lambda entry: False,
) -> list[Finding]:
    """Check one command's plans. The result includes the planner's own findings, and omits allowed ones.

    The `inputs` are checked for files that the plans leave out: unread archives, and the files that describe the build,
    which not every format includes. A file that `will_be_signed` gets no `bad-signature`, since the signed plans are
    checked again.
    """
    views = [PackageView(plan.tree, policy, plan.layout, variant, plan.is_loaded) for plan in plans]
    findings = [*_check_together(views, policy), *builds.mixed_builds(views)]
    packed = {entry.blob.sha256 for plan in plans for entry in plan.tree.entries if entry.blob.unread}
    for tree in inputs:
        findings += [*tree.warnings, *_in_package(tree.name, unexamined.unpackaged_archives(tree, packed))]
    # Selecting the inputs has reported these.
    reported_links = {entry.blob.origin for tree in inputs for entry, _ in structure.links_out_of(tree)}
    for plan, view in zip(plans, views, strict=True):
        own = [
            *_check_package(view, format_rules),
            *structure.broken_links(view, reported_links),
            *unexamined.unread_files(view),
        ]
        own = [each for each in own if each.rule != RuleId.BAD_SIGNATURE or not will_be_signed(view.files[each.path])]
        findings += _in_package(plan.name, [*plan.findings, *structure.conflicts(view), *own])
    for tree in inputs if variant or policy.cuda or policy.cudnn else ():
        findings += _in_package(tree.name, _check_unpackaged_build_info(tree, views, policy, variant))
    return _filter_and_sort(findings, policy)


def run_checks(
    views: Sequence[PackageView], policy: Policy, format_rules: Sequence[Rule], joint_rules: Sequence[JointRule] = ()
) -> list[Finding]:
    """Check finished packages as they were scanned. They need not come from one build."""
    findings = [*_check_together(views, policy), *(finding for rule in joint_rules for finding in rule(views))]
    for view, unread in zip(views, unexamined.unread_in_packages(views), strict=True):
        tree = view.tree
        size = tree.archive_size or sum(entry.blob.size for entry in tree.entries)
        only_when_finished = [*tree.flaws, *tree.warnings, *structure.too_large(tree.name, size, tree, policy)]
        stated = platforms.stated_platform_findings(tree) if view.is_loaded else []
        own = [*_check_package(view, format_rules), *structure.broken_links(view), *builds.mixed_builds([view])]
        findings += _in_package(view.name, [*unread, *only_when_finished, *stated, *own])
    return _filter_and_sort(findings, policy)


def check_size(name: str, size: int, plan: Plan, policy: Policy) -> list[Finding]:
    """`too-large`, which can be known only once a plan is written under its temporary name."""
    return _filter_and_sort(_in_package(name, structure.too_large(name, size, plan.tree, policy)), policy)


def _check_package(view: PackageView, format_rules: Sequence[Rule]) -> Iterator[Finding]:
    for rule in (*_ON_EVERY_PACKAGE, *format_rules, *(_ON_WHAT_USERS_LOAD if view.is_loaded else ())):
        yield from rule(view)


def _check_together(views: Sequence[PackageView], policy: Policy) -> Iterator[Finding]:
    """Check the requirements that several packages can meet together, such as one wheel for each platform."""
    loaded = [view for view in views if view.is_loaded]
    yield from presence.missing_platforms(loaded, policy)
    yield from gpu.no_gpu_code(loaded, policy)


def _check_unpackaged_build_info(
    tree: Tree, planned: Sequence[PackageView], policy: Policy, variant: str | None
) -> Iterator[Finding]:
    packed = {entry.blob.sha256 for view in planned for entry in view.metadata}
    left = tuple(entry for entry in PackageView(tree).metadata if entry.blob.sha256 not in packed)
    layout = next((view.named_layout for view in planned if view.named_layout), None)
    build_info = PackageView(replace(tree, entries=left), policy, layout, variant)
    yield from gpu.wrong_cuda_versions(build_info)
    yield from variants.build_mismatches(build_info)


def _in_package(package: str, findings: Iterable[Finding]) -> list[Finding]:
    return [replace(finding, package=package) for finding in findings]


def _filter_and_sort(findings: Iterable[Finding], policy: Policy) -> list[Finding]:
    """Remove duplicate and allowed findings, merge those with one cause, and sort them with errors first.

    Duplicates come from the slices of a universal binary. An allowed conflict stays as a note, since its message says
    which copy ships.
    """
    found = list(dict.fromkeys(findings))
    left = policy.without_allowed(found)
    kept = set(left)
    allowed_conflicts = (each for each in found if each.rule == RuleId.CONFLICT and each not in kept)
    left += [replace(each, severity="note") for each in allowed_conflicts if each.severity != "note"]
    left.sort(key=lambda each: (SEVERITIES.index(each.severity), each.package, each.rule, each.path))
    return merge_by_cause(left)
