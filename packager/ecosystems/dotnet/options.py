"""The options of `pkg nuget`."""

from dataclasses import dataclass

from packager.core.options import option
from packager.ecosystems.dotnet import option_values
from packager.model.output_spec import OutputSpec


@dataclass(frozen=True, kw_only=True)
class NugetSpec(OutputSpec):
    """A NuGet package of native libraries and assemblies, or one per platform under a meta-package."""

    kind = "nuget"

    base: str | None = option(
        "Your own nuspec or a finished package, whose metadata and files are kept.",
        metavar="FILE",
        default_text="without --name, the one among the inputs",
        is_path=True,
    )
    name: str | None = option("The package's id.", metavar="ID", default_text="the base's")
    variant: str | None = option("A last part of the id, which tells this build from others.", metavar="V")
    per_platform: bool = option("Make a package for each platform, and a meta-package that depends on them.", False)
    headers: bool | None = option(
        "Add headers and import libraries for Visual C++.", default_text="as the layout or the base has it, else no"
    )
    managed: bool = option("Put the inputs' managed assemblies into lib/, even if they have native libraries.", False)
    dependencies: tuple[tuple[str, str], ...] = option(
        "A package that this one depends on. In the range, {version} is this package's version.",
        (),
        flags=("--dependency",),
        metavar="ID=RANGE",
        given_as=tuple[str, ...],
        parse=option_values.parse_dependencies,
    )
    description: str | None = option("What a gallery shows about the package.", metavar="TEXT")
    authors: str | None = option("The authors, with commas between them.", metavar="NAMES", default_text="the id")
    project_url: str | None = option("The project's home page.", metavar="URL")
    tags: tuple[str, ...] = option(
        "Words to find the package by.",
        (),
        metavar="WORD,...",
        given_as=tuple[str, ...],
        parse=option_values.parse_tags,
    )
    license: str | None = option(
        "The licence, as an SPDX expression.",
        metavar="MIT",
        default_text="a LICENSE file",
        parse=option_values.parse_licence,
    )
    license_url: str | None = option("The page that older clients show for the licence.", metavar="URL")
    repository_url: str | None = option(
        "The git repository. The build's commit is recorded with it.",
        metavar="URL",
        parse=option_values.parse_repository,
    )
    properties: tuple[tuple[str, str], ...] = option(
        "The value of $NAME$ in your nuspec.",
        (),
        flags=("--property",),
        metavar="NAME=VALUE",
        given_as=tuple[str, ...],
        parse=option_values.parse_properties,
    )

    def naming_options(self) -> tuple[object, ...]:
        return (self.name, self.base) if self.base else (self.name,)
