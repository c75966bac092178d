"""The `Ecosystem` for wheels."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from packager.core.finding import Finding
from packager.core.stamp import Stamp
from packager.ecosystems.ecosystem import Ecosystem
from packager.ecosystems.python.format import EMBEDDED_SBOM, WHEEL
from packager.ecosystems.python.metadata.names import WheelName
from packager.model.layout import Layout
from packager.model.manifest import Artifact, Coordinates
from packager.model.plan import Plan
from packager.model.plan_inputs import PlanInputs
from packager.model.tree import Tree

if TYPE_CHECKING:
    from packager.ecosystems.python.options import WheelSpec
    from packager.ecosystems.shared.promotion import NightlyFile, PromotedFile, Promotion
    from packager.ecosystems.smoke.options import SmokeOptions
    from packager.ecosystems.smoke.run import SmokeRun
    from packager.ecosystems.smoke.runners.runner import Runner
    from packager.linking.package_view import PackageView
    from packager.publish.asset import Asset
    from packager.transforms.replacing.conventions import Conventions


class Python(Ecosystem["WheelSpec"]):
    format = WHEEL
    command = "wheel"
    noun = "wheel"
    opens = (WHEEL,)

    @property
    def options(self) -> type["WheelSpec"]:
        from packager.ecosystems.python.options import WheelSpec

        return WheelSpec

    def prepare(self, spec: "WheelSpec", scratch: Path) -> "WheelSpec":
        from packager.ecosystems.python.prepare import prepare

        return prepare(spec, scratch)

    def replace_conventions(self, spec: "WheelSpec", trees: Sequence[Tree], layout: Layout | None) -> "Conventions":
        from packager.ecosystems.python.replacing import WheelConventions

        return WheelConventions(WHEEL, spec.repair)

    def lay_out(self, spec: "WheelSpec", inputs: PlanInputs) -> list[Plan]:
        from packager.ecosystems.python.plan import lay_out

        return lay_out(spec, inputs)

    def version(self, stamp: Stamp) -> str:
        return stamp.pep440

    def promote(self, files: Sequence["NightlyFile"], promotion: "Promotion") -> Iterable["PromotedFile"]:
        from packager.ecosystems.python.promote import promote

        return promote(files, promotion)

    def smoke_test(self, run: "SmokeRun") -> str:
        from packager.ecosystems.python.smoke import smoke_test

        return smoke_test(run)

    def require_usable(self, options: "SmokeOptions", runners: Sequence["Runner"], *, is_tested: bool) -> None:
        from packager.ecosystems.smoke.runtimes import require_runners_for

        if is_tested and not options.command:
            require_runners_for("--python", options.python, runners)

    def finalise(self, plans: Sequence[Plan]) -> list[Plan]:
        from packager.ecosystems.python.finalise import finalise

        return finalise(plans)

    def embed_sbom(self, plan: Plan, make_sbom: Callable[[], bytes]) -> Plan:
        from packager.ecosystems.python.metadata.record import with_dist_info_file

        return with_dist_info_file(plan, EMBEDDED_SBOM, make_sbom())

    def sample_output(self, name: str, layout: Layout | None) -> dict[str, str]:
        return {"name": name}

    def check(self, view: "PackageView") -> Iterable[Finding]:
        if view.format is not WHEEL:
            return ()
        from packager.ecosystems.python.rules.all import check

        return check(view)

    def purl_type(self, coordinates: Coordinates) -> str | None:
        return "pypi"

    def identify(self, files: Sequence["Asset"]) -> Iterable["Asset"]:
        for file in (file for file in files if file.name.lower().endswith(WHEEL.suffix)):
            name = WheelName.split(file.name)
            coordinates = Coordinates(name.distribution, name.version) if name else None
            yield replace(file, kind=WHEEL.name, coordinates=coordinates)

    def rerun_key(self, package: Artifact) -> tuple[str, ...]:
        """Include the Python and ABI tags, so that a wheel does not replace one for another Python."""
        name = WheelName.split(package.name)
        return (*super().rerun_key(package), *((name.tags.python, name.tags.abi) if name else ()))
