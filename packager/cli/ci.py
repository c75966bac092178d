"""Report results to GitHub Actions and Azure Pipelines, with the escaping that each requires."""

import os
import re
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from packager.cli.console import sanitise
from packager.core.finding import Finding
from packager.core.markdown import table
from packager.core.secrets import redact
from packager.core.stamp import Stamp

_SUMMARY_ROWS = 200  # GitHub discards the whole summary if it exceeds 1 MiB.


def set_outputs(values: Mapping[str, str | None]) -> None:
    """Step outputs on GitHub, output variables on Azure."""
    for name, value in ((name, redact(value)) for name, value in values.items() if value is not None):
        if path := os.environ.get("GITHUB_OUTPUT"):
            delimiter = f"pkg-{os.urandom(16).hex()}"
            _append(
                path,
                f"{name}<<{delimiter}\n{value}\n{delimiter}\n" if re.search("[\r\n]", value) else f"{name}={value}\n",
            )
        if _on_azure():
            _azure_command(f"task.setvariable variable={name};isoutput=true", value)


def stamp_outputs(stamp: Stamp) -> dict[str, str | None]:
    return {"tag": stamp.tag, "version": stamp.describe, "stamp": stamp.token}


def annotate(findings: Iterable[Finding]) -> None:
    for finding in (finding for finding in findings if finding.severity != "note"):
        annotate_text(finding.severity, f"{finding.location}: {finding.message}", finding.rule)


def annotate_text(severity: str, message: str, title: str = "pkg") -> None:
    """Add an annotation to the CI run. Only `message` is escaped, so `severity` and `title` must be trusted text."""
    if os.environ.get("GITHUB_ACTIONS") == "true":
        sys.stderr.write(f"::{severity} title={title}::{_escape(message, '%25')}\n")
    if _on_azure():
        _azure_command(f"task.logissue type={severity};code={title}", message)


def summarise(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Add a table to the run's summary page."""
    shown = [*rows[:_SUMMARY_ROWS], *([[f"and {len(rows) - _SUMMARY_ROWS} more"]] if rows[_SUMMARY_ROWS:] else [])]
    markdown = f"### {title}\n\n{table(header, [[redact(cell) for cell in row] for row in shown])}\n\n"
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        _append(path, markdown)
    if _on_azure():
        # The agent reads the file after the step, so it has to outlive this process.
        folder = tempfile.mkdtemp(prefix="pkg-", dir=os.environ.get("AGENT_TEMPDIRECTORY"))
        path = str(Path(folder).resolve() / "pkg.md")
        _append(path, markdown)
        _azure_command("task.uploadsummary", path)


def _on_azure() -> bool:
    return os.environ.get("TF_BUILD", "").lower() == "true"


def _azure_command(command: str, message: str) -> None:
    # stdout belongs to results; the agent reads commands from both streams.
    sys.stderr.write(f"##vso[{command}]{_escape(message, '%AZP25')}\n")


def _escape(message: str, percent: str) -> str:
    return sanitise(message).replace("%", percent).replace("\n", "%0A")


def _append(path: str, text: str) -> None:
    with Path(path).open("a", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        file.write(text)
