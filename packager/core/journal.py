"""Change several files of a folder atomically, even if the process is killed half-way.

The deletions and renames are written to a journal first. A command that finds a journal in the folder completes them.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Self

import msgspec

from packager.core.errors import PkgError
from packager.core.locking import locked
from packager.core.staging import PARTIAL_FILES, remove_file, replace_file, write_whole

JOURNAL = PARTIAL_FILES.replace("*", "journal")
_FileName = Annotated[str, msgspec.Meta(pattern=r"\A[^/\\:]*[^/\\:.]\Z")]


class Journal(msgspec.Struct, frozen=True):
    deletions: tuple[_FileName, ...]
    renames: dict[_FileName, _FileName]
    """Maps each new file's final name to its temporary name, in the order of renaming."""

    @classmethod
    def begin(cls, folder: Path, deletions: Iterable[str], staged: Mapping[str, Path]) -> Self:
        """Write the journal. Once it exists, the change will be completed, by this process or a later one."""
        journal = cls(tuple(sorted(deletions)), {name: partial.name for name, partial in staged.items()})
        write_whole(folder / JOURNAL, msgspec.json.encode(journal))
        return journal

    def finish(self, folder: Path) -> None:
        waiting = {name: partial for name, partial in self.renames.items() if (folder / partial).exists()}
        # Delete only if no file has been renamed yet. On a case-insensitive file system, repeating the deletion of
        # `A.zip` would remove a new `a.zip`.
        for name in self.deletions if waiting == self.renames else ():
            remove_file(folder / name)
        for name, partial in waiting.items():
            replace_file(folder / partial, folder / name)
        remove_file(folder / JOURNAL)


def has_journal(folder: Path) -> bool:
    return (folder / JOURNAL).exists()


def recover_folder(folder: Path) -> None:
    """Wait for a change that is under way, or finish an interrupted one. For commands that only read the folder."""
    if has_journal(folder):
        with locked(folder):
            finish_interrupted_change(folder)


def finish_interrupted_change(folder: Path) -> None:
    """Carry out the folder's journal, if it has one. The caller must hold the folder's lock."""
    if not has_journal(folder):
        return
    try:
        journal = msgspec.json.decode((folder / JOURNAL).read_bytes(), type=Journal)
    except msgspec.DecodeError as error:
        hint = "delete it, and package again with --clean"
        raise PkgError(f"{folder / JOURNAL} is damaged", details=[str(error)], hint=hint) from error
    journal.finish(folder)
