"""The context that every smoke test runs in, and the exceptions for a test that fails or cannot run."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import resources
from pathlib import Path

from packager.containers.content import extract
from packager.containers.scan import Scanner
from packager.core.programs import ProgramResult, child_environment, run_program
from packager.ecosystems.smoke.options import SmokeOptions
from packager.model.entry import Entry
from packager.model.links import resolve_links
from packager.model.manifest import Artifact
from packager.model.tree import Tree

_FINISHED = "pkg: all loaded"
"""Each loading program prints this last. Status 0 is not enough, since a library can call `exit(0)` as it loads."""


class FailedError(Exception):
    """The package does not work here."""

    def __init__(self, message: str, output: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.output = tuple(output)


class NotRunError(Exception):
    """This machine cannot test the package. The message says why."""


@dataclass(frozen=True)
class Package:
    """A finished file. It is scanned only if a smoke test looks inside."""

    artifact: Artifact
    path: Path
    scanner: Scanner
    belongs_to: str
    """The name of the package that this file belongs to. For a package, its own name."""

    @cached_property
    def tree(self) -> Tree:
        return self.scanner.scan([str(self.path)])[0]


@dataclass(frozen=True, slots=True, kw_only=True)
class SmokeRun:
    package: Package
    libraries: tuple[Entry, ...]
    """The libraries to load on this machine, each after those that it imports."""
    beside: tuple[Package, ...]
    """All the packages of the output folder."""
    scratch: Path
    options: SmokeOptions

    def attempt(
        self, command: Sequence[str | Path], settings: Mapping[str, str] | None = None, folder: Path | None = None
    ) -> ProgramResult:
        """Run a program, with `settings` added to its environment. A non-zero exit status does not raise."""
        return run_program(
            command,
            folder=folder or self.scratch,
            environment=child_environment(settings),
            timeout=self.options.timeout,
            contained=True,
        )

    def load(
        self, loader: str, command: Sequence[str | Path], settings: Mapping[str, str] | None = None
    ) -> ProgramResult:
        """Run a program that loads the libraries. Raises `FailedError` unless it succeeds and reaches its last line."""
        ended = require(self.attempt(command, settings), loader)
        if _FINISHED not in ended.output:
            raise FailedError(f"{loader} ended before everything was loaded", ended.last_lines)
        return ended

    def write(self, name: str, text: str) -> Path:
        """Write a file into the scratch folder."""
        (self.scratch / name).write_bytes(text.encode())
        return self.scratch / name

    def write_template(self, name: str, python_package: str = __package__) -> Path:
        """Copy the file `<name>.template` of a Python package into the scratch folder."""
        return self.write(name, (resources.files(python_package) / f"{name}.template").read_text(encoding="utf-8"))

    def unpack(self, tree: Tree) -> Path:
        """Extract a tree into the scratch folder. Symlinks to binaries become hard links, which need no privilege."""
        top = self.scratch / "unpacked"
        top.mkdir()
        written: dict[str, Path] = {}
        for entry in resolve_links(tree.entries):
            if entry.link is not None or (path := top / entry.path).exists():
                continue
            if entry.blob.binaries and (first := written.setdefault(entry.blob.sha256, path)) != path:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.hardlink_to(first)
            else:
                extract(entry.blob, path)
                path.chmod(0o755 if entry.executable else 0o644)
        return top


def require(ended: ProgramResult, program: str) -> ProgramResult:
    """Raise `FailedError` unless the program exited with status 0."""
    if ended.status != 0:
        raise FailedError(f"{program} {ended.how_it_ended}", ended.last_lines)
    return ended


def library_path(folders: Iterable[Path]) -> dict[str, str]:
    """The environment variable that makes the system's loader search these folders first."""
    variable = {"win32": "PATH", "darwin": "DYLD_LIBRARY_PATH"}.get(sys.platform, "LD_LIBRARY_PATH")
    return {variable: os.pathsep.join(filter(None, [*dict.fromkeys(map(str, folders)), os.environ.get(variable)]))}


def loaded(libraries: Sequence[object]) -> str:
    return f"loaded {len(libraries)} {'library' if len(libraries) == 1 else 'libraries'}"
