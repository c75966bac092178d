"""Keep one job's notes joined with what the other jobs of the release have written to a store."""

from packager.publish.notes import Notes
from packager.publish.release_store import ReleaseStore
from packager.publish.stored_notes import ShowsNotes, StoredNotes


class JointNotes:
    def __init__(self, store: ReleaseStore, own: Notes | None) -> None:
        """`own` is None for a store that shows no notes."""
        self._store = store
        self._own = own or Notes()
        self._stored: StoredNotes | None = None
        self.current = self._own
        """The notes to write."""

    def refresh(self, *, replaces_build: bool) -> None:
        """Call this after each `read_inventory`. Nothing is kept of a build that is being replaced."""
        if isinstance(self._store, ShowsNotes):
            self._stored = None if replaces_build else self._store.read_notes()
            self.current = self._own.continuing(self._stored)

    @property
    def was_overwritten(self) -> bool:
        """Whether the stored notes lack this job's part, because another job wrote its own at the same moment."""
        stored = self._stored
        return bool(stored and stored.record and not stored.is_edited and stored.record != self.current.record)
