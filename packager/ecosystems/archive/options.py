"""The options of `pkg archive`."""

from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal

from packager.core.options import option
from packager.core.templates import fill
from packager.ecosystems.shared.naming import NAME_VARIABLES
from packager.model.output_spec import OutputSpec

DEFAULT_FILE = "{name}[-{variant}]-{describe}-{time}[-{platform}]"


def _parse_template(template: str) -> str:
    """Refuse an unknown variable before any input is read."""
    fill(template, dict.fromkeys(NAME_VARIABLES, "x"))
    return template


SUFFIXES: dict[str, str] = {".zip": "zip", ".tar.gz": "tar.gz", ".tgz": "tar.gz", ".tar.zst": "tar.zst"}
"""The format that each suffix stands for, of those that `pkg` writes."""


@dataclass(frozen=True, kw_only=True)
class ArchiveSpec(OutputSpec):
    """A zip or a tarball for each input, or one for all."""

    kind = "archive"

    name: str | None = option("The start of the file's name.", default_text="the input's")
    format: Literal["zip", "tar.gz", "tar.zst"] | None = option(
        "The kind of archive.", default_text="what the file's name ends in, else zip"
    )
    file: str | None = option("The file's name.", metavar="TEMPLATE", default_text=DEFAULT_FILE, parse=_parse_template)
    root: str | None = option(
        "The top folder; '' for none.", metavar="TEMPLATE", default_text="the input's name", parse=_parse_template
    )
    merge: bool = option("Make one archive for all inputs, with a folder per platform.", False)

    def naming_options(self) -> tuple[object, ...]:
        return self.name, self.format or "zip", self.file, self.merge, self.layout and PurePath(self.layout).name
