"""A deployment is the Portal's record of one uploaded bundle. Its name tells a rerun whether it has the same files."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import msgspec

from packager.destinations.central.bundle import Bundle
from packager.destinations.maven_files import Component

VALIDATED, PUBLISHING, PUBLISHED, FAILED = "VALIDATED", "PUBLISHING", "PUBLISHED", "FAILED"
STATES = ("PENDING", "VALIDATING", VALIDATED, PUBLISHING, PUBLISHED)
"""In the order in which a deployment passes them. It can fail at any time."""


class Deployment(msgspec.Struct, frozen=True):
    id: str = msgspec.field(name="deploymentId")
    state: str = msgspec.field(name="deploymentState")
    name: str | None = msgspec.field(name="deploymentName", default=None)
    errors: Any = None
    """Usually lists of messages, by component."""

    @property
    def progress(self) -> int:
        """Its place in `STATES`. A state that is not there comes before them."""
        return STATES.index(self.state) if self.state in STATES else -1

    def has_reached(self, state: str) -> bool:
        return self.progress >= STATES.index(state)

    @property
    def error_lines(self) -> list[str]:
        return list(_lines(self.errors))


class DeploymentName(NamedTuple):
    prefix: str
    """The same for every bundle of these components."""
    whole: str
    """The same only for the same files."""

    def is_other_build(self, deployment: Deployment) -> bool:
        return deployment.name != self.whole and (deployment.name or "").startswith(self.prefix)


def name_of(bundle: Bundle) -> DeploymentName:
    components = sorted(bundle.components)
    prefix = f"{name_start(components[0])}{_digest(map(str, components))[:8]}-"
    files = sorted(f"{file.path()} {file.asset.sha256}" for file in bundle.files.values())
    return DeploymentName(prefix, prefix + _digest(files)[:24])


def name_start(first: Component) -> str:
    return f"{'-'.join(first)}-pkg-"


def _digest(lines: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()


def _lines(errors: Any) -> Iterator[str]:
    if isinstance(errors, dict):
        yield from (f"{subject}: {line}" for subject, each in errors.items() for line in _lines(each))
    elif isinstance(errors, list):
        yield from (line for each in errors for line in _lines(each))
    elif errors:
        yield " ".join(str(errors).split())
