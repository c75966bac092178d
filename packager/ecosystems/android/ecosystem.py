"""The `Ecosystem` for AARs."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from packager.core.finding import Finding
from packager.core.platforms import Platform
from packager.core.stamp import Stamp
from packager.ecosystems.android.format import AAR
from packager.ecosystems.ecosystem import Ecosystem
from packager.ecosystems.java.ecosystem import Java
from packager.ecosystems.java.format import JAR
from packager.model.format import PLAIN
from packager.model.layout import Layout
from packager.model.manifest import Coordinates
from packager.model.plan import Plan
from packager.model.plan_inputs import PlanInputs
from packager.model.tree import Tree

if TYPE_CHECKING:
    from packager.ecosystems.android.options import AarSpec
    from packager.ecosystems.shared.promotion import NightlyFile, PromotedFile, Promotion
    from packager.ecosystems.smoke.run import SmokeRun
    from packager.linking.package_view import PackageView
    from packager.publish.asset import Asset
    from packager.transforms.replacing.conventions import Conventions


class Android(Ecosystem["AarSpec"]):
    """An AAR's POM, sources and javadoc are of the same kinds as a JAR's, so `Java` identifies and promotes them."""

    format = AAR
    command = "aar"
    noun = "AAR"
    opens = (AAR, JAR, PLAIN)
    companion_suffixes = Java.companion_suffixes
    restamp_option = "--restamp"

    @property
    def options(self) -> type["AarSpec"]:
        from packager.ecosystems.android.options import AarSpec

        return AarSpec

    def files_of_one_command(self, spec: "AarSpec", files: Sequence[Path]) -> Sequence[Path]:
        from packager.ecosystems.android.replacing import files_of_one_aar

        return files_of_one_aar(files, spec.name)

    def replace_conventions(self, spec: "AarSpec", trees: Sequence[Tree], layout: Layout | None) -> "Conventions":
        from packager.ecosystems.android.replacing import AarConventions

        return AarConventions.of(trees)

    def lay_out(self, spec: "AarSpec", inputs: PlanInputs) -> list[Plan]:
        from packager.ecosystems.android.plan import lay_out

        return lay_out(spec, inputs)

    def finalise(self, plans: Sequence[Plan]) -> list[Plan]:
        from packager.ecosystems.android.plan import finalise

        return list(map(finalise, plans))

    def version(self, stamp: Stamp) -> str:
        return stamp.maven

    def promote(self, files: Sequence["NightlyFile"], promotion: "Promotion") -> Iterable["PromotedFile"]:
        from packager.ecosystems.android.promote import promote

        return promote(files, promotion)

    def smoke_test(self, run: "SmokeRun") -> str:
        from packager.ecosystems.smoke.errors import NotRunError

        raise NotRunError("only an app on an Android device or emulator can load an AAR")

    def is_for(self, platform: Platform) -> bool:
        return platform.os == "android"

    def sample_output(self, name: str, layout: Layout | None) -> dict[str, str]:
        return {"name": name}

    def purl_type(self, coordinates: Coordinates) -> str | None:
        return "maven" if coordinates.group else None

    def identify(self, files: Sequence["Asset"]) -> Iterable["Asset"]:
        from packager.ecosystems.android.loose_files import identify

        return identify(files)

    def check(self, view: "PackageView") -> Iterable[Finding]:
        if view.tree.container != "zip" or not view.tree.name.lower().endswith(AAR.suffix):
            return ()
        from packager.ecosystems.android.rules import check

        return check(view)
