"""The context that every smoke test runs in."""

import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from packager.containers.content import extract
from packager.containers.scan import Scanner
from packager.core.programs import ProgramResult
from packager.core.resources import package_folder
from packager.ecosystems.smoke.errors import FailedError, NotRunError
from packager.ecosystems.smoke.libraries import Libraries
from packager.ecosystems.smoke.options import SmokeOptions
from packager.ecosystems.smoke.outside import Origins
from packager.ecosystems.smoke.runners.executables import is_script
from packager.ecosystems.smoke.runners.runner import Command, Invocation, Runner
from packager.ecosystems.smoke.search_path import preload_without_copies, without_copies
from packager.linking.package_view import PackageView
from packager.model.entry import Entry
from packager.model.layout import from_record
from packager.model.links import resolve_links
from packager.model.manifest import Artifact
from packager.model.tree import Tree

BIND_NOW = {"LD_BIND_NOW": "1", "DYLD_BIND_AT_LAUNCH": "1"}
"""The JVM and .NET bind a function at its first call, so they load a library that lacks one. This binds all at once."""
_FINISHED = "pkg: all loaded"
"""Each loading program prints this last. Status 0 is not enough, since a library can call `exit(0)` as it loads."""
_PATH_IN_LINE = re.compile(r"(?:[A-Za-z]:\\|/).*")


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

    @cached_property
    def view(self) -> PackageView:
        """Its binaries and their imports, for all platforms."""
        return PackageView(self.tree, named_layout=from_record(self.artifact.layout) if self.artifact.layout else None)


class Loaded(NamedTuple):
    output: str
    files: set[Path]
    """The files of the package that the process had loaded at its end, where the system tells."""


@dataclass(frozen=True, kw_only=True)
class SmokeRun:
    """The test of one package on one platform."""

    package: Package
    libraries: Libraries
    """Those of the package itself or, for a meta-package, of its dependency for this platform."""
    beside: tuple[Package, ...]
    """All the packages of the output folder."""
    runner: Runner
    scratch: Path
    options: SmokeOptions
    remarks: list[str] = field(default_factory=list)
    """What the result should say besides what was done, such as what was left out."""
    scripts: list[str] = field(default_factory=list)
    """The user's scripts that ran on this machine as they are, and so had to start any emulator themselves."""

    @property
    def ran_under(self) -> str | None:
        """None for this machine itself."""
        if self.scripts:
            return f"the script {self.scripts[0]}, in place of {self.runner.name}"
        return None if self.runner.is_native else self.runner.name

    def attempt(
        self, command: Command, settings: Mapping[str, str] | None = None, search: Iterable[Path] = ()
    ) -> ProgramResult:
        """Run a program, with `settings` added to its environment. A non-zero exit status does not raise.

        The system's loader also looks for libraries in the folders `search`.
        """
        return self.runner.run(self._invocation(command, settings, search, self.scratch))

    def load(
        self,
        loader: str,
        command: Command,
        libraries: Iterable[str],
        settings: Mapping[str, str] | None = None,
        search: Iterable[Path] = (),
    ) -> Loaded:
        """Run a program that loads libraries. Raises `FailedError` unless it loads them all, and from the package.

        The program reads `libraries.txt`. It lists the files in its memory in `loaded-before.txt` and `loaded.txt`.
        """
        self.write("libraries.txt", "".join(f"{library}\n" for library in libraries))
        before, after, origins = self.write("loaded-before.txt", ""), self.write("loaded.txt", ""), self.origins
        ended = require(self.attempt(command, {**BIND_NOW, **(settings or {})}, search), loader)
        if _FINISHED not in ended.output:
            raise FailedError(f"{loader} ended before everything was loaded", ended.last_lines)
        added = self._files_in(after) - self._files_in(before)
        origins.refuse_other_copies(added)
        return Loaded(ended.output, set(filter(origins.is_from_package, added)))

    def run_users_tests(
        self, command: Command, settings: Mapping[str, str], search: Iterable[Path], folder: Path
    ) -> ProgramResult:
        """Run the user's own tests in `folder`. Raises `FailedError` if they take a library from outside."""
        trace, origins = Path(tempfile.mkdtemp(prefix="trace-", dir=self.scratch)), self.origins
        ended, loaded = self.runner.run_traced(self._invocation(command, settings, search, folder), trace)
        origins.refuse_other_copies_in_trace(loaded)
        return ended

    @cached_property
    def origins(self) -> Origins:
        return Origins(self.libraries, self.scratch, self.write("started", "").stat().st_ctime_ns)

    def require_support_for(self, program: Path) -> None:
        """Raise `NotRunError` if the runner lacks a system library that `program` needs to load the package.

        A script runs outside the runner, so it is only recorded for the result.
        """
        if not self.runner.is_native and is_script(program):
            self.scripts.append(program.name)
        else:
            self.runner.require_libraries(self.libraries.system_imports)

    def require_start(self, ended: ProgramResult, runtime: Path) -> None:
        """Raise unless a named Python or JVM works. Under an emulator, its failure says nothing of the package."""
        if ended.status != 0 and not self.runner.is_native:
            raise NotRunError(f"{runtime} does not start: it {': '.join([ended.how_it_ended, *ended.last_lines[-1:]])}")
        require(ended, str(runtime))

    def remark(self, text: str | None) -> None:
        if text and text not in self.remarks:
            self.remarks.append(text)

    def write(self, name: str, text: str) -> Path:
        """Write a file into the scratch folder."""
        (self.scratch / name).write_bytes(text.encode(errors="surrogateescape"))
        return self.scratch / name

    def write_template(self, name: str, python_package: str = __package__) -> Path:
        """Copy the file `<name>.template` of a Python package into the scratch folder."""
        return self.write(name, (package_folder(python_package) / f"{name}.template").read_text(encoding="utf-8"))

    def unpack(self, entries: Iterable[Entry], folder: str = "unpacked") -> Path:
        """Extract files into the scratch folder. Symlinks to binaries become hard links, which need no privilege."""
        top = self.scratch / folder
        top.mkdir(exist_ok=True)
        written: dict[str, Path] = {}
        for entry in resolve_links(entries):
            if entry.link is not None or (path := top / entry.path).exists():
                continue
            if entry.blob.binaries and (first := written.setdefault(entry.blob.sha256, path)) != path:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.hardlink_to(first)
            else:
                extract(entry.blob, path)
                path.chmod(0o755 if entry.executable else 0o644)
        return top

    def _invocation(
        self, command: Command, settings: Mapping[str, str] | None, search: Iterable[Path], folder: Path
    ) -> Invocation:
        return Invocation(
            command=command,
            folder=folder,
            timeout=self.options.timeout,
            settings={**preload_without_copies(self.libraries.names), **(settings or {})},
            library_path=[*search, *self._library_path],
            packaged=self.libraries.names,
        )

    @cached_property
    def _library_path(self) -> list[Path]:
        folders = Path(tempfile.mkdtemp(prefix="links-", dir=self.scratch))
        return without_copies(self.runner.library_path(), self.libraries.names, folders)

    def _files_in(self, listing: Path) -> set[Path]:
        lines = listing.read_bytes().decode(errors="surrogateescape").splitlines()
        return {self.runner.locate(found[0]) for line in lines if (found := _PATH_IN_LINE.search(line))}


def require(ended: ProgramResult, program: str) -> ProgramResult:
    """Raise `FailedError` unless the program exited with status 0."""
    if ended.status != 0:
        raise FailedError(f"{program} {ended.how_it_ended}", ended.last_lines)
    return ended


def loaded(libraries: Sequence[object]) -> str:
    return f"loaded {len(libraries)} {'library' if len(libraries) == 1 else 'libraries'}"
