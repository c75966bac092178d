"""The options of `pkg aar`."""

import re
from dataclasses import dataclass
from typing import Literal

from packager.core.errors import UsageError
from packager.core.options import option
from packager.model.output_spec import OutputSpec


def _parse_level(typed: str | int) -> int:
    if not (match := re.fullmatch(r"(?:android-)?([1-9][0-9]{0,3})", str(typed).strip().lower())):
        raise UsageError(f"`{typed}` in --min-sdk is not an API level", hint="give a number, such as 24")
    return int(match[1])


@dataclass(frozen=True, kw_only=True)
class AarSpec(OutputSpec):
    """An Android archive, merged from others or made from libraries."""

    kind = "aar"

    name: str | None = option("The Maven artifact's name.", default_text="that of the AARs, the POM or the JAR")
    variant: str | None = option("A word to add to that name.", metavar="V")
    group: str | None = option("The Maven group, for a POM where the inputs bring none.", metavar="ID")
    package: str | None = option(
        "The package in AndroidManifest.xml, where the inputs name none.",
        metavar="NAME",
        default_text="from the group and the name",
    )
    min_sdk: int | None = option(
        "The minSdkVersion in AndroidManifest.xml.",
        metavar="LEVEL",
        default_text="the highest in the manifests, or else in the libraries",
        given_as=str | int,
        parse=_parse_level,
    )
    prefab_modules: tuple[str, ...] = option(
        "A library that C++ users link, such as engine for libengine.so.",
        (),
        flags=("--prefab-module",),
        metavar="NAME",
        default_text="all but the C++ runtime",
    )
    stl: Literal["c++_shared", "c++_static", "none", "system"] | None = option(
        "The C++ runtime that the Prefab modules state.", default_text="read from each library"
    )
    restamp: bool = option("Give merged AARs the stamp's Maven version, in place of their own.", False)
