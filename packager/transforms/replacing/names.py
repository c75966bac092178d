"""Choose the file names of a new library, whose version may differ from that in the old one's names."""

from collections.abc import Sequence

from packager.core.file_names import file_name, library_name
from packager.model.links import link_targets
from packager.transforms.replacing.conventions import Conventions
from packager.transforms.replacing.libraries import Library, without_version


def names_in_place_of(old: Library, new: Library, importers: Sequence[Library]) -> list[str]:
    """A package's own code may load a library by any name, so there all names stay. An install tree gets the new ones.

    `importers` are the binaries that the result has.
    """
    own = without_version(old.names[0])
    imported = [name for name in new.names_imported_by(importers) if without_version(name) == own]
    if old.tree.format.is_package:
        return _distinct([*old.names, *(() if old.tree.format.follows_layout else imported)])
    versioned = [name for name in new.names if _has_version(name) and without_version(name) == own]
    if new.soname != old.soname and old.soname in old.names and without_version(new.soname) == own:
        versioned.append(new.soname)
    if not (any(map(_has_version, old.names)) and versioned):
        return _distinct([*old.names, *imported])
    brings_file = any(name != old.soname for name in versioned)
    kept = [
        name
        for name in old.names
        if not (_has_version(name) and brings_file) or name == new.soname or _is_referred_to(name, old, importers)
    ]
    return _distinct([*kept, *versioned, *imported])


def names_when_added(
    new: Library, beside: Library, importers: Sequence[Library], conventions: Conventions
) -> list[str]:
    package = beside.tree.format
    if package.follows_layout:
        return [conventions.stored_name(new.names[0], beside.platforms[0])]
    return (new.names_imported_by(importers) or new.names[:1]) if package.is_package else new.names


def _is_referred_to(name: str, old: Library, importers: Sequence[Library]) -> bool:
    """Whether a link, a CMake or pkg-config file, or a binary would break without this name."""
    links = link_targets(old.tree.entries)
    if name in (file_name(links[link]) for link in old.other_links):
        return True
    texts = (each.blob.content for each in old.tree.entries if each.link is None and each.blob.is_in_memory)
    is_imported = any(name.lower() in each.imports for each in importers if each.shares_platform(old))
    return (is_imported and name != old.soname) or any(name.encode() in text for text in texts)


def _has_version(name: str) -> bool:
    return bool((named := library_name(name)) and named.version)


def _distinct(names: Sequence[str]) -> list[str]:
    """Without repeats in another letter case, since Windows ignores it in imports."""
    return list({name.lower(): name for name in reversed(names)}.values())[::-1]
