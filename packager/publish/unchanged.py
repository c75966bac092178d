"""Where `pkg` itself states a file's digest, that must be the digest of the bytes that it read."""

from packager.core.errors import PkgError
from packager.publish.asset import Asset


def require_unchanged(asset: Asset, sha256: str) -> None:
    if sha256 != asset.sha256:
        raise PkgError(f"{asset.name} changed while it was read", hint="let the build finish first")
