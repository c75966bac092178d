"""Run every rule, and decide whether the findings refuse the work."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from packager.checks import (
    builds,
    dependencies,
    floors,
    gpu,
    hygiene,
    libraries,
    platforms,
    presence,
    structure,
    unexamined,
    variants,
    windows_paths,
)
from packager.core.errors import PkgError
from packager.core.file_names import file_name
from packager.core.finding import Finding
from packager.core.stamp import without_stamp
from packager.core.text import count
from packager.ecosystems.dotnet import rules as nuget_metadata
from packager.ecosystems.java.rules import metadata as jar_metadata
from packager.ecosystems.java.rules import signature as jar_signature
from packager.ecosystems.python import rules as wheel_metadata
from packager.linking.package_view import PackageView
from packager.model.plan import Plan
from packager.model.policy import Policy
from packager.model.tree import Tree

Rule = Callable[[PackageView], Iterable[Finding]]

_ON_EVERY_PACKAGE: tuple[Rule, ...] = (
    structure.clashing_names,
    windows_paths.invalid_names,
    windows_paths.long_paths,
    jar_signature.broken_signature,
    jar_metadata.bad_manifest,
    jar_metadata.misnamed_files,
    wheel_metadata.bad_wheel,
    nuget_metadata.bad_nuspec,
    libraries.false_libraries,
)
# Test libraries run beside the package that they test, and symbols do not run at all.
_ON_WHAT_USERS_LOAD: tuple[Rule, ...] = (
    platforms.wrong_platforms,
    platforms.unknown_platforms,
    platforms.unchecked_platforms,
    presence.empty_platform_folders,
    presence.named_without_library,
    libraries.missing_libraries,
    libraries.missing_companions,
    dependencies.unmet_dependencies,
    dependencies.runtimes_to_bring,
    dependencies.unreachable_dependencies,
    dependencies.mismatched_providers,
    dependencies.debug_runtimes,
    floors.linux_floors,
    floors.macos_floors,
    gpu.missing_architectures,
    gpu.wrong_cuda_versions,
    variants.false_variant,
    hygiene.executable_stacks,
    hygiene.absolute_search_paths,
    hygiene.debug_symbols,
    hygiene.stray_files,
    hygiene.duplicate_content,
    hygiene.weak_hardening,
)
_SEVERITIES = ("error", "warning", "note")
_MOST_PATHS_TO_PASTE = 3


def check_plans(
    plans: Sequence[Plan], policy: Policy, variant: str | None = None, inputs: Sequence[Tree] = ()
) -> list[Finding]:
    """The findings on one command's plans, the planner's own among them, less those that are allowed.

    The `inputs` are read for what the plans leave behind: unread archives, and records of their build, which
    wheels and NuGet packages do not carry.
    """
    views = [
        PackageView(plan.tree, policy, plan.layout, variant, is_loaded=plan.published and plan.kind != "symbols")
        for plan in plans
    ]
    findings = [*_shared_findings(views, policy), *builds.mixed_builds(views)]
    packed = {entry.blob.sha256 for plan in plans for entry in plan.tree.entries if entry.blob.unread}
    for tree in inputs:
        findings += [*tree.warnings, *_on(tree.name, unexamined.left_out(tree, packed))]
    # Selecting the inputs has reported these.
    reported_links = {entry.blob.origin for tree in inputs for entry, _ in structure.links_out_of(tree)}
    for plan, view in zip(plans, views, strict=True):
        own = [
            *_own_findings(view),
            *structure.broken_links(view, reported_links),
            *unexamined.unread_files(view),
        ]
        findings += _on(plan.name, [*plan.findings, *structure.conflicts(plan.tree), *own])
    for tree in inputs if variant or policy.cuda or policy.cudnn else ():
        findings += _on(tree.name, _on_records_left_behind(tree, views, policy, variant))
    return _settled(findings, policy)


def run_checks(views: Sequence[PackageView], policy: Policy) -> list[Finding]:
    """The findings on packages as they were scanned, which need not be of one build."""
    findings = list(_shared_findings(views, policy))
    for view, unread in zip(views, unexamined.in_finished(views), strict=True):
        tree = view.tree
        size = tree.archive_size or sum(entry.blob.size for entry in tree.entries)
        only_when_finished = [*tree.flaws, *tree.warnings, *structure.too_large(tree.name, size, tree, policy)]
        stated = platforms.stated_platform_findings(tree) if view.is_loaded else []
        own = [*_own_findings(view), *structure.broken_links(view), *builds.mixed_builds([view])]
        findings += _on(view.name, [*unread, *only_when_finished, *stated, *own])
    return _settled(findings, policy)


def check_size(name: str, size: int, plan: Plan, policy: Policy) -> list[Finding]:
    """`too-large`, which can be known only once a plan is written under its temporary name."""
    return _settled(_on(name, structure.too_large(name, size, plan.tree, policy)), policy)


def failing(findings: Iterable[Finding], policy: Policy) -> list[Finding]:
    """The errors, and with `--strict` the warnings too."""
    return [each for each in findings if each.severity == "error" or (policy.strict and each.severity == "warning")]


def refuse_on(findings: Sequence[Finding], policy: Policy) -> None:
    """Raise if any finding fails. The hint is the `--external` and `--allow` options to paste."""
    if failed := failing(findings, policy):
        strictly = " (--strict)" if any(each.severity == "warning" for each in failed) else ""
        # Allowing a conflict ships whichever copy comes first, which is seldom what the user intends.
        options = shlex.join(_accepting_options([each for each in failed if each.rule != "conflict"]))
        hint = f"if that is intended, add {options}" if options else "leave out the input that is not of this build"
        raise PkgError(f"the checks found {tally(failed)}{strictly}", hint=hint, findings=findings)


def tally(findings: Iterable[Finding]) -> str:
    """`2 errors, 1 warning`."""
    totals: Counter[str] = Counter(finding.severity for finding in findings)
    return ", ".join(count(totals[severity], severity) for severity in _SEVERITIES if totals[severity])


def _own_findings(view: PackageView) -> Iterator[Finding]:
    for rule in (*_ON_EVERY_PACKAGE, *(_ON_WHAT_USERS_LOAD if view.is_loaded else ())):
        yield from rule(view)


def _shared_findings(views: Sequence[PackageView], policy: Policy) -> Iterator[Finding]:
    """What several packages can meet together, as a wheel for each platform does."""
    loaded = [view for view in views if view.is_loaded]
    yield from presence.missing_platforms(loaded, policy)
    yield from gpu.no_gpu_code(loaded, policy)


def _on_records_left_behind(
    tree: Tree, planned: Sequence[PackageView], policy: Policy, variant: str | None
) -> Iterator[Finding]:
    packed = {entry.blob.sha256 for view in planned for entry in view.descriptions}
    left = tuple(entry for entry in PackageView(tree).descriptions if entry.blob.sha256 not in packed)
    records = PackageView(replace(tree, entries=left), policy, variant=variant)
    yield from gpu.wrong_cuda_versions(records)
    yield from variants.against_records(records)


def _on(package: str, findings: Iterable[Finding]) -> list[Finding]:
    return [replace(finding, package=package) for finding in findings]


def _settled(findings: Iterable[Finding], policy: Policy) -> list[Finding]:
    """Each once, though every slice of a universal binary gives it; the gravest first.

    An allowed conflict stays as a note, since its message says which copy ships.
    """
    found = list(dict.fromkeys(findings))
    left = policy.without_allowed(found)
    kept = set(left)
    allowed_conflicts = (each for each in found if each.rule == "conflict" and each not in kept)
    left += [replace(each, severity="note") for each in allowed_conflicts if each.severity != "note"]
    return sorted(left, key=lambda each: (_SEVERITIES.index(each.severity), each.package, each.rule, each.path))


def _accepting_options(findings: Sequence[Finding]) -> Iterator[str]:
    """The narrowest options that accept these findings and are still short enough to paste."""
    libraries_brought: set[str] = set()
    by_rule: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        library = file_name(finding.external or "")
        if finding.external and Policy(external=(library,)).is_external(finding.external):
            libraries_brought.add(library)
        else:
            by_rule[finding.rule].append(finding)
    for library in sorted(libraries_brought):
        yield from ("--external", library)
    for rule, own in sorted(by_rule.items()):
        narrow = tuple(sorted({f"{rule}:{without_stamp(finding.path)}" for finding in own}))
        is_usable = len(narrow) <= _MOST_PATHS_TO_PASTE and all(map(str.isprintable, narrow))
        for allowance in narrow if is_usable and not Policy(allow=narrow).without_allowed(own) else [rule]:
            yield from ("--allow", allowance)
