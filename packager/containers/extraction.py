"""Unpack an archive into a folder, so that nothing is written outside it and the folder appears whole."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from packager.containers.content import extract
from packager.containers.listing import unreadable
from packager.containers.scan import Scanner
from packager.core import progress
from packager.core.errors import PkgError
from packager.core.file_names import require_file_name
from packager.core.scratch import scratch_folder
from packager.model.entry import Entry
from packager.model.known_formats import KnownFormats
from packager.model.links import follow, leads_outside, link_targets, resolve_links
from packager.model.tree import Tree


def extract_archive(archive: Path, target: Path, formats: KnownFormats) -> None:
    """Unpack `archive` as `target`, which is replaced. A single top folder of `target`'s name is left out."""
    with Scanner(formats, hash_archives=False) as scanner, scratch_folder(target.parent) as scratch:
        tree = scanner.scan_archive(archive)
        # A name that occurs twice, for example, since tools differ in which of the two they unpack.
        if flaws := [replace(each, severity="error") for each in tree.flaws]:
            raise unreadable(flaws)
        top = scratch / "new"
        try:
            _write_tree(tree, top)
        except PkgError as error:
            raise PkgError(f"{archive.name} is not safe to unpack", details=[error.message]) from error
        except (FileExistsError, NotADirectoryError, IsADirectoryError) as error:
            raise PkgError(f"{archive.name} has two entries for one path, so it is not safe to unpack") from error
        inner = top / target.name
        is_wrapped = list(top.iterdir()) == [inner] and inner.is_dir() and not _links_leave(tree, target.name)
        if os.path.lexists(target):
            target.rename(scratch / "old")
        (inner if is_wrapped else top).rename(target)


def _write_tree(tree: Tree, top: Path) -> None:
    links = link_targets(tree.entries)
    for link in links:
        follow(link, links)
    entries: Sequence[Entry] = tree.entries
    if os.name == "nt":
        # Making a link takes a privilege there, and names such as `x:y` and `NUL` do not mean files.
        entries = [entry for entry in resolve_links(entries) if entry.link is None]
        for name in {name for path in (*tree.folders, *(each.path for each in entries)) for name in path.split("/")}:
            require_file_name(name, "it has")
    # All folders are made before any link, so that nothing is ever written through a link.
    for folder in {top, *(top / path for path in tree.folders), *((top / entry.path).parent for entry in entries)}:
        folder.mkdir(parents=True, exist_ok=True)
    with progress.task(f"unpacking {tree.name}", sum(entry.blob.size for entry in entries)) as advance:
        for entry in sorted(entries, key=lambda entry: entry.link is not None):
            path = top / entry.path
            if entry.link is None:
                path.touch(0o777 if entry.executable else 0o666, exist_ok=False)
                extract(entry.blob, path)
            else:
                path.symlink_to(entry.link)
            advance(entry.blob.size)


def _links_leave(tree: Tree, folder: str) -> bool:
    """Whether a link would lead outside if the top `folder` were left out."""
    links = {path.removeprefix(f"{folder}/"): target for path, target in link_targets(tree.entries).items()}
    return folder in link_targets(tree.entries) or any(leads_outside(path, links) for path in links)
