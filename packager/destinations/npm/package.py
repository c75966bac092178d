"""An npm package to publish: what its tarball says about it, and the order in which packages are sent."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from packager.ecosystems.npm.metadata.package_json import PackageJson
from packager.publish.asset import Asset
from packager.publish.tar_members import read_tar_members

_FILES = r"[^/]+/(package\.json|(?i:readme(\.(md|markdown|txt))?))"
_NAME = re.compile(r"(@[\w~-][\w.~-]*/[\w.~-]+|[A-Za-z0-9~-][\w.~-]*)", re.ASCII)
_NUMBER = "(?:0|[1-9][0-9]{0,15})"
_LABEL = rf"(?:{_NUMBER}|[0-9]*[A-Za-z-][0-9A-Za-z-]*)"
_VERSION = re.compile(rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}(-{_LABEL}(\.{_LABEL})*)?")


@dataclass(frozen=True, slots=True, eq=False)
class Package:
    asset: Asset
    name: str
    version: str
    """As a registry lists it."""
    manifest: PackageJson
    readme: str
    root: "Package | None" = None
    """The package of this release that lists it as a platform package."""

    def __str__(self) -> str:
        return f"{self.name}@{self.version}"

    @property
    def scope(self) -> str:
        """Such as `@acme`. Empty for an unscoped package."""
        return self.name.rpartition("/")[0]

    @property
    def base_name(self) -> str:
        return self.name.rpartition("/")[2]

    @property
    def is_prerelease(self) -> bool:
        return "-" in self.version

    @property
    def platform_packages(self) -> list[str]:
        """The optional dependencies that are released with it: those of its own version, and of its scope or name."""
        return [
            name
            for name, wanted in self.manifest.table("optionalDependencies").items()
            if wanted in (self.version, self.manifest.members["version"])
            and (self.base_name in name or name.startswith(f"{self.scope}/"))
            and _NAME.fullmatch(name)
        ]

    @property
    def is_for_one_platform(self) -> bool:
        """Whether it is a platform package, even if another job publishes its root."""
        has_filters = bool(self.manifest.members.get("os") and self.manifest.members.get("cpu"))
        return bool(self.root) or (has_filters and not self.platform_packages)

    def needs(self, other: "Package") -> bool:
        return any(other.name in self.manifest.table(key) for key in ("dependencies", "optionalDependencies"))

    def setting(self, key: str) -> str | None:
        """A member of its `publishConfig`, or else of its root package's."""
        value = self.manifest.table("publishConfig").get(key)
        if isinstance(value, str) and value.strip():
            return value.strip()
        return self.root.setting(key) if self.root else None


def read_package(asset: Asset) -> Package | None:
    """None if the tarball has no `package.json` with a valid name and version."""
    files = {path.partition("/")[2].lower(): content for path, content in read_tar_members(asset, _FILES).items()}
    try:
        parsed = PackageJson(files.pop("package.json", b""))
    except ValueError:
        return None
    version = parsed.clean_version
    if not (_NAME.fullmatch(parsed.name) and _VERSION.fullmatch(version)):
        return None
    readme = files.get("readme.md") or next(iter(files.values()), b"")
    return Package(asset, parsed.name, version, parsed, readme.decode("utf-8-sig", errors="replace"))


def with_roots(packages: Sequence[Package]) -> list[Package]:
    roots = {f"{name}@{each.version}": each for each in packages for name in each.platform_packages}
    return [replace(package, root=roots.get(str(package))) for package in packages]


def publishing_order(packages: Sequence[Package]) -> list[Package]:
    """Each package after those that it depends on, and otherwise the largest first.

    npm skips an optional dependency that is missing, so a root package that came early would install and fail to load.
    The largest goes first so that a registry's size limit is met before anything is published.
    """
    waiting = sorted(packages, key=lambda package: (bool(package.platform_packages), -package.asset.size, package.name))
    ordered = []
    while waiting:
        ready = (each for each in waiting if not any(each.needs(other) for other in waiting if other is not each))
        ordered.append(next(ready, waiting[0]))  # npm allows circular dependencies.
        waiting.remove(ordered[-1])
    return ordered
