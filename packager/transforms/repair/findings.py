"""Ask the rules which files need a repair, so that a file without a finding is never changed."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from packager.core.finding import Finding
from packager.linking.package_view import PackageView


def paths_to_mend(view: PackageView, rule: Callable[[PackageView], Iterable[Finding]]) -> set[str]:
    """The files for which this rule has a finding that can be mended, unless the user accepts it with `--allow`."""
    mendable = (replace(each, package=view.name) for each in rule(view) if each.mended_by)
    return {each.path for each in view.policy.without_allowed(mendable)}
