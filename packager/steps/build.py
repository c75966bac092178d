"""Run a `pkg.toml`: package, then sign, then release."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from packager.config.loading import Config, StampSettings, chosen_outputs, load_config
from packager.containers.inputs import resolve_inputs
from packager.core.file_names import typed_path
from packager.core.stamping import StampRequest
from packager.model.output import OutputSpec
from packager.model.policy import Policy
from packager.steps.package import Packaged, Run, package
from packager.steps.superseding import ConfigRun

if TYPE_CHECKING:
    from packager.steps.release import Released

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Built(Packaged):
    release: "Released | None" = None
    """None unless the config has a `[release]` table that was carried out."""


@dataclass(frozen=True, slots=True, kw_only=True)
class BuildRequest:
    """The options of `pkg build`. What they say prevails over the config."""

    config: Path = Path("pkg.toml")
    only: Sequence[str] = ()
    assignments: Sequence[str] = ()
    expect: Policy = Policy()  # noqa: RUF009 - it is frozen.
    release: bool = True


def build(request: BuildRequest, run: Run) -> Built:
    config = load_config(request.config, request.assignments)
    outputs = [_expecting(output, request.expect) for output in chosen_outputs(config.output, request.only)]
    level = config.level if run.level is None else run.level
    run = replace(
        run, out=run.out or typed_path(config.out), level=level, stamp=_stamp_request(config.stamp, run.stamp)
    )
    is_recorded = not (run.dry_run or run.file)
    if is_recorded:
        _fail_early(config, request.release)
    elif config.sign or (config.release and request.release):
        log.warning("[sign] and [release] are left out %s", "of a dry run" if run.dry_run else "where -o names a file")
    # One message for the missing inputs of all outputs, before any is read.
    resolve_inputs(dict.fromkeys(each for output in outputs for each in (*output.inputs, *output.bundle_from)))
    is_whole = len(outputs) == len(config.output)
    packaged = package(outputs, run, ConfigRun(request.config, tuple(request.assignments), is_whole))
    if is_recorded and config.sign:
        from packager.steps.sign import sign_folder

        sign_folder(run.path, _path(config.sign.key), config.sign.profiles, run.stamp)
    released = _release(config, run) if is_recorded and request.release else None
    return Built(packaged.artifacts, packaged.findings, packaged.stamp, released)


def _fail_early(config: Config, releasing: bool) -> None:
    """A missing key or token should not wait for the packaging."""
    if config.sign:
        from packager.steps.sign import ready_signers

        ready_signers(_path(config.sign.key), config.sign.profiles)
    if config.release and releasing:
        from packager.steps.release import connected

        connected(config.release)


def _release(config: Config, run: Run) -> "Released | None":
    if not (request := config.release):
        return None
    from packager.steps.release import release

    key = request.key or (config.sign.key if config.sign else None)
    return release(msgspec.structs.replace(request, folders=(str(run.path), *request.folders), key=key), run.stamp)


def _expecting(output: OutputSpec, given: Policy) -> OutputSpec:
    """Lists are added to, so that a refusal's last line can be pasted; any other value is replaced."""
    changes = {
        name: (*getattr(output.expect, name), *value) if isinstance(value, tuple) else value
        for name, value in msgspec.structs.asdict(given).items()
        if value
    }
    return msgspec.structs.replace(output, expect=msgspec.structs.replace(output.expect, **changes))


def _stamp_request(settings: StampSettings, given: StampRequest) -> StampRequest:
    if given.version is None and given.version_file is None:
        given = replace(given, version=settings.version, version_file=_path(settings.version_file))
    return replace(given, source=given.source or _path(settings.source), nightly=given.nightly or settings.nightly)


def _path(text: str | None) -> Path | None:
    return typed_path(text) if text else None
