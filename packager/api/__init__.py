"""The Python API: each function turns its arguments into the values that a command's options make, and runs that step.

All raise `PkgError`, which has `message`, `details`, `hint` and `findings`. None prints; they log to `packager`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar, Unpack

import msgspec

from packager.api.keywords import (
    ArchiveKeywords,
    CheckKeywords,
    MergeKeywords,
    ReleaseKeywords,
    RunKeywords,
    StampKeywords,
    StrPath,
)
from packager.checks.expectations import Expectations
from packager.core.errors import PkgError, UsageError, nearest
from packager.core.stamp import Stamp
from packager.core.stamping import StampRequest, take_stamp
from packager.core.toml_files import Table, convert
from packager.formats.archive import ArchiveOutput
from packager.formats.jar import JarOutput
from packager.formats.output import Output
from packager.steps import build as building
from packager.steps import check as checking
from packager.steps import inspect as inspecting
from packager.steps import release as releasing
from packager.steps.package import Packaged, Run, package

__all__ = ["PkgError", "UsageError", "archive", "build", "check", "inspect", "merge", "release", "stamp"]

T = TypeVar("T", bound=Table)
_PATHS = ("source", "version_file", "out")


def stamp(**options: Unpack[StampKeywords]) -> Stamp:
    """Name this build, as `pkg version` does."""
    return take_stamp(_stamp_request(_given(options, StampKeywords)))


def merge(*inputs: StrPath, **options: Unpack[MergeKeywords]) -> Packaged:
    """Merge drops, JARs or loose libraries into a fat JAR, as `pkg merge-jars` does."""
    return _package(JarOutput, inputs, _given(options, MergeKeywords))


def archive(*inputs: StrPath, **options: Unpack[ArchiveKeywords]) -> Packaged:
    """Make zips or tarballs of install trees, as `pkg archive` does."""
    return _package(ArchiveOutput, inputs, _given(options, ArchiveKeywords))


def build(
    config: StrPath = "pkg.toml",
    *,
    only: Sequence[str] = (),
    settings: Sequence[str] = (),
    release: bool = True,
    **options: Unpack[RunKeywords],
) -> building.Built:
    """Run a config, as `pkg build` does. `settings` are its `--set KEY=VALUE` options."""
    given = _given(options, RunKeywords)
    request = building.BuildRequest(
        config=Path(config),
        only=[only] if isinstance(only, str) else only,
        assignments=[settings] if isinstance(settings, str) else settings,
        expect=_table(Expectations, given),
        release=release,
    )
    return building.build(request, _run(given))


def inspect(*paths: StrPath) -> inspecting.Inspection:
    """Read what the binaries in packages or folders are and need, as `pkg inspect` does."""
    return inspecting.inspect(*paths)


def check(
    *paths: StrPath, layout: StrPath | None = None, variant: str | None = None, **options: Unpack[CheckKeywords]
) -> checking.Verdict:
    """Run every rule, as `pkg check` does. A package that fails is no exception: look at `passed`."""
    expect = _table(Expectations, _given(options, CheckKeywords))
    return checking.check(paths, expect, layout=str(layout) if layout else None, variant=variant)


def release(*files: StrPath, **options: Unpack[ReleaseKeywords]) -> releasing.Released:
    """Publish output folders or the given files, as `pkg release` does. `folders` is its `--from`."""
    given = _given(options, ReleaseKeywords)
    return releasing.release(_table(releasing.ReleaseRequest, given | {"files": files}), _stamp_request(given))


def _given(options: Mapping[str, Any], known: type) -> dict[str, Any]:
    for name in options.keys() - known.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument `{name}`; {nearest(name, known.__annotations__)}")
    return {name: Path(value) if name in _PATHS else value for name, value in options.items() if value is not None}


def _package(kind: type[Output], inputs: Sequence[StrPath], given: dict[str, Any]) -> Packaged:
    output = msgspec.structs.replace(_table(kind, given | {"inputs": inputs}), expect=_table(Expectations, given))
    return package([output], _run(given))


def _table(shape: type[T], given: Mapping[str, Any]) -> T:
    keys = {field.encode_name: given[field.name] for field in msgspec.structs.fields(shape) if field.name in given}
    return convert(keys, shape, "an argument")


def _run(given: Mapping[str, Any]) -> Run:
    return Run(stamp=_stamp_request(given), **_own(Run, given))


def _stamp_request(given: Mapping[str, Any]) -> StampRequest:
    return StampRequest(**_own(StampRequest, given))


def _own(shape: type[Run | StampRequest], given: Mapping[str, Any]) -> dict[str, Any]:
    return {field.name: given[field.name] for field in fields(shape) if field.name in given}
