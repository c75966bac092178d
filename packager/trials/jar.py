"""Try a JAR in a JVM: run `testing.jar` against it, or else load its libraries."""

import logging
import os
import re
import shutil
import zipfile
from pathlib import Path

from packager.archives.inputs import expand
from packager.core.errors import PkgError
from packager.core.text import count
from packager.trials.trial import FailedError, NotRunError, Package, Trial, library_path, loaded, require

log = logging.getLogger(__name__)


def try_jar(trial: Trial) -> str:
    java = shutil.which("java", path=os.pathsep.join([*_java_home(), os.environ.get("PATH", "")]))
    if not java:
        raise NotRunError("java is neither in JAVA_HOME nor on PATH")
    tests = next((each for each in trial.beside if each.artifact.kind == "testing"), None)
    if _classifier(trial.package) or not (tests or trial.options.junit):
        return _load(trial, java)
    if not trial.options.junit:
        log.warning("the tests in testing.jar are not run: name the JUnit console launcher with --junit")
        return f"{_load(trial, java)}; testing.jar is not run without --junit"
    if not tests:
        raise FailedError("there is no testing.jar for --junit to run")
    return _run_tests(trial, java, trial.options.junit.absolute(), tests)


def _load(trial: Trial, java: str) -> str:
    if not trial.libraries:
        raise NotRunError("it has no library to load here")
    trial.write("libraries.txt", "".join(f"{entry.path}\n" for entry in trial.libraries))
    if "jdk.compiler@" not in trial.attempt([java, "--list-modules"]).output:
        raise NotRunError(f"{java} is not that of a JDK 11 or newer")
    trial.load("java", [java, "-cp", _class_path(trial), trial.write("Load.java")])
    return f"{loaded(trial.libraries)} in a JVM"


def _run_tests(trial: Trial, java: str, launcher: Path, tests: Package) -> str:
    # Tests open their models and test libraries as files, so they cannot stay in their JAR.
    folder = trial.unpack(tests.tree)
    options = ["--scan-class-path", str(folder), "--fail-if-no-tests", "--disable-banner", "--disable-ansi-colors"]
    main = ["org.junit.platform.console.ConsoleLauncher", *_subcommand(launcher)]
    temporary = f"-Djava.io.tmpdir={trial.scratch}"
    command = [java, temporary, "-cp", _class_path(trial, folder, launcher), *main, *options]
    ended = trial.attempt([*command, *trial.options.junit_options], library_path([folder]), folder)
    totals = {word: int(number) for number, word in re.findall(r"\[\s*(\d+) tests (\w+)\s*\]", ended.output)}
    if totals.get("found") == 0:
        raise FailedError(f"JUnit found no tests in {tests.artifact.name}", ended.last_lines)
    if totals.get("failed"):
        raise FailedError(f"{count(totals['failed'], 'JUnit test')} failed", _failures(ended.output))
    require(ended, "JUnit")
    if not totals.get("successful"):
        raise FailedError("JUnit ran no test to its end", ended.last_lines)
    return f"{count(totals['successful'], 'JUnit test')} passed"


def _failures(output: str) -> list[str]:
    """Each failed test and its causes, without the stack."""
    lines = output.rpartition("\nFailures (")[2].splitlines()[1:]
    return [line.rstrip() for line in lines if re.match(r"  \S|\s+(?:=>|Caused by:)", line)]


def _subcommand(launcher: Path) -> list[str]:
    """Launchers before 1.10 know no `execute`, and those from 6.0 insist on it."""
    try:
        with zipfile.ZipFile(launcher) as jar:
            return ["execute"] if any(name.endswith("/ExecuteTestsCommand.class") for name in jar.namelist()) else []
    except zipfile.BadZipFile as error:
        raise PkgError(f"{launcher} is not a JAR", hint="--junit takes junit-platform-console-standalone") from error


def _class_path(trial: Trial, *more: Path) -> str:
    """A classifier JAR needs the classes of the main one."""
    jars = (each for each in trial.beside if each.artifact.kind == "jar")
    main = [each.path for each in jars if _classifier(trial.package) and not _classifier(each)]
    patterns = (pattern for listed in trial.options.class_path for pattern in listed.split(os.pathsep) if pattern)
    given = [path.absolute() for pattern in patterns for path in expand(pattern)]
    return os.pathsep.join(map(str, [trial.package.path, *main, *more, *given]))


def _classifier(package: Package) -> str | None:
    return package.artifact.coordinates.classifier if package.artifact.coordinates else None


def _java_home() -> list[str]:
    return [str(Path(home) / "bin")] if (home := os.environ.get("JAVA_HOME")) else []
