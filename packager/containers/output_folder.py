"""An output folder, updated so that its `release.json` never lists a file that is missing or has other content."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from packager.core.errors import PkgError
from packager.core.journal import Journal, finish_interrupted_change, has_journal
from packager.core.locking import locked
from packager.core.staging import PARTIAL_FILES, partial_path, replace_file
from packager.model.manifest import CHECKSUMS, MANIFEST, Manifest, checksum_list, read_manifest


class OutputFolder:
    """An output folder that this process has locked. Get one from `open_output_folder`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = stored_manifest(path)

    def staging_path(self) -> Path:
        """A temporary path for a file that `commit` will rename. The file is removed if it is never committed."""
        return partial_path(self.path)

    def commit(self, manifest: Manifest, staged: Mapping[str, Path]) -> None:
        """Rename staged files to their final names, delete the recorded files that `manifest` lacks, and write it.

        If this is interrupted, the next command that reads the folder completes it.
        """
        if folders := [str(self.path / name) for name in (*staged, MANIFEST, CHECKSUMS) if (self.path / name).is_dir()]:
            raise PkgError("a folder has the name of an output", details=folders, hint="move it away")
        dropped = self.manifest.file_names - manifest.file_names
        changing = dropped | (self.manifest.file_names & staged.keys())
        # First install a manifest without the files that are about to change, so that it stays accurate for other
        # programs, which do not read the journal.
        interim = self._stage_records(self.manifest.without(changing)) if changing else {}
        journal = Journal.begin(self.path, dropped, {**staged, **self._stage_records(manifest)})
        for name, partial in interim.items():
            replace_file(partial, self.path / name)
        journal.finish(self.path)
        self.manifest = manifest

    def _stage_records(self, manifest: Manifest) -> dict[str, Path]:
        checksums = checksum_list((each.name, each.sha256) for each in manifest.published)
        records = {}
        for name, content in ((CHECKSUMS, checksums), (MANIFEST, manifest.encode())):
            records[name] = self.staging_path()
            records[name].write_bytes(content)
        return records


class UnrecordedFolder(OutputFolder):
    """The parent folder of an output file that the user named explicitly. No `release.json` is written there."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = Manifest()

    def commit(self, manifest: Manifest, staged: Mapping[str, Path]) -> None:
        for name, partial in staged.items():
            replace_file(partial, self.path / name)


@contextmanager
def open_output_folder(path: Path, kind: type[OutputFolder] = OutputFolder) -> Iterator[OutputFolder]:
    """Lock an output folder, waiting for other commands if necessary, and clean up after an interrupted one."""
    with locked(path):
        finish_interrupted_change(path)
        _remove_partial_files(path)  # Do this first: a killed command's leftovers may be filling the disk.
        try:
            yield kind(path)
        finally:
            if not has_journal(path):
                _remove_partial_files(path)


def _remove_partial_files(folder: Path) -> None:
    for partial in folder.glob(PARTIAL_FILES):
        partial.unlink(missing_ok=True)


def stored_manifest(folder: Path) -> Manifest:
    """The folder's manifest, or an empty one if it has none yet."""
    return read_manifest(folder) if (folder / MANIFEST).exists() or has_journal(folder) else Manifest()
