"""A package as the rules see it: its files, its binaries, and where each of their imports is found."""

import re
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from packager.core.file_names import is_litter, is_symbols, library_name
from packager.core.platforms import Platform
from packager.core.regex import Regex
from packager.linking.entry_points import entry_points
from packager.linking.loader import Identity, Import, PlacedBinary
from packager.linking.package_loader import PackageLoader
from packager.linking.resolution import Resolution
from packager.model.entry import Entry
from packager.model.files import Files
from packager.model.format import Format
from packager.model.layout import JarLayout, Layout, Slot, recognise
from packager.model.links import resolve_links
from packager.model.policy import Policy
from packager.model.tree import Tree

_MAY_BE_A_LIBRARY = Regex(r"\.(?:so|dll|pyd|dylib|jnilib)(?:$|\.\d)", re.IGNORECASE)


@dataclass(frozen=True)
class PackageView:
    tree: Tree
    policy: Policy = field(default_factory=Policy)
    named_layout: Layout | None = None
    variant: str | None = None
    is_loaded: bool = True
    """False for what users never load: debug symbols, and a project's own tests."""
    label: str = ""
    """Its name in findings, for when another package has the same file name."""

    @property
    def name(self) -> str:
        return self.label or self.tree.name

    @property
    def format(self) -> Format:
        return self.tree.format

    @cached_property
    def declared_platforms(self) -> tuple[Platform, ...]:
        """The platforms that the package's name, or the tags in it, say it is for."""
        return self.format.declared_platforms(self.tree.name, self.tree.stem, self.systems)

    @cached_property
    def files(self) -> Files:
        return Files(self.tree.entries)

    @cached_property
    def code(self) -> list[Entry]:
        """Files that are native binaries or are named as libraries, without links, symbols and litter."""
        return [entry for entry in self.files.values() if _is_code(entry)]

    @cached_property
    def metadata(self) -> list[Entry]:
        """The files whose whole content is in memory: every metadata file, and whatever `pkg` has generated."""
        return [entry for entry in self.files.values() if entry.link is None and entry.blob.is_in_memory]

    @cached_property
    def binaries(self) -> list[PlacedBinary]:
        return self._placed_binaries(self.code)

    @cached_property
    def systems(self) -> set[str]:
        return {placed.binary.platform.os for placed in self.binaries}

    @cached_property
    def aliases(self) -> list[Entry]:
        """A copy of each file in `code` at every other path that a symbolic link gives it."""
        links = [entry for entry in self.files.values() if entry.link is not None]
        return [entry for entry in resolve_links([*self.code, *links])[len(self.code) :] if entry.link is None]

    @cached_property
    def resolution(self) -> Resolution:
        return Resolution(self.binaries, self._placed_binaries(self.aliases), self.package_loader)

    @cached_property
    def imports(self) -> list[Import]:
        return self.resolution.imports

    def is_reached(self, placed: PlacedBinary) -> bool:
        """Whether an entry point of the package needs this binary. Others are plug-ins, helpers or leftovers."""
        return placed.identity in self._reached

    @cached_property
    def layout(self) -> Layout | None:
        return self.named_layout or recognise(entry.path for entry in self.code)

    @property
    def loader(self) -> JarLayout | None:
        """Where the package's own loader looks, if it has one and the layout is known."""
        return self.layout.jar if self.layout and self.format.follows_layout else None

    def slot(self, path: str) -> Slot | None:
        return self.loader.locate(path) if self.loader else None

    @cached_property
    def package_loader(self) -> PackageLoader:
        jar = self.layout.jar if self.layout else None
        return PackageLoader(self.format, self.format.preloaded_folders(self.files), jar)

    def is_extracted(self, path: str) -> bool:
        return self.package_loader.extracts(path)

    def is_on_loader_path(self, path: str) -> bool:
        return self.package_loader.reads(path)

    @cached_property
    def _reached(self) -> Container[Identity]:
        roots = entry_points(self.binaries, self.resolution, self.package_loader, self.layout)
        return self.resolution.reached_from(roots)

    def _placed_binaries(self, entries: Iterable[Entry]) -> list[PlacedBinary]:
        return [
            PlacedBinary(entry, binary, self.format.loaded_path(entry.path))
            for entry in entries
            for binary in entry.blob.native
        ]


def _is_code(entry: Entry) -> bool:
    blob = entry.blob
    is_code = (
        blob.damage
        or (blob.binaries and blob.native)
        or (_MAY_BE_A_LIBRARY.search(entry.path) and library_name(entry.path))
    )
    return bool(is_code) and entry.link is None and not is_symbols(entry.path) and not is_litter(entry.path)
