"""What an ecosystem provides for its package format. A new one is a subclass, and a row in `table.py`.

Every command loads the table, so a subclass imports its planner, rules and smoke test inside the method that uses them.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from packager.core.finding import Finding
from packager.core.stamp import Stamp
from packager.model.format import Format
from packager.model.layout import Layout
from packager.model.manifest import Artifact, Coordinates
from packager.model.output_spec import OutputSpec
from packager.model.plan import Plan
from packager.model.plan_inputs import PlanInputs
from packager.model.tree import Tree

if TYPE_CHECKING:
    from packager.ecosystems.smoke.options import SmokeOptions
    from packager.ecosystems.smoke.run import Package, SmokeRun
    from packager.linking.package_view import PackageView
    from packager.publish.asset import Asset

Spec = TypeVar("Spec", bound=OutputSpec)

_PRERELEASE = re.compile(r"(?<![a-z])(a|alpha|b|beta|c|cr|dev|m|milestone|pre|preview|rc|snapshot)(?![a-z])")


class Ecosystem(ABC, Generic[Spec]):
    """The abstract methods have no sensible default. All the others do."""

    format: Format
    options: type[Spec]
    command: str
    """The `pkg` command that makes its packages."""
    noun: str
    """What messages call one of them."""
    opens: tuple[Format, ...] = ()
    """Archives of these formats inside an input are scanned too, each as a further input."""
    companion_kinds: tuple[str, ...] = ()
    """The kinds in `release.json` of the files that accompany its packages."""

    restamp_option: str | None = None
    """The option that gives a package the build's version, if it otherwise keeps that of its input."""

    @property
    def repackages(self) -> bool:
        """Whether it takes finished packages of its own format as inputs."""
        return self.format in self.opens

    # Packaging

    def prepare(self, spec: Spec, scratch: Path) -> Spec:
        """Do what needs the disk or another program before the inputs are scanned, since planning does neither."""
        return spec

    @abstractmethod
    def lay_out(self, spec: Spec, inputs: PlanInputs) -> list[Plan]:
        """Decide which files to make, and the path of every file inside them."""

    def finalise(self, plans: Sequence[Plan]) -> list[Plan]:
        """Make what depends on the final bytes of the binaries. It runs again after they have been changed."""
        return list(plans)

    def embed_sbom(self, plan: Plan, make_sbom: Callable[[], bytes]) -> Plan:
        """Add an SBOM to a finalised package, if the format has a place for one."""
        return plan

    @abstractmethod
    def version(self, stamp: Stamp) -> str:
        """The build's version as this ecosystem spells it."""

    @abstractmethod
    def sample_output(self, name: str, layout: Layout | None) -> dict[str, str]:
        """The keys, besides `kind`, that `pkg init` writes to package loose libraries of this name."""

    # Checking

    @abstractmethod
    def check(self, view: "PackageView") -> Iterable[Finding]:
        """Its own rules. It is given the packages of every format, so that it can check loose files too."""

    def holds_tests(self, tree: Tree, layout: Layout | None, recorded: Callable[[], Sequence[Artifact]]) -> bool:
        """Whether a finished file holds a project's own tests. `recorded` reads the `release.json` beside it."""
        return False

    # Testing

    @abstractmethod
    def smoke_test(self, run: "SmokeRun") -> str:
        """Load a finished package as its users will, and say what was done. Raises `FailedError` or `NotRunError`."""

    def parts(self, package: "Package", beside: Sequence["Package"]) -> list["Package"]:
        """For a meta-package, the packages in the output folder that it brings along."""
        return []

    def scratch_parent(self) -> Path | None:
        """Where its smoke test has to run, if not in the usual temporary folder."""
        return None

    def require_usable(self, options: "SmokeOptions", *, is_tested: bool) -> None:
        """Refuse its own options of `pkg test` if they would do nothing. `is_tested` if one of its packages is."""

    # Identity

    @abstractmethod
    def purl_type(self, coordinates: Coordinates) -> str | None:
        """The type in a package's package URL, for its SBOM. None if it has no such URL."""

    @abstractmethod
    def identify(self, files: Sequence["Asset"]) -> Iterable["Asset"]:
        """Those among loose files that are its own, each with its kind and, if they can be read, its coordinates."""

    def rerun_key(self, package: Artifact) -> tuple[str, ...]:
        """What a package has in common with the one that replaces it in a later run, besides the platform."""
        return (package.coordinates.name if package.coordinates else package.name,)

    def is_prerelease(self, version: str) -> bool:
        return is_prerelease_version(version)


def is_prerelease_version(version: str) -> bool:
    """Whether a version has a word such as `rc` or `dev`."""
    return _PRERELEASE.search(version.partition("+")[0].lower()) is not None
