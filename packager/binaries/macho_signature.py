"""Read a Mach-O file's code signature, and compare its hashes with the pages as the kernel does when it maps them.

Who signed the hashes is not checked.
"""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from macholib import mach_o

from packager.binaries.facts import DamagedBinaryError
from packager.binaries.macho_image import MachOImage
from packager.binaries.region import Region

_EMBEDDED_SIGNATURE, _CODE_DIRECTORY = 0xFADE0CC0, 0xFADE0C02
_DIRECTORY_SLOTS = (0, *range(0x1000, 0x1005))
_SIGNER_SLOT = 0x10000
_BLOB_HEADER_SIZE = 8
_MOST_SLOTS = 64
_HASHES = {1: ("sha1", 20), 3: ("sha256", 20), 2: ("sha256", 32), 4: ("sha384", 48)}
"""The algorithm and the stored length of each hash type. Of several, the kernel uses the last in this order."""
_PAGE_BITS = range(12, 17)
_BYTES_AT_ONCE = 2**18


class CodeDirectory(NamedTuple):
    """A hash of each page of the signed code."""

    hash_type: int
    page_size: int
    code: Region
    hashes: Region

    def stale_pages(self) -> Iterator[tuple[int, bytes]]:
        """The number and the true hash of each page whose stored hash is wrong."""
        algorithm, hash_size = _HASHES[self.hash_type]
        new_hash, stored = getattr(hashlib, algorithm), self.hashes.records(f"{hash_size}s")
        for start in range(0, self.code.size, _BYTES_AT_ONCE):
            pages = memoryview(self.code.peek(start, _BYTES_AT_ONCE))
            for offset in range(0, len(pages), self.page_size):
                digest = new_hash(pages[offset : offset + self.page_size]).digest()[:hash_size]
                if (digest,) != next(stored):
                    yield (start + offset) // self.page_size, digest


class Signature(NamedTuple):
    content: Region
    directories: tuple[CodeDirectory, ...]
    """One for each hash type, and at least one."""
    has_unknown_directory: bool
    is_ad_hoc: bool
    """It names no signer: the blob for the signer's CMS message is missing or empty."""


def read_signature(image: MachOImage) -> Signature | None:
    """None if the file has no signature, or a garbled one."""
    for command in image.commands(mach_o.LC_CODE_SIGNATURE)[:1]:
        with suppress(DamagedBinaryError):
            return _parse(image.file.part(command.word(0), command.word(1), "the signature"), image.file)
    return None


def signature_fault(image: MachOImage) -> str | None:
    """Why the code signature does not fit the file. None if it does, or if there is none."""
    if not (signature := read_signature(image)):
        return "it is cut short or garbled" if image.commands(mach_o.LC_CODE_SIGNATURE) else None
    directory = max(signature.directories, key=lambda each: list(_HASHES).index(each.hash_type))
    for page, _ in directory.stale_pages():
        return f"the page at byte {image.file.start + page * directory.page_size:,} has changed"
    return None


def _parse(content: Region, file: Region) -> Signature | None:
    magic, _, count = content.unpack(">III", 0)
    if magic != _EMBEDDED_SIGNATURE or count > _MOST_SLOTS:
        return None
    index = list(content.part(12, 8 * count, "its index").records(">II"))
    directories = [_code_directory(content, offset, file) for slot, offset in index if slot in _DIRECTORY_SLOTS]
    signer_sizes = [content.unpack(">4xI", offset)[0] for slot, offset in index if slot == _SIGNER_SLOT]
    known, is_ad_hoc = tuple(filter(None, directories)), all(size <= _BLOB_HEADER_SIZE for size in signer_sizes)
    return Signature(content, known, None in directories, is_ad_hoc) if known else None


def _code_directory(signature: Region, offset: int, file: Region) -> CodeDirectory | None:
    """None unless it has one hash of a known type for each page."""
    magic, hashes_at, pages, size, hash_size, hash_type, page_bits = signature.unpack(">I12xI8xIIBBxB", offset)
    is_known = magic == _CODE_DIRECTORY and hash_type in _HASHES and hash_size == _HASHES[hash_type][1]
    if not (is_known and page_bits in _PAGE_BITS and 0 < pages == -(-size >> page_bits)):
        return None
    hashes = signature.part(offset + hashes_at, pages * hash_size, "its hashes")
    return CodeDirectory(hash_type, 1 << page_bits, file.part(0, size, "the signed code"), hashes)
