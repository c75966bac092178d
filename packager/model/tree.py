"""A tree of files: an input as it was scanned, or a package as it will be written."""

from dataclasses import dataclass
from typing import Literal

from packager.core.finding import Finding
from packager.core.platforms import Platform, named_in
from packager.model.blob import Blob
from packager.model.entry import Entry, platforms_of
from packager.model.format import PLAIN, Format
from packager.model.known_formats import PLAIN_SUFFIX

Container = Literal["folder", "file", "zip", "tar"]
"""A 7z archive is read as a `zip`, since planners and rules treat the two alike."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Tree:
    name: str
    """The file's or the folder's own name."""
    container: Container
    format: Format = PLAIN
    entries: tuple[Entry, ...]
    """A path may occur twice. The rules report that, and the writer takes the first."""
    origin: str = ""
    folders: tuple[str, ...] = ()
    """Folders with nothing in them."""
    stated: tuple[Platform, ...] = ()
    """The platforms that the user stated for it with `PLATFORM=INPUT`."""
    archive_size: int | None = None
    """The size of the archive that it was read from, if any."""
    file: Blob | None = None
    """That archive itself, where the scanner was asked to hash it."""
    is_filtered: bool = False
    """`--include` or `--exclude` has left out some of its files."""
    flaws: tuple[Finding, ...] = ()
    """Defects of that archive that did not stop it from being read."""
    warnings: tuple[Finding, ...] = ()
    """Signs that the input may have been misread. Unlike `flaws`, they are also reported for packages made from it."""

    @property
    def stem(self) -> str:
        """The name without the suffix of its archive or package format."""
        if self.format.is_package and self.name.lower().endswith(self.format.suffix):
            return self.name[: -len(self.format.suffix)]
        return PLAIN_SUFFIX.sub("", self.name)

    @property
    def is_plain_archive(self) -> bool:
        return self.container in ("zip", "tar") and not self.format.is_package

    @property
    def binary_platforms(self) -> tuple[Platform, ...]:
        return platforms_of(self.entries)

    @property
    def platforms(self) -> tuple[Platform, ...]:
        """The platforms that the user stated; else those of its binaries; else those in its name."""
        return self.stated or self.binary_platforms or named_in(self.stem)

    def find(self, path: str) -> Entry | None:
        return next((entry for entry in self.entries if entry.path == path), None)
