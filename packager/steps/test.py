"""`pkg test`: try each package of an output folder on this machine."""

import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from packager.containers.scan import Scanner
from packager.core.errors import PkgError, UsageError
from packager.core.file_names import file_name, matches
from packager.core.platforms import Platform
from packager.core.scratch import scratch_folder
from packager.core.text import count
from packager.ecosystems.archive.smoke import try_archive
from packager.ecosystems.dotnet.smoke import dependencies, try_nupkg
from packager.ecosystems.java.smoke import scratch_parent, try_jar
from packager.ecosystems.python.smoke import try_wheel
from packager.ecosystems.smoke.command import try_command
from packager.ecosystems.smoke.libraries import libraries_to_load, this_platform
from packager.ecosystems.smoke.run import FailedError, NotRunError, Package, SmokeOptions, SmokeRun
from packager.model.companions import packages_of
from packager.model.manifest import Artifact, read_manifest
from packager.sign.digests import require_as_packaged

log = logging.getLogger(__name__)
_TRIALS: dict[str, Callable[[SmokeRun], str]] = {
    "jar": try_jar,
    "wheel": try_wheel,
    "archive": try_archive,
    "nupkg": try_nupkg,
}
_HINTS = {
    "NoClassDefFoundError": "name the JARs that it needs with --class-path",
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


def try_folder(folder: Path, options: SmokeOptions) -> list[Outcome]:
    """What became of each package. One that fails does not stop the others."""
    recorded = read_manifest(folder).artifacts
    artifacts = [each for each in recorded if each.kind in (*_TRIALS, "testing") or each.kind != each.known_kind]
    chosen = _chosen([each for each in artifacts if each.kind != "testing"], folder, options)
    require_as_packaged(folder, artifacts, hint="package or download it again")
    with Scanner(hash_archives=False) as scanner:
        main = packages_of(recorded)
        packages = {
            each: Package(each, (folder / each.name).absolute(), scanner, main[each.name]) for each in artifacts
        }
        return [_try(packages[each], tuple(packages.values()), options) for each in chosen]


def verdict(outcomes: Sequence[Outcome]) -> PkgError | None:
    """Why these outcomes are no success, if they are none."""
    if failed := [each for each in outcomes if each.result == "failed"]:
        details = [line for each in failed for line in (f"{each.name}: {each.message}", *_indented(each.output))]
        hints = (hint for symptom, hint in _HINTS.items() if re.search(symptom, "\n".join(details)))
        return PkgError(f"{count(len(failed), 'package')} failed", details=details, hint=next(hints, None))
    if not any(each.result == "passed" for each in outcomes):
        hint = "run pkg test on a platform that the packages are for, with their runtime installed"
        details = [f"{each.name}: {each.message}" for each in outcomes]
        return PkgError(f"nothing ran on {this_platform()}", details=details, hint=hint)
    return None


def _chosen(artifacts: Sequence[Artifact], folder: Path, options: SmokeOptions) -> list[Artifact]:
    def named(glob: str) -> list[Artifact]:
        return [each for each in artifacts if matches(each.name, [glob]) or each.kind == glob.strip().lower()]

    if not artifacts:
        raise PkgError(f"{folder} has no JAR, wheel, archive or NuGet package", hint="run a packaging command first")
    if unmatched := [glob for glob in options.only if not named(glob)]:
        hint = f"give a glob for these names, or a kind: {', '.join(_TRIALS)}"
        raise UsageError(f"no package matches `{unmatched[0]}`", details=[each.name for each in artifacts], hint=hint)
    chosen = [each for each in artifacts if not options.only or any(each in named(glob) for glob in options.only)]
    if options.junit and (options.command or all(each.kind != "jar" for each in chosen)):
        reason = "your own command runs in its place" if options.command else "there is no JAR to test"
        raise UsageError(f"--junit would run nothing: {reason}")
    return chosen


def _try(package: Package, everything: tuple[Package, ...], options: SmokeOptions) -> Outcome:
    here, artifact = this_platform(), package.artifact
    parts = dependencies(package, everything) or [package]
    platforms = tuple(sorted({platform for part in parts for platform in part.artifact.platforms}))
    elsewhere = tuple(platform for platform in platforms if platform != str(here))
    not_run = Outcome(name=artifact.name, kind=artifact.kind, result="inspected", inspected=platforms, message="")
    if platforms and platforms == elsewhere:
        return replace(not_run, message=f"it is for {', '.join(platforms)}")
    if artifact.kind not in _TRIALS:
        return replace(not_run, message=f"only a later version of pkg knows its kind, `{artifact.kind}`")
    log.info("trying %s", artifact.name)
    part = next((each for each in parts if str(here) in each.artifact.platforms), package)
    ran = replace(not_run, ran=(str(here),), inspected=elsewhere)
    try:
        return replace(ran, result="passed", message=_run(package, part, everything, here, options))
    except NotRunError as reason:
        return replace(not_run, message=str(reason))
    except FailedError as failure:
        return replace(ran, result="failed", message=str(failure), output=failure.output)


def _run(package: Package, part: Package, beside: tuple[Package, ...], here: Platform, options: SmokeOptions) -> str:
    """`part` holds the libraries: it is the package itself, or the one that a meta-package brings in here."""
    libraries, left_out = ([], []) if options.command else libraries_to_load(part.tree, here, options.skip)
    run = try_command if options.command else _TRIALS[package.artifact.kind]
    with scratch_folder(scratch_parent() if run is try_jar else None) as scratch:
        done = run(
            SmokeRun(package=package, libraries=tuple(libraries), beside=beside, scratch=scratch, options=options)
        )
    return f"{done}; left out {', '.join(file_name(entry.path) for entry in left_out)}" if left_out else done


def _indented(lines: Sequence[str]) -> list[str]:
    return [f"  {line}" for line in lines]
