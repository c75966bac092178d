"""List a folder on disk."""

import os
import stat
from collections.abc import Callable
from pathlib import Path

from packager.containers.listing import Listing
from packager.containers.members import Member
from packager.core.errors import PkgError
from packager.model.storage import Extent


def list_folder(folder: Path, listing: Listing, skip: Callable[[str], bool]) -> None:
    """Add a folder's contents to `listing`, without following links, except the relative paths that `skip` matches."""
    pending = [(str(folder), "")]
    while pending:
        on_disk, prefix = pending.pop()
        with os.scandir(on_disk) as children:
            for child in children:
                # Names are UTF-8 whatever the locale says.
                name = prefix + os.fsencode(child.name).decode(errors="surrogateescape")
                if skip(name):
                    continue
                status = child.stat(follow_symlinks=False)
                if (path := listing.admit(name, status.st_size)) is None:
                    continue
                if stat.S_ISREG(status.st_mode):
                    listing.members.append(_member(path, child.path, status))
                elif stat.S_ISDIR(status.st_mode):
                    listing.folders.add(path)
                    pending.append((child.path, f"{path}/"))
                elif stat.S_ISLNK(status.st_mode):
                    listing.add_link(path, _link_target(Path(child.path), folder))
                else:
                    listing.refuse(path, "it is a device, pipe or socket")


def file_member(file: Path) -> Member:
    status = file.stat()
    if not stat.S_ISREG(status.st_mode):
        raise PkgError(f"{file} is a device, pipe or socket, not a file", hint="save it to a file first")
    return _member(file.name, str(file), status)


def _member(path: str, on_disk: str, status: os.stat_result) -> Member:
    extent = Extent(on_disk, 0, status.st_size)
    # Windows has no execute bit: Python makes one up from a suffix such as `.exe` or `.bat`.
    executable = os.name == "posix" and bool(status.st_mode & stat.S_IXUSR)
    return Member(path, on_disk, status.st_size, extent, modified=status.st_mtime, executable=executable)


def _link_target(link: Path, top: Path) -> str:
    """A link's target, made relative if it is absolute but stays inside the input."""
    target = link.readlink()
    if target.is_absolute() and (inside := target.parent.resolve() / target.name).is_relative_to(top.resolve()):
        target = Path(os.path.relpath(inside, link.parent.resolve()))
    return target.as_posix()
