"""Run a `pkg.toml`: package, then sign, then release."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from packager.config.loading import Config, load_config
from packager.containers.inputs import resolve_inputs
from packager.core.options import option, overridden
from packager.model.policy import Policy
from packager.model.run_options import RunOptions
from packager.signatures.options import SignRequest
from packager.steps.package import Packaged, package, single_file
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
    """The options of `pkg build`. They prevail over the config, except that lists are added to the config's."""

    config: Path = option("The config to run.", Path("pkg.toml"), metavar="FILE", default_text="pkg.toml")
    only: tuple[str, ...] = option("Make only the outputs with this id or variant.", (), metavar="ID")
    settings: tuple[str, ...] = option(
        "Change a key; output.ID.KEY names an output's.", (), flags=("--set",), metavar="KEY=VALUE"
    )
    release: bool = option("Leave out the config's [release] table.", True, flags=("--no-release",))
    run: RunOptions = option("Where and how to write.", RunOptions())
    expect: Policy = option("The options of the checks.", Policy())


def build(request: BuildRequest) -> Built:
    config = load_config(request.config, request.settings, request.only)
    specs = [replace(spec, expect=overridden(spec.expect, request.expect)) for spec in config.outputs]
    run = _run_options(config.run, request.run)
    is_recorded = not (run.dry_run or single_file(run))
    if is_recorded:
        _check_credentials(config, request.release)
    elif config.sign or (config.release and request.release):
        log.warning("[sign] and [release] are left out %s", "of a dry run" if run.dry_run else "where -o names a file")
    # One message for the missing inputs of all outputs, before any is read.
    resolve_inputs(dict.fromkeys(each for spec in specs for each in (*spec.inputs, *spec.bundle_from)))
    packaged = package(specs, run, ConfigRun(request.config, request.settings, config.is_whole))
    if is_recorded and config.sign:
        from packager.steps.sign import sign

        sign(SignRequest(folder=run.path, stamp=run.stamp, **vars(config.sign)))
    released = _release(config, run) if is_recorded and request.release else None
    return Built(packaged.artifacts, packaged.findings, packaged.stamp, released)


def _run_options(stored: RunOptions, given: RunOptions) -> RunOptions:
    """Override the config's options with the command line's.

    `--version` and `--version-file` are mutually exclusive, so either one replaces both of the config's.
    """
    if given.stamp.version is not None or given.stamp.version_file is not None:
        stored = replace(stored, stamp=replace(stored.stamp, version=None, version_file=None))
    return overridden(stored, given)


def _check_credentials(config: Config, releasing: bool) -> None:
    """Report a missing key or token before the packaging starts, since that can take long."""
    if config.sign:
        from packager.steps.sign import prepare_signers

        prepare_signers(config.sign)
    if config.release and releasing:
        from packager.steps.release import connect_all

        connect_all(config.release)


def _release(config: Config, run: RunOptions) -> "Released | None":
    if not (request := config.release):
        return None
    from packager.steps.release import release

    key = request.key or (config.sign.key if config.sign else None)
    return release(replace(request, folders=(str(run.path), *request.folders), key=key), run.stamp)
