"""`pkg test`: load each package of an output folder on this machine."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from packager.containers.scan import Scanner
from packager.core.errors import PkgError, UsageError
from packager.core.file_names import file_name, matches
from packager.core.scratch import scratch_folder
from packager.core.text import alternatives, count
from packager.ecosystems.companions import packages_of
from packager.ecosystems.ecosystem import Ecosystem
from packager.ecosystems.smoke.command import run_own_command
from packager.ecosystems.smoke.libraries import libraries_to_load, this_platform
from packager.ecosystems.smoke.options import SmokeOptions
from packager.ecosystems.smoke.run import FailedError, NotRunError, Package, SmokeRun
from packager.ecosystems.table import ECOSYSTEMS, ecosystem_of, known_formats, package_kinds
from packager.model.manifest import GENERAL_KINDS, Artifact, read_manifest
from packager.signatures.digests import require_as_packaged

log = logging.getLogger(__name__)
_HINTS = {
    "cannot open shared object|Library not loaded|its dependencies|dependent libraries": (
        "if a library needs what this machine lacks, such as CUDA, leave it out with --skip GLOB"
    ),
    "stopped at the time limit": "--timeout SECONDS gives it longer",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Outcome:
    name: str
    kind: str
    result: Literal["passed", "failed", "inspected"]
    ran: tuple[str, ...] = ()
    inspected: tuple[str, ...] = ()
    """Platforms whose binaries were checked at packaging and are unchanged, but did not run."""
    message: str
    output: tuple[str, ...] = ()
    """The last lines of the program that failed."""


@dataclass(frozen=True, slots=True)
class SmokeResult:
    packages: tuple[Outcome, ...]

    @property
    def error(self) -> PkgError | None:
        """Why the tests did not pass: a package failed, or none could run here."""
        return _explain(self.packages)

    @property
    def passed(self) -> bool:
        return self.error is None


def test(options: SmokeOptions) -> SmokeResult:
    """Test each package. One that fails does not stop the others."""
    folder = options.folder
    recorded = read_manifest(folder).artifacts
    # Unpublished files hold a project's own tests, which the smoke tests may run.
    artifacts = [each for each in recorded if _is_package(each) or not each.published]
    chosen = _choose(list(filter(_is_package, artifacts)), options)
    require_as_packaged(folder, artifacts, hint="package or download it again")
    with Scanner(known_formats(), hash_archives=False) as scanner:
        owners = packages_of(recorded)
        packages = {
            each: Package(each, (folder / each.name).absolute(), scanner, owners[each.name]) for each in artifacts
        }
        return SmokeResult(tuple(_test_package(packages[each], tuple(packages.values()), options) for each in chosen))


def _is_package(artifact: Artifact) -> bool:
    """A kind that only a later version of `pkg` knows counts as a package, so that it is reported as not run."""
    return artifact.kind in package_kinds() or not (ecosystem_of(artifact.kind) or artifact.kind in GENERAL_KINDS)


def _explain(outcomes: Sequence[Outcome]) -> PkgError | None:
    if failed := [each for each in outcomes if each.result == "failed"]:
        details = [line for each in failed for line in (f"{each.name}: {each.message}", *_indented(each.output))]
        known = [*(pair for each in ECOSYSTEMS for pair in each.smoke_hints.items()), *_HINTS.items()]
        hints = (hint for symptom, hint in known if re.search(symptom, "\n".join(details)))
        return PkgError(f"{count(len(failed), 'package')} failed", details=details, hint=next(hints, None))
    if not any(each.result == "passed" for each in outcomes):
        hint = "run pkg test on a platform that the packages are for, with their runtime installed"
        details = [f"{each.name}: {each.message}" for each in outcomes]
        return PkgError(f"nothing ran on {this_platform()}", details=details, hint=hint)
    return None


def _choose(artifacts: Sequence[Artifact], options: SmokeOptions) -> list[Artifact]:
    def named(glob: str) -> list[Artifact]:
        return [each for each in artifacts if matches(each.name, [glob]) or each.kind == glob.strip().lower()]

    if not artifacts:
        nouns = alternatives([each.noun for each in ECOSYSTEMS])
        raise PkgError(f"{options.folder} has no {nouns}", hint="run a packaging command first")
    if unmatched := [glob for glob in options.only if not named(glob)]:
        hint = f"give a glob for these names, or a kind: {', '.join(package_kinds())}"
        raise UsageError(f"no package matches `{unmatched[0]}`", details=[each.name for each in artifacts], hint=hint)
    chosen = [each for each in artifacts if not options.only or any(each in named(glob) for glob in options.only)]
    for ecosystem in ECOSYSTEMS:
        ecosystem.require_usable(options, is_tested=any(each.kind == ecosystem.format.name for each in chosen))
    return chosen


def _test_package(package: Package, everything: tuple[Package, ...], options: SmokeOptions) -> Outcome:
    here, artifact = this_platform(), package.artifact
    ecosystem = ecosystem_of(artifact.kind)
    parts = (ecosystem and ecosystem.parts(package, everything)) or [package]
    platforms = tuple(sorted({platform for part in parts for platform in part.artifact.platforms}))
    elsewhere = tuple(platform for platform in platforms if platform != str(here))
    not_run = Outcome(name=artifact.name, kind=artifact.kind, result="inspected", inspected=platforms, message="")
    if platforms and platforms == elsewhere:
        return replace(not_run, message=f"it is for {', '.join(platforms)}")
    if ecosystem is None:
        return replace(not_run, message=f"only a later version of pkg knows its kind, `{artifact.kind}`")
    log.info("trying %s", artifact.name)
    part = next((each for each in parts if str(here) in each.artifact.platforms), package)
    ran = replace(not_run, ran=(str(here),), inspected=elsewhere)
    try:
        return replace(ran, result="passed", message=_run(ecosystem, package, part, everything, options))
    except NotRunError as reason:
        return replace(not_run, message=str(reason))
    except FailedError as failure:
        return replace(ran, result="failed", message=str(failure), output=failure.output)


def _run(
    ecosystem: Ecosystem[Any], package: Package, part: Package, beside: tuple[Package, ...], options: SmokeOptions
) -> str:
    """Run one test.

    `part` holds the libraries: the package itself, or a meta-package's dependency for this platform.
    """
    libraries, left_out = ([], []) if options.command else libraries_to_load(part.tree, this_platform(), options.skip)
    run = run_own_command if options.command else ecosystem.smoke_test
    with scratch_folder(None if options.command else ecosystem.scratch_parent()) as scratch:
        done = run(
            SmokeRun(package=package, libraries=tuple(libraries), beside=beside, scratch=scratch, options=options)
        )
    return f"{done}; left out {', '.join(file_name(entry.path) for entry in left_out)}" if left_out else done


def _indented(lines: Sequence[str]) -> list[str]:
    return [f"  {line}" for line in lines]
