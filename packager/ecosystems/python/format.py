"""How wheels are read, written and installed."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from packager.core.file_names import folder_of
from packager.core.platforms import Platform
from packager.core.regex import Regex
from packager.ecosystems.python.metadata.headers import METADATA_PATH, header_value, required_distributions
from packager.ecosystems.python.metadata.interpreters import oldest_python
from packager.ecosystems.python.metadata.names import WheelName
from packager.ecosystems.python.metadata.tags import platform_tags, promise_of
from packager.model.entry import Entry
from packager.model.format import Format, Promise

GENERATOR = "native-packager"
EMBEDDED_SBOM = "sboms/native-libraries.cdx.json"
"""The path below `.dist-info` of the SBOM that `--sbom` adds."""
_IN_SITE_PACKAGES = Regex(r"^[^/]+\.data/(?:platlib|purelib)/")
_OUTSIDE_SITE_PACKAGES = Regex(r"[^/]+\.data/[^/]+/")
_WHEEL_FILE = Regex(r"[^/]+\.dist-info/WHEEL")


class WheelFormat(Format):
    name = "wheel"
    suffix = ".whl"
    metadata_files = Regex(r"\.dist-info/(?:WHEEL|METADATA|RECORD|entry_points\.txt)$")
    has_folder_entries = False
    duplicate_names = "error"
    has_platform_tags = True
    platform_source = "the wheel's tag"
    host = "Python"
    loads_extension_modules = True

    def entry_rank(self, name: str) -> int:
        """The metadata goes last, and RECORD last of all, for installers that read only a wheel's end."""
        top, _, inside = name.partition("/")
        return top.endswith(".dist-info") * (1 + (inside == "RECORD"))

    def unpacked_path(self, path: str) -> str:
        return _IN_SITE_PACKAGES.sub("", path)

    def install_root(self, path: str) -> str:
        return root[0] if (root := _OUTSIDE_SITE_PACKAGES.match(self.unpacked_path(path))) else ""

    def bundle_folder(self, name: str) -> str | None:
        """The same as auditwheel's."""
        return f"{name.partition('-')[0]}.libs"

    def install_folder_length(self, stem: str) -> int:
        """Allow for the path of `site-packages` in a user's profile."""
        return 100

    def promises(self, name: str) -> Sequence[Promise]:
        return [promise_of(tag) for tag in platform_tags(name)]

    def declared_platforms(self, name: str, stem: str, systems: Collection[str]) -> tuple[Platform, ...]:
        tags = platform_tags(name)
        if set(systems) == {"linux-musl"}:
            # A plain `linux_x86_64` says nothing of the C library.
            tags = [re.sub("^linux_", "musllinux_1_2_", tag) for tag in tags]
        return tuple(sorted({platform for tag in tags for platform in promise_of(tag).platforms}))

    def is_installed_everywhere(self, name: str) -> bool:
        return platform_tags(name) == ["any"]

    def preloaded_folders(self, files: Mapping[str, Entry]) -> set[str]:
        """The `lib` beside the `_native.py` that `pkg wheel` generates, which loads each library by its full path."""
        folders = {f"{folder_of(path)}/lib" for path in files if path.endswith("/_native.py")}
        return folders if folders and is_made_by_pkg(files.values()) else set()

    def is_command(self, path: str) -> bool:
        return folder_of(path).endswith(".data/scripts")

    def dependencies(self, metadata: Iterable[Entry]) -> list[str]:
        texts = (entry.blob.lenient_text for entry in metadata if METADATA_PATH.fullmatch(entry.path))
        return [name for text in texts for name in required_distributions(text)]

    def runtime_floors(self, name: str, entries: Sequence[Entry]) -> dict[str, str]:
        wheel = WheelName.split(name)
        oldest = oldest_python(wheel.tags, requires_python(entries)) if wheel else None
        return {"Python": oldest} if oldest else {}

    def name_without_platform(self, name_without_version: str) -> str:
        return name_without_version.rpartition("-")[0]


WHEEL = WheelFormat()


def is_importable(path: str) -> bool:
    """Whether `import` can name the folder that a file of a wheel is installed in."""
    return all(name.isidentifier() for name in WHEEL.unpacked_path(path).split("/")[:-1])


def requires_python(entries: Iterable[Entry]) -> str:
    """The `Requires-Python` of a wheel's METADATA. Empty if it has none."""
    found = (entry for entry in entries if entry.link is None and METADATA_PATH.fullmatch(entry.path))
    return next((header_value(entry.blob.lenient_text, "Requires-Python") for entry in found), "")


def is_made_by_pkg(entries: Iterable[Entry]) -> bool:
    """Whether `pkg wheel` made this wheel from libraries."""
    wheel_files = (entry for entry in entries if entry.link is None and _WHEEL_FILE.fullmatch(entry.path))
    return any(header_value(entry.blob.lenient_text, "Generator").startswith(GENERATOR) for entry in wheel_files)
