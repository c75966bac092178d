"""`pkg promote`: give the packages of a tested build their final version."""

from packager.core.errors import PkgError
from packager.steps.package import Packaged
from packager.steps.promoting.options import PromoteRequest

__all__ = ["PromoteRequest", "promote"]


def promote(request: PromoteRequest) -> Packaged:
    raise PkgError(f"cannot promote {request.source}")
