"""Split a drop into files that already have their path in the JAR, loose libraries, and files to leave out."""

import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from packager.core.file_names import JAVA_DOMAIN, file_name, folder_of, is_symbols, library_name
from packager.core.platforms import named_in
from packager.core.regex import Regex
from packager.ecosystems.java.inputs import has_classes
from packager.ecosystems.java.places import Places, is_library
from packager.ecosystems.shared.naming import with_plain_suffix
from packager.model.entry import Entry
from packager.model.links import alias_groups, resolve_links
from packager.model.tree import Tree

_CLASS = Regex(rf"(?:{JAVA_DOMAIN})/.+\.class")


@dataclass(frozen=True, slots=True)
class Drop:
    in_place: list[Entry] = field(default_factory=list)
    """Files that the drop lays out as the JAR does, by their paths in the JAR."""
    loose: list[Entry] = field(default_factory=list)
    """Libraries and debug symbols that still need a path in the JAR."""
    left_out: list[str] = field(default_factory=list)


def split_drop(tree: Tree, places: Places | None) -> Drop:
    entries = list(_one_copy_each(resolve_links(tree.entries), places))
    roots = _find_jar_roots(entries, places, has_classes(tree)) if places else _find_jar_roots_without_layout(entries)

    @functools.cache
    def root_of(folder: str) -> str | None:
        if (own := f"{folder}/" if folder else "") in roots:
            return own
        return root_of(folder_of(folder)) if folder else None

    resource = _resource_pattern(places)
    drop = Drop()
    for entry in entries:
        root = root_of(folder_of(entry.path))
        inside = entry.path.removeprefix(root or "")
        if is_library(entry) or is_symbols(entry.path):
            if root is not None and _is_in_place(inside, places):
                drop.in_place.append(entry.at(inside))
            else:
                drop.loose.append(entry)
        elif root is not None and roots[root]:
            drop.in_place.append(entry.at(inside))
        elif before := resource.match(entry.path):
            drop.in_place.append(entry.at(entry.path[before.end() :]))
        else:
            drop.left_out.append(entry.path)
    return drop


def _find_jar_roots(entries: Sequence[Entry], places: Places, with_classes: bool) -> dict[str, bool]:
    """Find the folders of a drop that correspond to the JAR's root.

    Each maps to True if all its files belong in the JAR, and to False if only its libraries do.
    """
    roots: dict[str, bool] = {}
    for library in filter(is_library, entries):
        if (root := places.root(library.path)) is not None:
            # A folder that merely has a platform's name says nothing about the other files around it.
            is_jar_layout = bool(places.fixed_prefix) or places.is_in_a_package(library.path.removeprefix(root))
            roots[root] = roots.get(root, with_classes) or is_jar_layout
    if with_classes and any(_CLASS.fullmatch(entry.path) for entry in entries):
        roots[""] = True
    return roots


def _find_jar_roots_without_layout(entries: Sequence[Entry]) -> dict[str, bool]:
    """Without a layout, every file keeps its path.

    The exception is a folder of drops, recognised by library paths that name a platform both in the top folder and
    below it. Each such top folder is a root too.
    """
    split = (entry.path.partition("/") for entry in entries if is_library(entry))
    drops = [f"{top}/" for top, _, rest in split if named_in(top) and named_in(folder_of(rest))]
    return dict.fromkeys(["", *drops], True)


def _resource_pattern(places: Places | None) -> re.Pattern[str]:
    """Match the prefix before `META-INF/` or the loader's Java package.

    Files in those two belong in the JAR even if the drop has no library beside them.
    """
    # At most one folder down: deeper in a build folder, `META-INF` probably belongs to something else.
    patterns = ["(?:[^/]+/)?(?=META-INF/)"]
    if places and re.match(f"(?:{JAVA_DOMAIN})/.+/", places.fixed_prefix):
        patterns.append(f"(?:.*/)?(?={re.escape(folder_of(places.fixed_prefix))}/)")
    return re.compile("|".join(patterns))


def _is_in_place(inside: str, places: Places | None) -> bool:
    if not places:
        return "/" in inside.lower().partition(".dsym/")[0]
    return places.slot(inside) is not None if is_symbols(inside) else places.root(inside) == ""


def _one_copy_each(entries: Sequence[Entry], places: Places | None) -> Iterator[Entry]:
    """Keep one copy of each library, under the name that the loader asks for.

    A JAR cannot hold symlinks, and most loaders ask for the name without a version.
    """
    for aliases in alias_groups(entries):
        chosen = _copy_with_soname(aliases) if places and places.jar.versioned_names else aliases[0]
        named = library_name(chosen.path) if places and is_library(chosen) else None
        if not (places and named):
            yield chosen
        elif places.jar.versioned_names or "{version}" in places.jar.path:
            yield chosen.at(with_plain_suffix(chosen.path))
        else:
            yield chosen.at(f"{folder_of(chosen.path)}/{named.unversioned}".lstrip("/"))


def _copy_with_soname(aliases: Sequence[Entry]) -> Entry:
    """The copy that is named after the library's SONAME or install name, or else the first."""
    sonames = {file_name(binary.soname or "") for binary in aliases[0].blob.native}
    return next((entry for entry in aliases if file_name(entry.path) in sonames), aliases[0])
