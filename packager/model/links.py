"""Symbolic links, and the copies that CI systems turn them into."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, pairwise, takewhile

from packager.core import limits
from packager.core.errors import PkgError
from packager.core.file_names import file_name, folder_of, library_name
from packager.model.entry import Entry

_MOST_HOPS = 40


def follow(path: str, links: Mapping[str, str]) -> str:
    """Resolve `path`, given each link's target. Raises `PkgError` for a loop or a link that leaves the tree."""
    resolved: list[str] = []
    ahead = path.split("/")[::-1]
    hops = 0
    while ahead:
        name = ahead.pop()
        if name == "..":
            if not resolved:
                raise PkgError(f"the link {path} leads outside its input")
            resolved.pop()
        elif name not in ("", "."):
            if (target := links.get("/".join([*resolved, name]))) is None:
                resolved.append(name)
            elif target.startswith("/") or target[1:2] == ":":
                raise PkgError(f"the link {path} leads outside its input, to {target}")
            elif (hops := hops + 1) > _MOST_HOPS:
                raise PkgError(f"the link {path} is part of a loop")
            else:
                ahead += target.split("/")[::-1]
    return "/".join(resolved)


def leads_outside(path: str, links: Mapping[str, str]) -> str | None:
    """Why a link cannot be followed within its tree, if it cannot."""
    try:
        follow(path, links)
    except PkgError as error:
        return error.message
    return None


def link_targets(entries: Iterable[Entry]) -> dict[str, str]:
    return {entry.path: entry.link for entry in entries if entry.link is not None}


def resolve_links(entries: Iterable[Entry]) -> list[Entry]:
    """Replace links with copies of their targets, for formats that cannot hold links.

    A broken link is kept, so that the rules can report it.
    """
    entries = list(entries)
    if not (links := link_targets(entries)):
        return entries
    files = {entry.path: entry for entry in entries if entry.link is None}
    paths = sorted(files)

    def copies(link: Entry) -> Iterator[Entry]:
        if leads_outside(link.path, links):
            return
        target = follow(link.path, links)
        if target in files:
            yield files[target].at(link.path)
        after = (paths[index] for index in range(bisect_left(paths, f"{target}/"), len(paths)))
        for path in takewhile(lambda path: path.startswith(f"{target}/"), after):
            yield files[path].at(link.path + path.removeprefix(target))

    resolved = (each for entry in entries for each in (entry.link is not None and list(copies(entry))) or [entry])
    # Each link to a folder copies all of it, so a small input could otherwise fill the memory.
    if len(found := list(islice(resolved, limits.ENTRIES + 1))) > limits.ENTRIES:
        message = f"with its links to folders resolved, an input has more than {limits.ENTRIES:,} entries"
        raise PkgError(message, hint="leave those links out with --exclude")
    return found


def alias_groups(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    """Group the identical files that are one library under several names, the shortest name first.

    `libx.so`, `libx.so.1` and `libx.so.1.2.3` in one folder are a group; any other entry is a group of its own.
    """
    libraries: dict[tuple[str, str, str], list[Entry]] = {}
    in_order: list[Entry | list[Entry]] = []
    for entry in entries:
        if not (entry.blob.binaries and (named := library_name(entry.path))):
            in_order.append(entry)
        elif (key := (folder_of(entry.path), named.unversioned, entry.blob.sha256)) in libraries:
            libraries[key].append(entry)
        else:
            in_order.append(libraries.setdefault(key, [entry]))
    for group in libraries.values():
        group.sort(key=lambda entry: (len(entry.path), entry.path))
    return ([each] if isinstance(each, Entry) else each for each in in_order)


def restore_links(entries: Iterable[Entry]) -> list[Entry]:
    """Turn copies of one library back into the chain of links that its install step made."""
    restored = []
    for group in alias_groups(entries):
        if len(group) > 1:
            paths = dict.fromkeys(entry.path for entry in group)
            restored += [Entry.linking(short, file_name(long)) for short, long in pairwise(paths)]
        restored.append(group[-1])
    return restored
