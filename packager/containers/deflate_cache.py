"""Remember where the deflated form of a content is, so that it is not deflated again."""

from packager.model.blob import Blob
from packager.model.storage import Extent

_MOST_FILES = 32_768
_ALWAYS_KEPT_SIZE = 128 * 1024


class DeflateCache:
    """All its data has one compression level. To bound its memory, it takes no more small files once it is full."""

    def __init__(self) -> None:
        self._extents: dict[bytes, Extent | None] = {}

    def get(self, blob: Blob) -> Extent | None:
        return self._extents.get(blob.identity)

    def has_room_for(self, blob: Blob) -> bool:
        return len(self._extents) < _MOST_FILES or blob.size > _ALWAYS_KEPT_SIZE

    def claim(self, blob: Blob) -> bool:
        """Whether the caller must deflate this content and call `add`, because no earlier claim will provide it."""
        if blob.identity in self._extents:
            return False
        if self.has_room_for(blob):
            self._extents[blob.identity] = None
        return True

    def add(self, blob: Blob, extent: Extent) -> None:
        """Does nothing if there was no room for the claim."""
        if blob.identity in self._extents:
            self._extents[blob.identity] = extent
