"""Scan inputs into trees, reading each file once, on all CPUs."""

import threading
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

from packager.containers.content import CorruptError, changed
from packager.containers.digest import digest
from packager.containers.file_formats import format_by_name
from packager.containers.folder_reader import file_member
from packager.containers.inputs import resolve_inputs
from packager.containers.listing import Listing, Member, unreadable
from packager.containers.threads import usable_cpus
from packager.containers.unpacking import Unpacker
from packager.core import progress
from packager.core.file_names import is_litter, matches
from packager.core.finding import Finding
from packager.core.platforms import Platform
from packager.core.rule_ids import RuleId
from packager.core.scratch import scratch_folder
from packager.core.text import listed
from packager.model.blob import Blob
from packager.model.entry import Entry
from packager.model.file_format import Unread
from packager.model.file_platforms import infer_os
from packager.model.format import Format
from packager.model.known_formats import KnownFormats
from packager.model.tree import Tree

_SMALL_FILE_SIZE = 128 * 1024
_WORTH_TWO_THREADS = 16 * 1024 * 1024
_COST_OF_A_FILE = 16 * 1024


class Scanner:
    """Use it in a `with` block. Blobs may be stored in its scratch folder, so they are readable only inside it.

    `skip` is for the command's own output, which must never be packed into itself. Without `hash_archives`, only the
    members of an opened archive are read, and its tree has no `file`. `exports` and `all_signatures` are passed to
    `read_binaries`.
    """

    def __init__(
        self,
        formats: KnownFormats,
        *,
        exports: bool = False,
        all_signatures: bool = True,
        hash_archives: bool = True,
        jobs: int | None = None,
        skip: Iterable[Path] = (),
    ) -> None:
        self._cleanup = ExitStack()
        self.scratch = self._cleanup.enter_context(scratch_folder())
        self.jobs = jobs or usable_cpus()
        self.formats = formats
        self._digest = partial(digest, exports=exports, all_signatures=all_signatures, known_classes={})
        self._hash_archives = hash_archives
        self._skip = [path.resolve() for path in (*skip, self.scratch)]
        self._unpacker = Unpacker(self.scratch, formats)
        self._blobs: dict[str, Blob] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    def scan(
        self,
        inputs: Iterable[str],
        opens: Collection[Format] = (),
        exclude: Sequence[str] = (),
        zip_encoding: str | None = None,
    ) -> list[Tree]:
        """A tree for each INPUT and for each archive inside one whose format is in `opens`, with platforms settled.

        Their order does not depend on that of the arguments. `PLAIN` in `opens` stands for zips and tarballs.

        Files in a folder that match `exclude` are never read. `zip_encoding` is the encoding of the names in a zip that
        does not state it.
        """
        listings = [
            (listing, each.stated)
            for each in resolve_inputs(inputs)
            for listing in self._unpacker.listings(
                each.path, opens, self._skip_filter(each.path, exclude), zip_encoding
            )
        ]
        self._read_listings([listing for listing, _ in listings])
        return [infer_os(self._tree(listing, stated)) for listing, stated in listings]

    def scan_archive(self, path: Path) -> Tree:
        """The files of one archive, none of them opened in turn, even if all of them are archives."""
        listing = self._unpacker.archive(path)
        self._read_listings([listing])
        return self._tree(listing, ())

    def scan_whole(self, files: Mapping[str, Path]) -> list[Tree]:
        """Exactly one tree for each file, which is read as if it had the given name. Nested archives stay closed."""
        listings = [self._unpacker.whole(name, path) for name, path in files.items()]
        self._read_listings(listings)
        return [infer_os(self._tree(listing, ())) for listing in listings]

    def scan_folder(self, path: Path) -> tuple[Entry, ...]:
        """The files of one folder, none of them opened as an archive."""
        listing = self._unpacker.folder(path, self._skip_filter(path, ()))
        self._read(listing.members)
        return self._tree(listing, ()).entries

    def scan_file(self, path: Path) -> Blob:
        """One file as it is now, never opened as an archive."""
        member = file_member(path)
        blob = self._digest(member, self.scratch, lambda done: None, self.formats)
        return self._with_unread(blob, member)

    def _skip_filter(self, folder: Path, exclude: Sequence[str]) -> Callable[[str], bool]:
        if not folder.is_dir():
            return lambda path: False
        top = folder.resolve()
        own = {path.relative_to(top).as_posix() for path in self._skip if path.is_relative_to(top)}
        return lambda path: path in own or matches(path, exclude)

    def _read_listings(self, listings: Sequence[Listing]) -> None:
        # An opened archive comes last, so that its scratch copy is read in place of its deflated form.
        members = [member for listing in listings for member in listing.members]
        archives = [listing.archive for listing in listings if listing.archive and self._hash_archives]
        self._read([*members, *archives])

    def _read(self, members: Iterable[Member]) -> None:
        unread = {member.origin: member for member in members if member.origin not in self._blobs}
        for member in unread.values():
            if self.formats.is_metadata(member.path):
                self._unpacker.budget.add_metadata(member)
        total = sum(member.size for member in unread.values())
        # Small files go in one batch: their time is spent in Python code, so several threads would only contend for the
        # GIL.
        batches = [[member] for member in unread.values() if member.size > _SMALL_FILE_SIZE]
        batches.append([member for member in unread.values() if member.size <= _SMALL_FILE_SIZE])
        # Start the largest batches first, so that no thread is still busy with one after the others finish.
        batches.sort(key=lambda batch: -sum(member.size + _COST_OF_A_FILE for member in batch))
        two_thread_size = max(total // (2 * self.jobs), _WORTH_TWO_THREADS) if self.jobs > 1 else total
        stopped = threading.Event()
        with progress.task("reading", total) as report:

            def advance(done: int) -> None:
                if stopped.is_set():
                    raise CancelledError
                report(done)

            with ThreadPoolExecutor(self.jobs) as pool:
                try:
                    results = pool.map(lambda batch: self._read_batch(batch, two_thread_size, advance), batches)
                    refusals = [refusal for result in results for refusal in result]
                finally:
                    stopped.set()
        if refusals:
            raise unreadable(refusals)

    def _read_batch(self, members: list[Member], two_thread_size: int, advance: progress.Advance) -> list[Finding]:
        """Scan these members. One larger than `two_thread_size` gets a second thread, or it would finish long after."""
        refusals = []
        for member in members:
            try:
                threads = 2 if member.size > two_thread_size else 1
                self._blobs[member.origin] = self._digest(member, self.scratch, advance, self.formats, threads=threads)
            except CorruptError as error:
                if member.modified is not None:
                    raise changed(member.origin) from error
                archive = member.origin.removesuffix(f"!/{member.path}")
                refusals.append(Finding(RuleId.BAD_ARCHIVE, "error", member.path, f"it is corrupt: {error}", archive))
        return refusals

    def _with_unread(self, blob: Blob, member: Member, *, is_input: bool = False) -> Blob:
        """Set `Blob.unread` if the file may hold code that the rules do not see.

        Data of an unknown format is normal inside a package, so it is marked only if it is an input by itself.
        """
        if blob.format is None or (blob.format.holds == "data" and not is_input):
            return blob
        if blob.static_library:
            platforms = listed(blob.static_library.targets)
            reason = f"of which pkg reads only the platform: {platforms}" if platforms else "which shows no platform"
            return replace(blob, unread=Unread(blob.format, reason))
        unread, classes = self._unpacker.unread(member, blob.format), self._unpacker.classes(member)
        return replace(blob, unread=unread, classes=classes, jar_files=self._unpacker.jar_files(member))

    def _entry(self, member: Member, listing: Listing) -> Entry:
        blob = self._blobs[member.origin]
        if listing.container == "file" and not (blob.format or blob.binaries):
            # A failed download leaves an empty file or a web page under the archive's name.
            blob = replace(blob, format=format_by_name(member.path))
        if blob.format and member.origin not in listing.opened and not is_litter(member.path):
            blob = self._with_unread(blob, member, is_input=listing.container == "file")
        return Entry(member.path, blob, member.executable)

    def _tree(self, listing: Listing, stated: tuple[Platform, ...]) -> Tree:
        files = [self._entry(member, listing) for member in listing.members]
        links = [Entry.linking(path, target, listing.origin_of(path)) for path, target in listing.links.items()]
        return Tree(
            name=listing.name,
            container=listing.container,
            format=listing.format,
            origin=listing.origin,
            entries=tuple(sorted([*files, *links], key=lambda entry: entry.path)),
            folders=tuple(sorted(listing.folders)),
            stated=stated,
            archive_size=listing.archive.size if listing.archive else None,
            file=self._blobs[listing.archive.origin] if listing.archive and self._hash_archives else None,
            flaws=tuple(replace(flaw, package=listing.name) for flaw in listing.flaws),
            warnings=tuple(replace(warning, package=listing.name) for warning in listing.warnings),
        )
