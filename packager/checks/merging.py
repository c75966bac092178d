"""Merge the findings that have one cause, so that a hundred files with the same fault give one finding."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import replace

from packager.core.finding import Finding
from packager.core.text import count, listed


def merge_by_cause(findings: Iterable[Finding]) -> list[Finding]:
    """Keep the first finding of each cause in a package, and have it name the files of the others."""
    groups: dict[Hashable, list[Finding]] = defaultdict(list)
    for each in findings:
        cause = each.cause or (each if each.severity == "error" else each.message)
        groups[each.package, each.rule, each.severity, each.external, each.mended_by, cause].append(each)
    return [_merge(group) for group in groups.values()]


def _merge(group: list[Finding]) -> Finding:
    first = group[0]
    others = tuple(dict.fromkeys(each.path for each in group if each.path != first.path))
    if not others:
        return first
    message = f"{first.message}. The same goes for {count(len(others), 'other file')}: {listed(others)}"
    return replace(first, message=message, other_paths=others)
