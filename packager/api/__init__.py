"""The Python API: each function turns its arguments into the values that a command's options make, and runs that step.

All raise `PkgError`, which has `message`, `details`, `hint` and `findings`. None prints; they log to `packager`.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from datetime import datetime
from pathlib import PurePath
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
from packager.core.errors import PkgError, UsageError, nearest
from packager.core.file_names import typed_path
from packager.core.stamp import Stamp
from packager.core.stamping import StampRequest, take_stamp
from packager.core.toml_files import Table, convert
from packager.ecosystems.archive.plan import ArchiveSpec
from packager.ecosystems.java.plan import JarSpec
from packager.model.output import OutputSpec
from packager.model.policy import Policy
from packager.steps import build as building
from packager.steps import check as checking
from packager.steps import inspect as inspecting
from packager.steps import release as releasing
from packager.steps.package import Packaged, Run, package

__all__ = ["PkgError", "UsageError", "archive", "build", "check", "inspect", "merge", "release", "stamp"]

T = TypeVar("T", bound=Table)
_PATHS = ("source", "version_file", "out")
Paths = StrPath | Iterable[StrPath]


def stamp(**options: Unpack[StampKeywords]) -> Stamp:
    """Name this build, as `pkg version` does."""
    return take_stamp(_stamp_request(_given(options, StampKeywords)))


def merge(*inputs: Paths, **options: Unpack[MergeKeywords]) -> Packaged:
    """Merge drops, JARs or loose libraries into a fat JAR, as `pkg merge-jars` does."""
    return _package(JarSpec, inputs, _given(options, MergeKeywords))


def archive(*inputs: Paths, **options: Unpack[ArchiveKeywords]) -> Packaged:
    """Make zips or tarballs of install trees, as `pkg archive` does."""
    return _package(ArchiveSpec, inputs, _given(options, ArchiveKeywords))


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
        config=typed_path(str(config)),
        only=[only] if isinstance(only, str) else only,
        assignments=[settings] if isinstance(settings, str) else list(settings),
        expect=_table(Policy, given),
        release=release,
    )
    return building.build(request, _run(given))


def inspect(*paths: Paths, allow: Sequence[str] = (), zip_encoding: str | None = None) -> inspecting.Inspection:
    """Read what the binaries in packages or folders are and need, as `pkg inspect` does."""
    return inspecting.inspect(*_flat(paths), allow=_table(Policy, {"allow": allow}).allow, zip_encoding=zip_encoding)


def check(
    *paths: Paths,
    layout: StrPath | None = None,
    variant: str | None = None,
    zip_encoding: str | None = None,
    **options: Unpack[CheckKeywords],
) -> checking.CheckResult:
    """Run every rule, as `pkg check` does. A package that fails is no exception: look at `passed`."""
    expect = _table(Policy, _given(options, CheckKeywords))
    return checking.check(
        _flat(paths), expect, layout=str(layout) if layout else None, variant=variant, zip_encoding=zip_encoding
    )


def release(*files: Paths, **options: Unpack[ReleaseKeywords]) -> releasing.Released:
    """Publish output folders or the given files, as `pkg release` does. `folders` is its `--from`."""
    given = _given(options, ReleaseKeywords)
    # An empty glob must not publish `dist` in its place.
    request = _table(releasing.ReleaseRequest, given | {"files": _flat(files) if files else ()})
    return releasing.release(request, _stamp_request(given))


def _given(options: Mapping[str, Any], known: type) -> dict[str, Any]:
    for name in options.keys() - known.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument `{name}`; {nearest(name, known.__annotations__)}")
    given = {name: value for name, value in options.items() if value is not None}
    if isinstance(given.get("time"), datetime):
        given["time"] = given["time"].isoformat()
    return {name: typed_path(os.fspath(value)) if name in _PATHS else value for name, value in given.items()}


def _flat(paths: Iterable[Paths]) -> list[str]:
    flat = [os.fspath(path) for each in paths for path in ([each] if isinstance(each, str | PurePath) else each)]
    if not flat:
        raise UsageError("no path was given", hint="did a glob match nothing?")
    return flat


def _package(kind: type[OutputSpec], inputs: Sequence[Paths], given: dict[str, Any]) -> Packaged:
    output = _table(kind, given | {"inputs": _flat(inputs)})
    return package([msgspec.structs.replace(output, expect=_table(Policy, given))], _run(given))


def _table(shape: type[T], given: Mapping[str, Any]) -> T:
    keys = {field.encode_name: given[field.name] for field in msgspec.structs.fields(shape) if field.name in given}
    try:
        return convert(keys, shape, "an argument")
    except PkgError as error:
        raise UsageError("; ".join(error.details)) from None


def _run(given: Mapping[str, Any]) -> Run:
    return Run(stamp=_stamp_request(given), **_own(Run, given))


def _stamp_request(given: Mapping[str, Any]) -> StampRequest:
    return StampRequest(**_own(StampRequest, given))


def _own(shape: type[Run | StampRequest], given: Mapping[str, Any]) -> dict[str, Any]:
    own = {field.name: given[field.name] for field in fields(shape) if field.name in given}
    for name, value in own.items():
        # To Python, dry_run="false" would be true.
        if not isinstance(value, RunKeywords.__annotations__[name]):
            raise UsageError(f"`{name}` cannot be the {type(value).__name__} {value!r}")
    return own
