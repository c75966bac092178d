"""Give an AAR a manifest with a package and a `minSdkVersion`, without which Gradle cannot use it safely."""

import re
from collections.abc import Iterable, Sequence

from packager.core.errors import PkgError, UsageError
from packager.ecosystems.android.metadata import manifest
from packager.ecosystems.android.options import AarSpec
from packager.ecosystems.java.metadata.module_name import invalid_part, valid_name
from packager.model.entry import Entry

DEFAULT_MIN_SDK = 21
"""For libraries that state no API level. It is the lowest that today's NDK builds for."""


def package_name(spec: AarSpec, group: str, name: str) -> str:
    """Android wants at least two parts, and a name that no other library of an app has."""
    if spec.package is None:
        return ".".join(map(valid_name, re.findall(r"[A-Za-z0-9]+", f"{group or 'lib'}.{name}")))
    typed = spec.package.strip()
    if not re.fullmatch(r"\w+(?:\.\w+)+", typed, re.ASCII) or invalid_part(typed) is not None:
        raise UsageError(f"`{typed}` in --package is not an Android package", hint="write it like com.acme.engine")
    return typed


def needed_level(entries: Iterable[Entry]) -> int | None:
    """The highest API level that any of these binaries was built for."""
    binaries = (binary for entry in entries for binary in entry.blob.native if binary.platform.os == "android")
    return max((int(binary.minimum_os) for binary in binaries if binary.minimum_os), default=None)


def complete_manifests(files: Sequence[Entry], spec: AarSpec, package: str, needed: int | None) -> list[Entry]:
    """The inputs' manifests with what they lack, or a new one. `needed` is the API level of the loose libraries."""
    if not files:
        content = manifest.new_manifest(package, spec.min_sdk or needed or DEFAULT_MIN_SDK)
        return [Entry.made(manifest.MANIFEST_PATH, content)]
    return [_complete(file, spec, package, needed) for file in files]


def _complete(file: Entry, spec: AarSpec, package: str, needed: int | None) -> Entry:
    content, origin = file.blob.content, file.blob.origin
    if not file.blob.is_in_memory:
        raise PkgError(f"{origin} cannot be the manifest", hint=f"name the file itself {manifest.MANIFEST_PATH}")
    try:
        own_package, own_level = manifest.read_package(content), manifest.stated_min_sdk(content)
    except ValueError:
        return file  # `bad-metadata` reports it.
    if spec.package and own_package not in ("", package):
        raise PkgError(f"the package in {origin} is {own_package}, not {package}", hint="leave out --package")
    level = spec.min_sdk or (None if own_level else needed)
    if own_package and (level is None or str(level) == own_level):
        return file
    return file.with_content(manifest.with_settings(content, own_package or package, level))
