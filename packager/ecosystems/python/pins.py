"""Keep the requirements between wheels true when all of them get a new version."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from packaging.version import InvalidVersion, Version

from packager.ecosystems.python.contents import WheelContents
from packager.ecosystems.python.metadata.headers import header_value, header_values, requirement_name, with_header
from packager.ecosystems.python.metadata.names import normalised

_BOUND = re.compile(r"((?:===?|~=|>=|<=) *)([\w.!+-]+)")


def with_moved_pins(wheels: Sequence[WheelContents], versions: Sequence[str]) -> list[WheelContents]:
    """Move each requirement on the old version of one of these wheels. `versions` has the new one of each."""
    siblings: dict[str, dict[str, str]] = {}
    for wheel, new in zip(wheels, versions, strict=True):
        old = _canonical(header_value(wheel.metadata, "Version"))
        # A requirement without the local part is met by a wheel that has one.
        siblings.setdefault(normalised(wheel.name), {}).update({_public(old): _public(new), old: new})
    return [replace(wheel, metadata=_moved_in(wheel.metadata, siblings)) for wheel in wheels]


def _moved_in(metadata: str, siblings: Mapping[str, Mapping[str, str]]) -> str:
    def moved(requirement: str) -> str:
        versions = siblings.get(normalised(requirement_name(requirement)), {})
        specifiers, semicolon, marker = requirement.partition(";")
        specifiers = _BOUND.sub(lambda match: match[1] + versions.get(_canonical(match[2]), match[2]), specifiers)
        return specifiers + semicolon + marker

    requirements = header_values(metadata, "Requires-Dist")
    changed = list(map(moved, requirements))
    return metadata if changed == requirements else with_header(metadata, "Requires-Dist", changed)


def _public(version: str) -> str:
    return version.partition("+")[0]


def _canonical(version: str) -> str:
    try:
        return str(Version(version))
    except InvalidVersion:
        return version
