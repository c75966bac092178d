"""The `Ecosystem` for AARs."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from packager.core.finding import Finding
from packager.core.stamp import Stamp
from packager.ecosystems.android.format import AAR
from packager.ecosystems.android.options import AarSpec
from packager.ecosystems.ecosystem import Ecosystem
from packager.model.layout import Layout
from packager.model.manifest import Coordinates
from packager.model.plan import Plan
from packager.model.plan_inputs import PlanInputs

if TYPE_CHECKING:
    from packager.ecosystems.smoke.run import SmokeRun
    from packager.linking.package_view import PackageView
    from packager.publish.asset import Asset


class Android(Ecosystem[AarSpec]):
    format = AAR
    options = AarSpec
    command = "aar"
    noun = "AAR"

    def lay_out(self, spec: AarSpec, inputs: PlanInputs) -> list[Plan]:
        raise NotImplementedError

    def version(self, stamp: Stamp) -> str:
        return stamp.maven

    def smoke_test(self, run: "SmokeRun") -> str:
        raise NotImplementedError

    def sample_output(self, name: str, layout: Layout | None) -> dict[str, str]:
        return {"name": name}

    def purl_type(self, coordinates: Coordinates) -> str | None:
        return "maven"

    def identify(self, files: Sequence["Asset"]) -> Iterable["Asset"]:
        return ()

    def check(self, view: "PackageView") -> Iterable[Finding]:
        if view.tree.container != "zip" or not view.tree.name.lower().endswith(AAR.suffix):
            return ()
        from packager.ecosystems.android.rules import check

        return check(view)
