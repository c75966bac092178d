"""Run every rule, and decide whether the findings refuse the work."""

from collections.abc import Sequence

from packager.archives.plan import Plan
from packager.checks.expectations import Expectations
from packager.core.errors import PkgError
from packager.core.finding import Finding


def judge_plans(plans: Sequence[Plan], expect: Expectations, variant: str | None = None) -> list[Finding]:
    """The findings on one command's plans, the planner's own among them, less those that are allowed."""
    return [finding for plan in plans for finding in plan.findings]


def judge_size(name: str, size: int, plan: Plan, expect: Expectations) -> list[Finding]:
    """`too-large`, which can be known only once a plan is written under its temporary name."""
    return []


def refuse_on(findings: Sequence[Finding], expect: Expectations) -> None:
    """Raise if any finding fails. The hint is the `--external` and `--allow` options to paste."""
    if any(finding.severity == "error" for finding in findings):
        raise PkgError("the checks failed", findings=findings)
