"""The build that is being promoted, in one form whatever it was read from."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from packager.core.stamp import Stamp
from packager.ecosystems.shared.promotion import NightlyFile
from packager.model.manifest import Source, Statement


@dataclass(frozen=True, slots=True, kw_only=True)
class Nightly:
    label: str
    """What messages call it."""
    tag: str | None
    """None for an output folder."""
    stamp: Stamp | None
    commit: str | None
    """Where its tag went, or would go."""
    time: datetime
    """When it was built, as nearly as that is known."""
    files: Sequence[NightlyFile]
    """Without signatures, checksums, provenance and notes, which all describe the old files."""
    inputs: Sequence[Source]
    provenance: tuple[Statement, ...]
    is_signed: bool
    tools: dict[str, str]
