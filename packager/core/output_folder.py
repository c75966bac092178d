"""An output folder, whose `release.json` is true at every moment."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import msgspec

from packager.core.locking import locked
from packager.core.manifest import CHECKSUMS, MANIFEST, Manifest, checksum_list, read_manifest
from packager.core.staging import PARTIAL_FILES, partial_path, write_whole


class OutputFolder:
    """A folder that this process alone is changing. Get one from `open_output_folder`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = stored_manifest(path)

    def staging_path(self) -> Path:
        """Where to write a file before `commit` names it. One that is never committed is removed."""
        return partial_path(self.path)

    def commit(self, manifest: Manifest, staged: Mapping[str, Path]) -> None:
        """Give staged files their names, delete the recorded files that `manifest` lacks, and store it."""
        dropped = self.manifest.file_names - manifest.file_names
        # Disown what is about to change first, so that a kill at any point leaves no false record.
        if changing := dropped | (self.manifest.file_names & staged.keys()):
            artifacts = tuple(each for each in self.manifest.artifacts if each.name not in changing)
            signatures = tuple(each for each in self.manifest.signatures if each.name not in changing)
            self._store(msgspec.structs.replace(self.manifest, artifacts=artifacts, signatures=signatures))
        for name in dropped:
            (self.path / name).unlink(missing_ok=True)
        for name, partial in staged.items():
            partial.replace(self.path / name)
        self._store(manifest)

    def _store(self, manifest: Manifest) -> None:
        write_whole(self.path / MANIFEST, manifest.encode())
        write_whole(self.path / CHECKSUMS, checksum_list((each.name, each.sha256) for each in manifest.published))
        self.manifest = manifest


class UnrecordedFolder(OutputFolder):
    """The folder around a file that the user named. It gets no `release.json`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = Manifest()

    def _store(self, manifest: Manifest) -> None:
        pass


@contextmanager
def open_output_folder(path: Path, kind: type[OutputFolder] = OutputFolder) -> Iterator[OutputFolder]:
    """Wait for other commands to leave the folder, then hold it."""
    with locked(path):
        try:
            yield kind(path)
        finally:
            # This also sweeps up after commands that were killed.
            for partial in path.glob(PARTIAL_FILES):
                partial.unlink(missing_ok=True)


def stored_manifest(folder: Path) -> Manifest:
    """The folder's manifest, or an empty one if it has none yet."""
    return read_manifest(folder) if (folder / MANIFEST).exists() else Manifest()
