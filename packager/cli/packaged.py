"""Show what a packaging command has made."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from packager.cli import ci, console
from packager.cli.findings import findings_json, say_findings
from packager.cli.version import stamp_outputs
from packager.core.text import count, human_size

if TYPE_CHECKING:
    from packager.steps.package import Packaged


def show(packaged: "Packaged", more: dict[str, object] | None = None, last_line: str | None = None) -> None:
    files = packaged.artifacts
    say_findings(packaged.findings)
    artifacts = [asdict(each) | {"path": str(each.path)} for each in files]
    document = {"artifacts": artifacts, "findings": findings_json(packaged.findings), **(more or {})}
    console.result(document, "\n".join([*(str(each.path) for each in files), *filter(None, [last_line])]))
    if any(each.size is None for each in files):
        console.say(f"dry run: {count(len(files), 'file')} would be written")
        return
    platforms = ", ".join(sorted({platform for each in files for platform in each.platforms}))
    size = human_size(sum(each.size or 0 for each in files))
    console.say(f"wrote {count(len(files), 'file')}, {size}" + (f", for {platforms}" if platforms else ""))
    rows = [[each.name, ", ".join(each.platforms), human_size(each.size or 0)] for each in files]
    ci.summarise("Packages", ["File", "Platforms", "Size"], rows)
    if packaged.stamp:
        ci.set_outputs(stamp_outputs(packaged.stamp))
