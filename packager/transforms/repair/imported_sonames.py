"""Keep CMake package files true when a library gets a new install name.

CMake gives a consumer an `LC_RPATH` for an imported library only if its `IMPORTED_SONAME` starts with `@rpath`.
"""

import re
from collections.abc import Iterable

from packager.checks.configs.contents import config_files, config_text
from packager.core.file_names import file_name
from packager.core.rule_ids import RuleId
from packager.linking.package_view import PackageView
from packager.model.blob import Blob
from packager.transforms.repair.planning import FileRepair

_INSTALL_NAME = re.compile(r'(?P<property>\bIMPORTED_SONAME\w*\s+")(?!@rpath/)(?P<name>[^"]*/[^"]*)(?=")')


def follow_install_names(view: PackageView, repairs: Iterable[FileRepair]) -> dict[str, Blob]:
    """The new content of each CMake file that states an old install name, by its path in the package."""
    new_names = {
        file_name(binary.soname): edits.soname
        for repair in repairs
        for binary, edits in zip(repair.entry.blob.binaries, repair.edits, strict=True)
        if binary.format == "macho" and binary.soname and edits and edits.soname
    }

    def renamed(match: re.Match[str]) -> str:
        return match["property"] + new_names.get(file_name(match["name"]), match["name"])

    blobs = {}
    for entry in config_files(view).values() if new_names else ():
        text = config_text(entry.blob)
        stated = (match["name"] for match in _INSTALL_NAME.finditer(text))
        messages = [f"names {new} in place of {old}" for old in stated if (new := new_names.get(file_name(old)))]
        if messages:
            new_text = Blob.of(_INSTALL_NAME.sub(renamed, text).encode(errors="surrogateescape"))
            blobs[entry.path] = entry.blob.replaced_by(new_text, [(RuleId.ABSOLUTE_RPATH, each) for each in messages])
    return blobs
