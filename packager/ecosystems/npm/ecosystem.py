"""The `Ecosystem` for npm packages."""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from packager.core.finding import Finding
from packager.core.stamp import Stamp
from packager.ecosystems.ecosystem import Ecosystem
from packager.ecosystems.npm.format import NPM
from packager.ecosystems.npm.names import tarballs_of_sets
from packager.ecosystems.npm.options import NpmSpec
from packager.model.layout import Layout
from packager.model.manifest import Coordinates
from packager.model.plan import Plan
from packager.model.plan_inputs import PlanInputs

if TYPE_CHECKING:
    from packager.ecosystems.smoke.run import SmokeRun
    from packager.linking.package_view import PackageView
    from packager.publish.asset import Asset


class Npm(Ecosystem[NpmSpec]):
    format = NPM
    options = NpmSpec
    command = "npm"
    noun = "npm package"

    def lay_out(self, spec: NpmSpec, inputs: PlanInputs) -> list[Plan]:
        raise NotImplementedError

    def version(self, stamp: Stamp) -> str:
        return stamp.nuget

    def published_packages(self, names: Collection[str]) -> Collection[str]:
        return tarballs_of_sets(names)

    def smoke_test(self, run: "SmokeRun") -> str:
        raise NotImplementedError

    def sample_output(self, name: str, layout: Layout | None) -> dict[str, str]:
        return {"name": name}

    def purl_type(self, coordinates: Coordinates) -> str | None:
        return "npm"

    def identify(self, files: Sequence["Asset"]) -> Iterable["Asset"]:
        from packager.ecosystems.npm.metadata.package_json import PACKAGE_JSON, PackageJson
        from packager.publish.tar_members import read_tar_members

        for file in (file for file in files if file.name.lower().endswith(NPM.suffix)):
            with suppress(ValueError):
                package = PackageJson(read_tar_members(file, re.escape(PACKAGE_JSON)).get(PACKAGE_JSON, b""))
                if package.name and package.version:
                    yield replace(file, kind=NPM.name, coordinates=Coordinates(package.name, package.version))

    def is_prerelease(self, version: str) -> bool:
        """To npm, any label makes a version a prerelease."""
        return "-" in version.partition("+")[0]

    def check(self, view: "PackageView") -> Iterable[Finding]:
        if view.format is not NPM:
            return ()
        from packager.ecosystems.npm.rules import check

        return check(view)
