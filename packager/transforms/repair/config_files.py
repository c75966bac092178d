"""Mend the paths in a package's CMake package files and pkg-config files."""

from packager.linking.package_view import PackageView
from packager.model.blob import Blob


def mend_config_files(view: PackageView) -> dict[str, Blob]:
    """The new content of each file that changes, by its path in the package."""
    return {}
