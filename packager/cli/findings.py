"""Findings, for people and as JSON."""

from collections.abc import Sequence

from packager.cli import ci, console
from packager.core.finding import Finding


def findings_json(findings: Sequence[Finding]) -> list[dict[str, str]]:
    return [
        {
            "rule": each.rule,
            "severity": each.severity,
            "path": each.path,
            "message": each.message,
            "package": each.package,
        }
        for each in findings
    ]


def say_findings(findings: Sequence[Finding]) -> None:
    """Show findings on stderr, and to the CI system."""
    for finding in findings:
        console.say(f"{finding.rule}: {finding.path}: {finding.message}", finding.severity)
    ci.annotate(findings)
