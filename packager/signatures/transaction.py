"""Collect the changes that signing makes in a scratch folder, and apply them to the output folder atomically."""

import shutil
from pathlib import Path

from msgspec.structs import replace

from packager.containers.output_folder import OutputFolder
from packager.core.errors import PkgError
from packager.core.file_names import require_file_name
from packager.model.manifest import Artifact, Signature, file_sha256


class SigningTransaction:
    def __init__(self, folder: OutputFolder, scratch: Path) -> None:
        self.manifest = folder.manifest
        self._folder = folder
        self._scratch = scratch
        self._states = {path: _state(path) for path in (self.path(each.name) for each in self.manifest.published)}
        """Each file's state when its digest was computed or checked, so that `commit` can detect later changes."""

    def path(self, name: str) -> Path:
        """The file's current path: in the scratch folder if it was changed, else in the output folder."""
        return self._scratch / name if self.is_new(name) else self._folder.path / name

    def is_new(self, name: str) -> bool:
        return (self._scratch / name).exists()

    def read(self, name: str) -> bytes | None:
        return self.path(name).read_bytes() if self.path(name).is_file() else None

    def write(self, name: str, content: bytes) -> None:
        require_file_name(name, "signing would make")
        if content != self.read(name):
            (self._scratch / name).write_bytes(content)

    def editable(self, name: str) -> Path:
        """The path of a copy that may be modified. Call `record` after modifying it."""
        if not self.is_new(name):
            shutil.copyfile(self._folder.path / name, self._scratch / name)
        return self._scratch / name

    def record(self, name: str, kind: str) -> Artifact:
        """Record a file's current size and digest in the manifest."""
        self._states[self.path(name)] = _state(self.path(name))
        size, sha256 = self.path(name).stat().st_size, file_sha256(self.path(name))
        known = next((each for each in self.manifest.artifacts if each.name == name), None)
        artifact = (
            replace(known, size=size, sha256=sha256)
            if known
            else Artifact(name=name, kind=kind, size=size, sha256=sha256)
        )
        self.manifest = self.manifest.adding([artifact])
        return artifact

    def set_signatures(self, signatures: list[Signature]) -> None:
        """Replace the manifest's signatures. If two have the same name, the later one wins."""
        by_name = {signature.name: signature for signature in signatures}
        self.manifest = replace(self.manifest, signatures=tuple(by_name[name] for name in sorted(by_name)))

    def commit(self) -> list[str]:
        """Apply the changes to the output folder. Returns the names of the recorded files that are new or changed."""
        if touched := [path.name for path, state in self._states.items() if _state(path) != state]:
            hint = "let other programs finish with the folder, and check that no signer changes the file that it reads"
            raise PkgError("files changed while they were being signed", details=touched, hint=hint)
        changed = sorted(filter(self.is_new, self.manifest.file_names))
        staged = {name: shutil.copyfile(self.path(name), self._folder.staging_path()) for name in changed}
        self._folder.commit(self.manifest, staged)
        return changed


def _state(path: Path) -> tuple[int, int, int] | None:
    """Inode, size and modification time, which reveal a change to the file far faster than hashing it again."""
    if not path.is_file():
        return None
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns
