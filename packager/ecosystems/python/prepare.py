"""Get a wheel output ready for its planner: build source folders, and read the `[project]` table."""

import logging
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from packager.containers.inputs import expand, resolve_inputs, split_platform
from packager.core.errors import PkgError
from packager.core.file_names import matches
from packager.core.locking import LOCK
from packager.core.programs import run_program
from packager.ecosystems.python.options import WheelSpec

log = logging.getLogger(__name__)
# setuptools would ship whatever an earlier run has left in these.
_STALE = ["/build/lib", "/build/lib.*", "/build/bdist.*"]


def prepare(spec: WheelSpec, scratch: Path) -> WheelSpec:
    """The spec with source folders replaced by built wheels, and `project` by a folder of generated metadata."""
    project = spec.project
    if project:
        from packager.ecosystems.python.project import write_dist_info

        folder = Path(tempfile.mkdtemp(dir=scratch)) / "project"
        write_dist_info(Path(project), folder / "project.dist-info")
        project = str(folder)
    resolve_inputs(spec.inputs)  # Report a mistyped input before starting a long build.
    inputs = [each for argument in spec.inputs for each in _build_source_folders(argument, spec, scratch)]
    return replace(spec, inputs=tuple(inputs), project=project)


def _build_source_folders(argument: str, spec: WheelSpec, scratch: Path) -> list[str]:
    _, pattern = split_platform(argument)
    paths = expand(pattern)
    if not any(map(_is_source, paths)):
        return [argument]
    stated = argument.removesuffix(pattern)
    return [f"{stated}{_build(path, spec, scratch) if _is_source(path) else path}" for path in paths]


def _is_source(path: Path) -> bool:
    return path.is_dir() and any((path / name).is_file() for name in ("pyproject.toml", "setup.py"))


def _build(source: Path, spec: WheelSpec, scratch: Path) -> Path:
    """Build from a copy, since every backend writes into the folder that it builds."""
    log.info("building %s", source)
    work = Path(tempfile.mkdtemp(dir=scratch))
    copy = _copy(source.resolve(), work / "source", scratch.resolve())
    options = [f"--config-setting={setting}" for setting in spec.config_settings]
    options += [] if spec.build_isolation else ["--no-isolation"]
    command: list[str | Path] = [sys.executable, "-m", "build", "--wheel", "--outdir", work, *options, copy]
    ended = run_program(command, folder=work, contained=True)
    shutil.rmtree(work / "source", ignore_errors=True)
    if ended.status:
        hint = "--debug shows all of its output" + ("; --no-build-isolation downloads nothing" * spec.build_isolation)
        raise PkgError(f"cannot build a wheel from {source}", details=ended.last_lines, hint=hint)
    return next(work.glob("*.whl"))


def _copy(source: Path, into: Path, scratch: Path) -> Path:
    def unwanted(folder: str, names: list[str]) -> list[str]:
        paths = (Path(folder, name) for name in names)
        return [
            path.name
            for path in paths
            if path == scratch
            or matches(path.relative_to(source).as_posix(), _STALE)
            or _is_environment_or_output(path)
        ]

    try:
        return Path(shutil.copytree(source, into / source.name, symlinks=True, ignore=unwanted))
    except shutil.Error as error:
        raise PkgError(f"cannot copy {source} to build it", details=[why for _, _, why in error.args[0]]) from error


def _is_environment_or_output(path: Path) -> bool:
    """Whether `path` is a virtual environment, an output folder or its lock file, which cannot be read on Windows."""
    return path.name == LOCK or (path.is_dir() and any((path / mark).is_file() for mark in ("pyvenv.cfg", LOCK)))
