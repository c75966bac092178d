"""From an input's path to listings: of the input itself, and of the archives inside it."""

import re
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO

from packager.archives.blob import Extent
from packager.archives.content import PIECE_SIZE, CorruptError
from packager.archives.digest import Pass
from packager.archives.folder_reader import file_member, list_folder
from packager.archives.listing import Budget, Listing, Member, corrupt, past_limit
from packager.archives.tree import TreeKind, kind_of
from packager.core import limits
from packager.core.file_names import file_name, is_litter

_BESIDE_AN_ARCHIVE = re.compile(
    r"(?:^|/)(?:SHA\d+SUMS|release\.json)$|\.(?:asc|sig|minisig|md5|sha\d+|cdx\.json|intoto\.jsonl?)$", re.IGNORECASE
)


class Unpacker:
    """Lists each archive once, however many outputs ask for it."""

    def __init__(self, scratch: Path) -> None:
        self.budget = Budget()
        self._scratch = scratch
        self._archives: dict[Member, Listing] = {}

    def listings(self, path: Path, opens: Collection[TreeKind], skip: Callable[[str], bool]) -> Iterator[Listing]:
        if path.is_dir():
            listing = self.folder(path, skip)
        elif kind_of(path.name) == "file":
            listing = Listing(path.name, "file", str(path), self.budget, members=[file_member(path)])
            listing.admit(path.name, listing.members[0].size)
            listing.close()
        else:
            listing = self._archive(file_member(path), None)
        return self._with_inner(listing, opens, depth=1)

    def folder(self, path: Path, skip: Callable[[str], bool]) -> Listing:
        name = path.resolve().name if path.name in ("", "..") else path.name
        listing = Listing(name, "folder", str(path), self.budget)
        list_folder(path, listing, skip)
        listing.close()
        return listing

    def _with_inner(self, listing: Listing, opens: Collection[TreeKind], depth: int) -> Iterator[Listing]:
        """A mere wrapper, such as a CI artifact zip, gives way to the archives in it. A package stays whole."""
        inner: list[Member] = []
        wrapper = False
        if listing.kind in ("folder", "zip", "tar"):
            files = [member for member in listing.members if not is_litter(member.path)]
            archives = [member for member in files if kind_of(member.path) in ("zip", "tar", *opens)]
            beside = sum(_BESIDE_AN_ARCHIVE.search(member.path) is not None for member in files) if archives else 0
            wrapper = bool(archives) and len(archives) + beside == len(files)
            inner = [member for member in archives if wrapper or kind_of(member.path) in opens]
        if not wrapper:
            yield listing
        if inner and depth > limits.NESTING:
            raise past_limit(inner[0].origin, f"archives may be nested {limits.NESTING} deep")
        for member in sorted(inner, key=lambda member: member.path):
            outermost = listing.outermost or (listing if listing.archive else None)
            yield from self._with_inner(self._archive(member, outermost), opens, depth + 1)

    def _archive(self, member: Member, outermost: Listing | None) -> Listing:
        if member not in self._archives:
            plain = self._inflated(member) if member.extent.deflated else member
            kind = kind_of(member.path)
            listing = Listing(file_name(member.path), kind, member.origin, self.budget, plain, outermost)
            with self._spool() as spool:
                _reader(kind)(plain.extent, listing, spool.add_stream)
            listing.close()
            self._archives[member] = listing
        return self._archives[member]

    def _inflated(self, member: Member) -> Member:
        """An archive's directory is at its end, so one that is itself deflated needs a scratch copy."""
        with self._spool() as spool:
            try:
                return replace(member, extent=spool.add(Pass(member)))
            except CorruptError as error:
                raise corrupt(member.origin, str(error)) from error

    def _spool(self) -> "_Spool":
        return _Spool(self._scratch)


class _Spool:
    """One scratch file that contents are appended to."""

    def __init__(self, scratch: Path) -> None:
        self._file = tempfile.NamedTemporaryFile(dir=scratch, delete=False)  # noqa: SIM115

    def __enter__(self) -> "_Spool":
        return self

    def __exit__(self, *error: object) -> None:
        self._file.close()

    def add(self, pieces: Iterable[bytes]) -> Extent:
        start = self._file.tell()
        self._file.writelines(pieces)
        return Extent(self._file.name, start, self._file.tell() - start)

    def add_stream(self, stream: IO[bytes]) -> Extent:
        return self.add(iter(lambda: stream.read(PIECE_SIZE), b""))


def _reader(kind: TreeKind) -> Callable[[Extent, Listing, Callable[[IO[bytes]], Extent]], None]:
    if kind == "tar":
        from packager.archives.tar_reader import list_tar

        return list_tar
    from packager.archives.zip_reader import list_zip

    return list_zip
