"""Mend the paths in a package's CMake package files and pkg-config files."""

from packager.checks.configs.contents import Contents, config_files
from packager.checks.configs.mending import mend_cmake_files, mend_pkg_config_files
from packager.checks.configs.rule import broken_configs
from packager.core.rule_ids import RuleId
from packager.core.text import listed
from packager.linking.package_view import PackageView
from packager.model.blob import Blob
from packager.transforms.repair.findings import paths_to_mend


def mend_config_files(view: PackageView) -> dict[str, Blob]:
    """The new content of each file that changes, by its path in the package."""
    if not (chosen := {view.format.unpacked_path(path) for path in paths_to_mend(view, broken_configs)}):
        return {}
    entries, contents, blobs = config_files(view), Contents(view), {}
    for_cmake = mend_cmake_files(entries, contents, chosen)
    for path, mending in (for_cmake | mend_pkg_config_files(entries, contents, chosen)).items():
        if mending.edits:
            entry, new = entries[path], Blob.of(mending.text.encode(errors="surrogateescape"))
            messages = (f"names {listed(edit.places)} in place of {edit.named.path}" for edit in mending.edits)
            changes = [(RuleId.BROKEN_CONFIG, message) for message in dict.fromkeys(messages)]
            blobs[entry.path] = entry.blob.replaced_by(new, changes)
    return blobs
