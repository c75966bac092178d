"""How wheels are read, written and installed."""

import re
from collections.abc import Collection, Iterable, Sequence

from packager.core.platforms import Platform
from packager.ecosystems.python.metadata.headers import METADATA_PATH, required_distributions
from packager.ecosystems.python.metadata.tags import platform_tags, promise_of
from packager.model.entry import Entry
from packager.model.format import Format, Promise

_IN_SITE_PACKAGES = re.compile(r"^[^/]+\.data/(?:platlib|purelib)/")


class WheelFormat(Format):
    name = "wheel"
    suffix = ".whl"
    metadata_files = re.compile(r"\.dist-info/(?:WHEEL|METADATA|RECORD|entry_points\.txt)$")
    has_folder_entries = False
    duplicate_names = "error"
    has_platform_tags = True
    platform_source = "the wheel's tag"
    loads_extension_modules = True

    def entry_rank(self, name: str) -> int:
        """The metadata goes last, and RECORD last of all, for installers that read only a wheel's end."""
        top, _, inside = name.partition("/")
        return top.endswith(".dist-info") * (1 + (inside == "RECORD"))

    def unpacked_path(self, path: str) -> str:
        return _IN_SITE_PACKAGES.sub("", path)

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

    def dependencies(self, metadata: Iterable[Entry]) -> list[str]:
        texts = (entry.blob.lenient_text for entry in metadata if METADATA_PATH.fullmatch(entry.path))
        return [name for text in texts for name in required_distributions(text)]

    def name_without_platform(self, name_without_version: str) -> str:
        return name_without_version.rpartition("-")[0]


WHEEL = WheelFormat()
