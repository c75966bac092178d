"""What a registry says about a package. npm calls this document a packument."""

import re
from typing import Any

import msgspec

from packager.binaries.facts import version_key


class Dist(msgspec.Struct):
    tarball: str
    integrity: str | None = None


class Version(msgspec.Struct):
    dist: Dist
    deprecated: Any = None
    os: Any = None
    cpu: Any = None
    libc: Any = None


class Packument(msgspec.Struct, rename={"tags": "dist-tags"}):
    """An empty one stands for a package that the registry does not have."""

    versions: dict[str, Version] = {}
    tags: dict[str, str] = {}
    time: dict[str, Any] = {}

    def highest_release(self, *, besides: str) -> str | None:
        """The highest version that is neither a prerelease nor deprecated."""
        releases = (
            version
            for version, details in self.versions.items()
            if re.fullmatch(r"[0-9]+(\.[0-9]+){2}", version) and version != besides and not details.deprecated
        )
        return max(releases, key=version_key, default=None)

    def has_unpublished(self, version: str) -> bool:
        """Whether the version was there once. A registry that keeps a record of that never takes it again."""
        removal = self.time.get("unpublished")
        removed = removal.get("versions", ()) if isinstance(removal, dict) else ()
        return version not in self.versions and (version in self.time or version in removed)
