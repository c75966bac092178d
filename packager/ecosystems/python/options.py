"""The options of `pkg wheel`."""

from dataclasses import dataclass

from packager.core.options import option
from packager.model.output_spec import OutputSpec


@dataclass(frozen=True, kw_only=True)
class WheelSpec(OutputSpec):
    """Wheels from prebuilt libraries, finished wheels or source folders."""

    kind = "wheel"

    name: str | None = option("The distribution's name.", default_text="the project's, the wheel's or the library's")
    variant: str | None = option("A suffix of that name, which tells this build from others.", metavar="V")
    project: str | None = option(
        "Describe a wheel of libraries by this file's [project] table.", metavar="FILE", is_path=True
    )
    python_sources: tuple[str, ...] = option(
        "Add a module, a package or a src folder.", (), flags=("--python-source",), metavar="PATH", is_path=True
    )
    import_name: str | None = option(
        "The package that holds the libraries.", metavar="NAME", default_text="from the name"
    )
    build_isolation: bool = option(
        "Build a source folder in a new environment, or with what pkg's own has.", True, default_text="a new one"
    )
    config_settings: tuple[str, ...] = option(
        "A setting for the build backend.", (), flags=("-C", "--config-setting"), metavar="KEY=VALUE"
    )

    def side_inputs(self) -> tuple[str, ...]:
        return (*self.python_sources, *filter(None, [self.project]))
