"""The table of ecosystems. All other code finds the package formats through this module."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from packager.core.finding import Finding
from packager.ecosystems.android.ecosystem import Android
from packager.ecosystems.archive.ecosystem import Archives
from packager.ecosystems.dotnet.ecosystem import DotNet
from packager.ecosystems.ecosystem import Ecosystem
from packager.ecosystems.java.ecosystem import Java
from packager.ecosystems.npm.ecosystem import Npm
from packager.ecosystems.python.ecosystem import Python
from packager.model.known_formats import KnownFormats
from packager.model.layout import Layout, known_layouts
from packager.model.output_spec import OutputSpec

if TYPE_CHECKING:
    from packager.linking.package_view import PackageView

ECOSYSTEMS: list[Ecosystem[Any]] = [
    Java(),
    Archives(),
    Python(),
    DotNet(),
    Npm(),
    Android(),
]


def known_formats(*named_layouts: Layout | None) -> KnownFormats:
    """What a scanner needs: the formats, and the files that layouts ask it to keep in memory."""
    build_files = [name for layout in known_layouts(*named_layouts) for name in layout.build_info.files]
    return KnownFormats((each.format for each in ECOSYSTEMS), build_files)


def ecosystem_for(spec: OutputSpec) -> Ecosystem[Any]:
    return next(each for each in ECOSYSTEMS if isinstance(spec, each.options))


def ecosystem_of(kind: str) -> Ecosystem[Any] | None:
    """The ecosystem that makes files of this kind, either as packages or as their companions."""
    return next((each for each in ECOSYSTEMS if kind in (each.format.name, *each.companion_kinds)), None)


def recorded_kind(typed: str) -> str:
    """A kind as `release.json` spells it, given that or its spelling in `pkg.toml`: `nuget` is `nupkg`."""
    word = typed.strip().lower()
    return next((each.format.name for each in ECOSYSTEMS if each.options.kind == word), word)


def package_kinds() -> list[str]:
    return [each.format.name for each in ECOSYSTEMS]


def format_rules() -> list[Callable[["PackageView"], Iterable[Finding]]]:
    return [each.check for each in ECOSYSTEMS]


def joint_rules() -> list[Callable[[Sequence["PackageView"]], Iterable[Finding]]]:
    return [each.check_together for each in ECOSYSTEMS]
