"""From an input's path to listings: of the input itself, and of the archives inside it."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from pathlib import Path

from packager.containers.content import open_stream
from packager.containers.file_formats import SEVEN_ZIP, TAR, ZIP, UnreadableError, recognise_format
from packager.containers.folder_reader import file_member, list_folder
from packager.containers.listing import Budget, Listing, Member, past_limit
from packager.containers.nested import Prober
from packager.containers.opening import fill, format_of, seekable
from packager.containers.spool import Spool
from packager.core import limits
from packager.core.file_names import file_name, is_litter, library_name
from packager.core.finding import Finding
from packager.core.rule_ids import RuleId
from packager.core.sidecars import is_sidecar
from packager.model.blob import HEAD_SIZE
from packager.model.file_format import FileFormat, Unread
from packager.model.format import PLAIN, Format
from packager.model.known_formats import KnownFormats, plain_container
from packager.model.links import leads_outside
from packager.model.tree import Container

_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z\d]*$")


class Unpacker:
    """Lists each archive once, however many outputs ask for it."""

    def __init__(self, scratch: Path, formats: KnownFormats) -> None:
        self._formats = formats
        self.budget = Budget()
        self._scratch = scratch
        self._prober = Prober(scratch)
        self._archives: dict[tuple[Member, str | None], Listing] = {}
        self._unreadable: dict[str, Unread] = {}

    def listings(
        self, path: Path, opens: Collection[Format], skip: Callable[[str], bool], zip_encoding: str | None = None
    ) -> Iterator[Listing]:
        if path.is_dir():
            listing = replace(self.folder(path, skip), zip_encoding=zip_encoding)
        else:
            member = file_member(path)
            is_archive = self._formats.candidates(path.name) or self._is_archive_by_content(member)
            listing = (is_archive and self._archive(member, None, zip_encoding)) or self._single_file(member)
        return self._with_inner(listing, opens, depth=1)

    def folder(self, path: Path, skip: Callable[[str], bool]) -> Listing:
        name = path.resolve().name if path.name in ("", "..") else path.name
        listing = Listing(name, "folder", str(path), self.budget)
        list_folder(path, listing, skip)
        listing.close()
        return listing

    def unread(self, member: Member, file_format: FileFormat) -> Unread | None:
        """What the rules do not see of a file that was not opened, given the format that its scan found."""
        return self._unreadable.get(member.origin) or self._prober.unread(member, file_format)

    def _with_inner(self, listing: Listing, opens: Collection[Format], depth: int) -> Iterator[Listing]:
        """The listing and the archives inside it. One that only wraps archives, as a CI artifact does, is left out."""
        if listing.container == "file" or listing.format.is_package:
            yield listing
            return
        files = sorted((each for each in listing.members if not is_litter(each.path)), key=lambda each: each.path)
        wrapped = self._wrapped(listing, files, opens)
        inner = wrapped or [member for member in files if self._is_opened(member, opens)]
        if inner and depth > limits.NESTING:
            raise past_limit(inner[0].origin, f"archives may be nested {limits.NESTING} deep")
        outermost = listing.outermost or (listing if listing.archive else None)
        opened = {member: self._archive(member, outermost, listing.zip_encoding) for member in inner}
        if not wrapped:
            yield replace(listing, opened={member.origin for member, each in opened.items() if each})
        inherited = listing.warnings if wrapped else []
        for member, archive in opened.items():
            if each := archive or (wrapped and self._single_file(member)):
                yield from self._with_inner(replace(each, warnings=[*inherited, *each.warnings]), opens, depth + 1)
                inherited = []

    def _wrapped(self, listing: Listing, files: list[Member], opens: Collection[Format]) -> list[Member]:
        """The archives, readable or not, if there is nothing else but their signatures and checksums."""
        if any(leads_outside(path, listing.links) for path in listing.links):
            return []  # The rules must see that link, which may stand for a whole drop.
        archives, any_readable = [], False
        for member in (member for member in files if not is_sidecar(member.path)):
            if self._is_opened(member, (PLAIN, *opens)):
                any_readable = True
            else:
                found = None if library_name(member.path) else format_of(member)
                if not found or found.reader or found.holds != "files":
                    return []
            archives.append(member)
        return archives if any_readable else []

    def _is_opened(self, member: Member, opens: Collection[Format]) -> bool:
        """Its suffix decides. Near the top, where drops lie, a file without a suffix is recognised by its content."""
        if candidates := self._formats.candidates(member.path):
            return any(each in opens for each in candidates)
        may_be_a_drop = PLAIN in opens and member.path.count("/") < 2 and not _EXTENSION.search(member.path)
        return may_be_a_drop and self._is_archive_by_content(member)

    def _is_archive_by_content(self, member: Member) -> bool:
        """An archive under another name is opened if it holds a binary, so that a `.docx` or `.npz` stays a file."""
        found = None if library_name(member.path) else format_of(member)
        if not (found and found.reader and (unread := self._prober.unread(member, found)) and unread.has_binary):
            return False
        return found.reader != "stream" or _is_tarball(member, found)

    def _single_file(self, member: Member) -> Listing:
        name = file_name(member.path)
        listing = Listing(name, "file", member.origin, self.budget, members=[replace(member, path=name)])
        listing.admit(name, member.size)
        listing.close()
        return listing

    def _archive(self, member: Member, outermost: Listing | None, zip_encoding: str | None) -> Listing | None:
        """None if it is of a kind that `pkg` cannot open."""
        if (member, zip_encoding) not in self._archives and member.origin not in self._unreadable:
            try:
                self._archives[member, zip_encoding] = self._opened(member, outermost, zip_encoding)
            except UnreadableError as error:
                self._unreadable[member.origin] = error.unread
        return self._archives.get((member, zip_encoding))

    def _opened(self, member: Member, outermost: Listing | None, zip_encoding: str | None) -> Listing:
        name = file_name(member.path)
        by_name = self._formats.recognise(name)
        is_tar = (by_name.container if by_name.is_package else plain_container(name)) == "tar"
        named = SEVEN_ZIP if name.lower().endswith(".7z") else TAR if is_tar else ZIP
        # A package's readers take only its own container, so any other content is damage there.
        found = named if by_name.is_package else format_of(member) or named
        if found.reader is None:
            raise UnreadableError(Unread(replace(found, holds="files")))
        actual = TAR if found.reader == "stream" else found
        container: Container = "tar" if actual is TAR else "zip"
        plain = seekable(member, self._scratch)
        listing = Listing(name, container, member.origin, self.budget, plain, outermost, zip_encoding, by_name)
        with Spool(self._scratch) as spool:
            fill(listing, found.reader, spool)
        listing.format = self._formats.recognise(name, [each.path for each in listing.members])
        if actual is not named and self._formats.candidates(name):
            message = f"is named as {named.name} but is {found.name}, so the usual tool cannot unpack it; rename it"
            listing.flaws.append(Finding.error(RuleId.BAD_ARCHIVE, name, message))
        return listing


def _is_tarball(member: Member, compression: FileFormat) -> bool:
    from packager.containers.compression import DECOMPRESSORS

    with open_stream(member.extent, member.size) as file, DECOMPRESSORS[compression](file) as stream:
        return recognise_format(stream.read(HEAD_SIZE), "") is TAR
