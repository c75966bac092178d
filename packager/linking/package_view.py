"""A package under judgement, with the views of it that several rules share."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import unquote

from packager.containers.metadata_files import is_metadata
from packager.core.errors import PkgError
from packager.core.file_names import is_litter, is_symbols, library_name, matches
from packager.linking.loader import Import, PlacedBinary, resolve
from packager.model.layout import JarLayout, Layout, Slot, recognise
from packager.model.links import resolve_links
from packager.model.policy import Policy
from packager.model.tree import Entry, Tree

_MAY_BE_A_LIBRARY = re.compile(r"\.(?:so|dll|pyd|dylib|jnilib)(?:$|\.\d)", re.IGNORECASE)
IN_SITE_PACKAGES = re.compile(r"^[^/]+\.data/(?:platlib|purelib)/")
_BELOW_NATIVE = re.compile(r"^(runtimes/[^/]+/native/).*/")


@dataclass(frozen=True)
class PackageView:
    tree: Tree
    policy: Policy = field(default_factory=Policy)
    named_layout: Layout | None = None
    variant: str | None = None
    is_loaded: bool = True
    """False for what users never load: symbols, and the JAR of a project's tests."""
    label: str = ""
    """What findings call it, where its own name would not tell it from another package."""

    @property
    def name(self) -> str:
        return self.label or self.tree.name

    @cached_property
    def files(self) -> dict[str, Entry]:
        """The entries by path. Of two with one path a writer takes the first."""
        files: dict[str, Entry] = {}
        for entry in self.tree.entries:
            files.setdefault(entry.path, entry)
        return files

    @cached_property
    def code(self) -> list[Entry]:
        """Files that are native binaries or are named as libraries, without links, symbols and litter."""
        return [entry for entry in self.files.values() if _is_code(entry)]

    @cached_property
    def descriptions(self) -> list[Entry]:
        """The manifests, POMs and other small files whose content the scanner has kept."""
        kept = (entry for entry in self.files.values() if len(entry.blob.content) == entry.blob.size)
        return [entry for entry in kept if entry.link is None and is_metadata(entry.path)]

    @cached_property
    def binaries(self) -> list[PlacedBinary]:
        return self._placed_binaries(self.code)

    @cached_property
    def systems(self) -> set[str]:
        return {placed.binary.platform.os for placed in self.binaries}

    @cached_property
    def aliases(self) -> list[Entry]:
        """The further paths that links give to code."""
        links = [entry for entry in self.files.values() if entry.link is not None]
        return [entry for entry in resolve_links([*self.code, *links])[len(self.code) :] if entry.link is None]

    @cached_property
    def imports(self) -> list[Import]:
        own = set(self.binaries)
        everything = resolve([*self.binaries, *self._placed_binaries(self.aliases)], self._is_preloaded)
        return [each for each in everything if each.importer in own]

    @cached_property
    def layout(self) -> Layout | None:
        return self.named_layout or recognise(entry.path for entry in self.code)

    @property
    def jar(self) -> JarLayout | None:
        """The loader's rules, where the package is a JAR of a known layout."""
        return self.layout.jar if self.layout and self.tree.kind == "jar" else None

    def text_of(self, entry: Entry) -> str:
        """A description's text. The fields that rules read are ASCII, whatever the rest was saved as."""
        try:
            return entry.blob.text
        except PkgError:
            return entry.blob.content.decode("latin-1").replace("\r\n", "\n")

    def slot(self, path: str) -> Slot | None:
        return self.jar.locate(path) if self.jar else None

    def is_extracted(self, path: str) -> bool:
        """Whether the package's loader ever takes this library out of it."""
        slot = self.slot(path)
        return not (self.jar and self.jar.extracts) or matches((slot and slot.library) or "", self.jar.extracts)

    def is_laid_out_for_java(self, path: str) -> bool:
        """True in a JAR of a known layout, and in a drop for one, which may have a folder of its own on top."""
        jar = self.layout.jar if self.layout else None
        return jar is not None and any(map(jar.locate, [path, path.partition("/")[2]]))

    def _is_preloaded(self, placed: PlacedBinary) -> bool:
        jar = self.layout.jar if self.layout else None
        return jar is not None and jar.preloads and self.is_laid_out_for_java(placed.path)

    def _placed_binaries(self, entries: Iterable[Entry]) -> list[PlacedBinary]:
        return [
            PlacedBinary(entry, binary, self._installed(entry.path))
            for entry in entries
            for binary in entry.blob.native
        ]

    def _installed(self, path: str) -> str:
        if self.tree.kind == "nupkg":
            return unquote(_BELOW_NATIVE.sub(r"\1", path))
        return IN_SITE_PACKAGES.sub("", path) if self.tree.kind == "wheel" else path


def _is_code(entry: Entry) -> bool:
    blob = entry.blob
    is_code = (
        blob.damage
        or (blob.binaries and blob.native)
        or (_MAY_BE_A_LIBRARY.search(entry.path) and library_name(entry.path))
    )
    return bool(is_code) and entry.link is None and not is_symbols(entry.path) and not is_litter(entry.path)
