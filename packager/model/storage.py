"""Where a file's bytes are, and a compact form of that for packages with very many files."""

import functools

import msgspec


class Extent(msgspec.Struct, frozen=True, gc=False):
    """A range of bytes in a file on disk, either uncompressed or a raw deflate stream."""

    file: str
    offset: int
    length: int
    deflated: bool = False
    crc: int | None = None
    """The CRC of the stored bytes, before any inflating. Once it is set, every later read is compared with it."""


class Storage(msgspec.Struct, frozen=True, gc=False):
    """The part of an origin and of an extent that all files of one folder or archive share."""

    prefix: str = ""
    """What comes before a file's name in its origin, such as `drop.zip!/`."""
    archive: str | None = None
    """The file on disk that holds the bytes. None for a loose file, whose origin is its path on disk."""
    deflated: bool = False

    def extent(self, name: str, offset: int, length: int, crc: int | None = None) -> Extent:
        return Extent(self.archive or self.prefix + name, offset, length, self.deflated, crc)


_shared_storage = functools.lru_cache(maxsize=64)(Storage)


def locate(origin: str, path: str, extent: Extent) -> tuple[Storage, str]:
    """Split a file's origin into its storage and a name.

    The name is the string `path` itself wherever the origin ends in it, so that it takes no memory of its own.
    """
    name = path if origin.endswith(path) else origin
    is_loose = extent.file == origin and not extent.offset
    archive = None if is_loose else extent.file
    return _shared_storage(origin[: len(origin) - len(name)], archive, extent.deflated), name
