"""The binaries of a tree, each with all of its names and the platforms that it serves."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

import msgspec

from packager.core.file_names import file_name, folder_of, library_name
from packager.core.platforms import Platform
from packager.model.blob import Blob
from packager.model.entry import Entry
from packager.model.file_platforms import declared_for
from packager.model.links import alias_groups, follow, leads_outside, link_targets
from packager.model.tree import Tree


class Library(msgspec.Struct, frozen=True, eq=False):
    """A library, a program or an extension module."""

    tree: Tree
    entry: Entry
    paths: tuple[str, ...]
    """Its copies and links in one folder, such as `libx.so` and `libx.so.1`, the shortest first."""
    other_links: tuple[str, ...]
    """The links to it that have another name or are in another folder."""
    platforms: tuple[Platform, ...]

    @property
    def blob(self) -> Blob:
        return self.entry.blob

    @property
    def folder(self) -> str:
        return folder_of(self.entry.path)

    @property
    def names(self) -> list[str]:
        return [file_name(self.tree.format.unpacked_path(path)) for path in self.paths]

    @property
    def soname(self) -> str:
        """The file name in its SONAME or install name. Empty if it has none."""
        return next((file_name(each.soname) for each in self.blob.native if each.soname and each.format != "pe"), "")

    @property
    def imports(self) -> set[str]:
        """The file names that it imports, in lower case."""
        return {file_name(need.name).lower() for binary in self.blob.native for need in binary.needs}

    def in_folder(self, folder: str) -> "Library":
        path = f"{folder}/{file_name(self.entry.path)}".lstrip("/")
        return msgspec.structs.replace(self, entry=self.entry.at(path))

    def shares_platform(self, other: "Library") -> bool:
        return not set(self.platforms).isdisjoint(other.platforms)

    def names_imported_by(self, importers: Iterable["Library"]) -> list[str]:
        others = (each for each in importers if each.shares_platform(self) and each.blob.sha256 != self.blob.sha256)
        imported = {name for each in others for name in each.imports}
        return sorted({name for name in [*self.names, self.soname] if name.lower() in imported})


def libraries_of(tree: Tree) -> Iterator[Library]:
    links = link_targets(tree.entries)
    links_to: dict[str, list[str]] = defaultdict(list)
    for link in (path for path in links if not leads_outside(path, links)):
        links_to[follow(link, links)].append(link)
    for group in alias_groups(filter(is_binary, tree.entries)):
        entry = group[-1]
        own = [link for each in group for link in links_to[each.path]]
        aliases = {link for link in own if _is_alias(link, entry.path)}
        paths = sorted({*aliases, *(each.path for each in group)}, key=lambda path: (len(path), path))
        others = tuple(link for link in own if link not in aliases)
        yield Library(tree, entry, tuple(paths), others, _served_platforms(entry.blob, declared_platforms(tree, entry)))


def is_binary(entry: Entry) -> bool:
    """A file that merely has a library's name counts too, since it may be the broken file that is to be replaced."""
    if entry.link is not None or entry.path.endswith(".class"):
        return False
    is_code = bool(entry.blob.native or (not entry.blob.binaries and library_name(entry.path)))
    return is_code and not entry.holds_symbols


def declared_platforms(tree: Tree, entry: Entry) -> tuple[Platform, ...]:
    """The platforms that a file's folder or its input's name says it is for."""
    if place := tree.format.platform_folder(entry.path):
        return place.platforms
    if tree.format.has_platform_tags:
        return tree.format.declared_platforms(tree.name, tree.stem, ())
    return declared_for(tree, entry.path)


def without_version(file: str) -> str:
    """What all names of one library have in common: `libx.so` for `libx.so.1`."""
    return re.sub(r"\.jnilib$", ".dylib", (named.unversioned if (named := library_name(file)) else file).lower())


def _is_alias(link: str, path: str) -> bool:
    return folder_of(link) == folder_of(path) and without_version(file_name(link)) == without_version(file_name(path))


def _served_platforms(blob: Blob, declared: tuple[Platform, ...]) -> tuple[Platform, ...]:
    """A binary in the wrong platform's folder counts for that folder. But `linux` in a name may stand for musl."""
    with_musl = [*declared, *(Platform("linux-musl", each.arch) for each in declared if each.os == "linux")]
    return blob.fitting(declared) or blob.fitting(with_musl) or declared or blob.platforms
