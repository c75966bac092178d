"""The options of `pkg nuget`."""

from dataclasses import dataclass

from packager.core.options import option
from packager.model.output_spec import OutputSpec


@dataclass(frozen=True, kw_only=True)
class NugetSpec(OutputSpec):
    """A NuGet package of native libraries, or one per platform under a meta-package."""

    kind = "nuget"

    name: str | None = option(
        "The package's id.", metavar="ID", default_text="only with --replace, the finished package's"
    )
    variant: str | None = option("A last part of the id, which tells this build from others.", metavar="V")
    per_platform: bool = option("Make a package for each platform, and a meta-package that depends on them.", False)
    headers: bool | None = option(
        "Add headers and import libraries for Visual C++.", default_text="as the layout says, else no"
    )
    description: str | None = option("What a gallery shows about the package.", metavar="TEXT")
    authors: str | None = option("The authors, with commas between them.", metavar="NAMES", default_text="the id")
    project_url: str | None = option("The project's home page.", metavar="URL")
