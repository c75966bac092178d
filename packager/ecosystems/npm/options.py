"""The options of `pkg npm`."""

from dataclasses import dataclass

from packager.core.options import option
from packager.model.output_spec import OutputSpec


@dataclass(frozen=True, kw_only=True)
class NpmSpec(OutputSpec):
    """An npm package for each platform, under a root package."""

    kind = "npm"

    description: str | None = option("What the registry shows about the package.", metavar="TEXT")
