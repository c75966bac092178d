"""What `--replace` does differently for wheels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from packager.core.file_names import file_name, folder_of
from packager.ecosystems.python.format import WHEEL
from packager.ecosystems.python.libraries import is_generated_init, loader_for
from packager.ecosystems.python.metadata.record import dist_info_of
from packager.model.entry import Entry
from packager.model.tree import Tree
from packager.transforms.replacing.conventions import Conventions


@dataclass(frozen=True)
class WheelConventions(Conventions):
    will_repair: bool

    def describes_package(self, package: Tree, path: str) -> bool:
        if file_name(path) == "__init__.py":
            return is_generated_init(package.find(path))
        return path.partition("/")[0].endswith(".dist-info") or (
            path.endswith("/_native.py") and path in _loaders(package)
        )

    def product(self, tree: Tree) -> str:
        return tree.name.partition("-")[0] if tree.format is WHEEL else ""

    def updated(self, package: Tree, changed: Sequence[str]) -> Tree:
        """Write the generated loader again, since it lists each library's imports."""
        files, dist_info = {entry.path: entry for entry in package.entries}, dist_info_of(package)
        made = {}
        for loader, folder in _loaders(package).items():
            libraries = [each.at(file_name(path)) for path, each in files.items() if folder_of(path) == folder]
            made[loader] = Entry.made(
                loader, loader_for([each for each in libraries if each.blob.native], self.will_repair)
            )
        made = {path: entry for path, entry in made.items() if entry.blob.sha256 != files[path].blob.sha256}
        if record := files.get(f"{dist_info}/RECORD"):
            made[record.path] = Entry.made(record.path, _without_rows(record.blob.text, {*changed, *made}))
        return replace(package, entries=tuple(made.get(entry.path, entry) for entry in package.entries))


def _loaders(wheel: Tree) -> dict[str, str]:
    """The path of each loader that `pkg wheel` generated, and the folder of its libraries."""
    folders = WHEEL.preloaded_folders({entry.path: entry for entry in wheel.entries})
    return {f"{folder_of(folder)}/_native.py": folder for folder in folders}


def _without_rows(record: str, paths: set[str]) -> str:
    """The old RECORD is still compared with all other files, to find those that were changed by hand."""
    starts = tuple(spelling for path in paths for spelling in (f"{path},", f'"{path}",'))
    return "\n".join(line for line in record.split("\n") if not line.startswith(starts))
