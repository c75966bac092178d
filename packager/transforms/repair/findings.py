"""Ask the rules which files need a repair, so that a file without a finding is never changed."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from packager.core.finding import Finding
from packager.core.rule_ids import RuleId
from packager.linking.package_view import PackageView


class Reason(NamedTuple):
    """One edit, and the finding that asks for it."""

    rule: RuleId
    path: str
    """The file that has the finding, which may be another than the edited one. Empty for a library that is bundled."""
    message: str = ""
    """What is different after the edit."""


def paths_to_mend(view: PackageView, rule: Callable[[PackageView], Iterable[Finding]]) -> set[str]:
    """The files for which this rule has a finding that can be mended, unless the user accepts it with `--allow`."""
    mendable = (replace(each, package=view.name) for each in rule(view) if each.mended_by)
    return {each.path for each in view.policy.without_allowed(mendable)}
