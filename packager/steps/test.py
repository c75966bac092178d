"""`pkg test`: load each package of an output folder, on this machine's platform or on those that the user names."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

from packager.containers.scan import Scanner
from packager.core.errors import PkgError, UsageError
from packager.core.file_names import file_name, matches
from packager.core.scratch import scratch_folder
from packager.core.text import alternatives
from packager.ecosystems.companions import packages_of
from packager.ecosystems.ecosystem import Ecosystem
from packager.ecosystems.smoke.command import run_own_command
from packager.ecosystems.smoke.errors import FailedError, NoRuntimeError, NothingToLoadError, NotRunError
from packager.ecosystems.smoke.libraries import Libraries
from packager.ecosystems.smoke.options import SmokeOptions
from packager.ecosystems.smoke.run import Package, SmokeRun
from packager.ecosystems.smoke.runners.choose import choose_runners
from packager.ecosystems.smoke.runners.runner import Runner, this_platform
from packager.ecosystems.table import ECOSYSTEMS, ecosystem_of, known_formats, package_kinds, recorded_kind
from packager.model.manifest import GENERAL_KINDS, Artifact, read_manifest
from packager.signatures.digests import require_as_packaged
from packager.steps.test_results import Outcome, PlatformRun, SmokeResult

log = logging.getLogger(__name__)


def test(options: SmokeOptions) -> SmokeResult:
    """Test each package. One that fails does not stop the others."""
    folder = options.folder
    recorded = read_manifest(folder).artifacts
    # Unpublished files hold a project's own tests, which the smoke tests may run.
    artifacts = [each for each in recorded if _is_package(each) or not each.published]
    chosen = _choose(list(filter(_is_package, artifacts)), options)
    require_as_packaged(folder, artifacts, hint="package or download it again")
    platforms = options.platforms or (this_platform(),)
    with Scanner(known_formats(), hash_archives=False) as scanner, ExitStack() as started:
        runners = list(map(started.enter_context, choose_runners(platforms, options.sysroot)))
        for ecosystem in ECOSYSTEMS:
            is_tested = any(each.kind == ecosystem.format.name for each in chosen)
            ecosystem.require_usable(options, runners, is_tested=is_tested)
        owners = packages_of(recorded)
        packages = {
            each: Package(each, (folder / each.name).absolute(), scanner, owners[each.name]) for each in artifacts
        }
        outcomes = (_test_package(packages[each], tuple(packages.values()), runners, options) for each in chosen)
        return SmokeResult(tuple(outcomes), tuple(map(str, platforms)))


def _is_package(artifact: Artifact) -> bool:
    """A kind that only a later version of `pkg` knows counts as a package, so that it is reported as not run."""
    return artifact.kind in package_kinds() or not (ecosystem_of(artifact.kind) or artifact.kind in GENERAL_KINDS)


def _choose(artifacts: Sequence[Artifact], options: SmokeOptions) -> list[Artifact]:
    def named(glob: str) -> list[Artifact]:
        return [each for each in artifacts if matches(each.name, [glob]) or each.kind == recorded_kind(glob)]

    if not artifacts:
        nouns = alternatives([each.noun for each in ECOSYSTEMS])
        raise PkgError(f"{options.folder} has no {nouns}", hint="run a packaging command first")
    if unmatched := [glob for glob in options.only if not named(glob)]:
        hint = f"give a glob for these names, or a kind: {', '.join(package_kinds())}"
        raise UsageError(f"no package matches `{unmatched[0]}`", details=[each.name for each in artifacts], hint=hint)
    return [each for each in artifacts if not options.only or any(each in named(glob) for glob in options.only)]


def _test_package(
    package: Package, everything: tuple[Package, ...], runners: Sequence[Runner], options: SmokeOptions
) -> Outcome:
    artifact = package.artifact
    ecosystem = ecosystem_of(artifact.kind)
    parts = (ecosystem and ecosystem.parts(package, everything)) or [package]
    platforms = sorted({platform for part in parts for platform in part.artifact.platforms})
    if not (suited := [each for each in runners if str(each.platform) in platforms or not platforms]):
        return Outcome.not_run(artifact, platforms, f"it is for {', '.join(platforms)}")
    if ecosystem is None:
        return Outcome.not_run(artifact, platforms, f"only a later version of pkg knows its kind, `{artifact.kind}`")
    runs = []
    for runner in suited:
        log.info("trying %s%s", artifact.name, "" if runner.is_native else f" under {runner.name}")
        # A meta-package's libraries are in its dependency for this platform.
        part = next((each for each in parts if str(runner.platform) in each.artifact.platforms), package)
        libraries = Libraries(part.view, runner.platform, options.skip)
        with scratch_folder(None if options.command else ecosystem.scratch_parent()) as scratch:
            run = SmokeRun(
                package=package, libraries=libraries, beside=everything, runner=runner, scratch=scratch, options=options
            )
            runs.append(_run(ecosystem, run))
    return Outcome.of(artifact, platforms, runs)


def _run(ecosystem: Ecosystem[Any], run: SmokeRun) -> PlatformRun:
    runner = run.runner
    ended = partial(PlatformRun, platform=str(runner.platform))
    run.remark(runner.stand_in_for(run.libraries.system_imports))
    try:
        done = run_own_command(run) if run.options.command else _smoke_test(ecosystem, run)
    except NotRunError as reason:
        required = _must_run(run.options) and not isinstance(reason, NothingToLoadError)
        return ended(runner=run.ran_under, result="inspected", message=str(reason), required=required)
    except FailedError as failure:
        return ended(runner=run.ran_under, result="failed", message=str(failure), output=failure.output)
    return ended(runner=run.ran_under, result="passed", message="; ".join([done, *run.remarks]))


def _smoke_test(ecosystem: Ecosystem[Any], run: SmokeRun) -> str:
    try:
        done = ecosystem.smoke_test(run)
    except NoRuntimeError as reason:
        if not _must_run(run.options):
            raise
        try:
            done = f"{ecosystem.load_without_runtime(run)}; {reason}"
        except NotRunError as further:
            raise type(further)(f"{further}; {reason}") from None
    if left_out := run.libraries.left_out:
        run.remark(f"left out {', '.join(file_name(entry.path) for entry in left_out)}")
    return done


def _must_run(options: SmokeOptions) -> bool:
    """Whether the user has named what to run on, so that a package may not be merely inspected."""
    return bool(options.platforms or options.sysroot)
