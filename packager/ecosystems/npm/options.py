"""The options of `pkg npm`."""

from dataclasses import dataclass

from packager.core.options import option
from packager.ecosystems.shared.repository_url import require_no_credentials
from packager.model.output_spec import OutputSpec


@dataclass(frozen=True, kw_only=True)
class NpmSpec(OutputSpec):
    """An npm package for each platform, under a root package."""

    kind = "npm"

    name: str | None = option("The root package's name.", default_text="the one in your package.json")
    variant: str | None = option("A suffix of that name, which tells this build from others.", metavar="V")
    description: str | None = option("What the registry shows about the package.", metavar="TEXT")
    license: str | None = option("The licence, as an SPDX expression.", metavar="MIT")
    repository_url: str | None = option(
        "The git repository, which trusted publishing requires.", metavar="URL", parse=require_no_credentials
    )
    keep_install_scripts: bool = option("Keep the install scripts and binding.gyp of your package.", False)
