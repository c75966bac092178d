"""Remember where the deflated form of a content is, so that it is not deflated again."""

from packager.model.blob import Blob
from packager.model.storage import Extent

Parts = tuple[Extent, ...]
"""A deflate stream. An extent that is not deflated is a part of the input that did not shrink, and is to be stored."""

_ALWAYS_KEPT_SIZE = 128 * 1024


class DeflateCache:
    """Maps a content to its deflate stream. Call `claim` before deflating a file, and `add` afterwards.

    One cache serves one compression level. To bound its memory, the writer keeps a package's small files in it only if
    it has room for all of them.
    """

    MOST_FILES = 65_536

    def __init__(self) -> None:
        self._streams: dict[bytes, Parts | None] = {}

    def get(self, blob: Blob) -> Parts | None:
        return self._streams.get(blob.identity)

    def has_room_for(self, files: int) -> bool:
        return len(self._streams) + files <= self.MOST_FILES

    def claim(self, blob: Blob, *, keep_small: bool = True) -> bool:
        """Whether the caller must deflate this content and call `add`, because no earlier claim will provide it."""
        if (identity := blob.identity) in self._streams:
            return False
        if keep_small or blob.size > _ALWAYS_KEPT_SIZE:
            self._streams[identity] = None
        return True

    def add(self, blob: Blob, parts: Parts) -> None:
        """Does nothing if the claim was not kept."""
        if (identity := blob.identity) in self._streams:
            self._streams[identity] = parts
