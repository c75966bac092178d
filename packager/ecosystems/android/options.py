"""The options of `pkg aar`."""

from dataclasses import dataclass

from packager.core.options import option
from packager.model.output_spec import OutputSpec


@dataclass(frozen=True, kw_only=True)
class AarSpec(OutputSpec):
    """An Android archive, merged from others or made from libraries."""

    kind = "aar"

    group: str | None = option("The Maven group. With it, a POM is written too.", metavar="ID")
