"""Remember where the deflated form of a content is, so that it is not deflated again."""

from packager.model.blob import Blob
from packager.model.storage import Extent

_ALWAYS_KEPT_SIZE = 128 * 1024


class DeflateCache:
    """Its data has one compression level. To bound its memory, small files are kept only if all of them fit."""

    MOST_FILES = 65_536

    def __init__(self) -> None:
        self._extents: dict[bytes, Extent | None] = {}

    def get(self, blob: Blob) -> Extent | None:
        return self._extents.get(blob.identity)

    def has_room_for(self, files: int) -> bool:
        return len(self._extents) + files <= self.MOST_FILES

    def claim(self, blob: Blob, *, keep_small: bool = True) -> bool:
        """Whether the caller must deflate this content and call `add`, because no earlier claim will provide it."""
        if (identity := blob.identity) in self._extents:
            return False
        if keep_small or blob.size > _ALWAYS_KEPT_SIZE:
            self._extents[identity] = None
        return True

    def add(self, blob: Blob, extent: Extent) -> None:
        """Does nothing if the claim was not kept."""
        if (identity := blob.identity) in self._extents:
            self._extents[identity] = extent
