"""The smoke test of a JAR: run the test JAR against it, or else load its libraries in a JVM."""

import logging
import os
import re
import shutil
import tempfile
import zipfile
from pathlib import Path

from packager.containers.inputs import expand
from packager.core.errors import PkgError
from packager.core.text import count
from packager.ecosystems.java.format import JAR, TESTS
from packager.ecosystems.smoke.run import FailedError, NotRunError, Package, SmokeRun, library_path, loaded, require
from packager.model.layout import DEFAULT_TEST_JAR

log = logging.getLogger(__name__)


def smoke_test(run: SmokeRun) -> str:
    java = shutil.which("java", path=os.pathsep.join([*_java_home_bin(), os.environ.get("PATH", "")]))
    if not java:
        raise NotRunError("java is neither in JAVA_HOME nor on PATH")
    tests = _find_test_jar(run)
    if _classifier(run.package) or not (tests or run.options.junit):
        return _load(run, java)
    if not tests:
        raise FailedError(f"it has no {DEFAULT_TEST_JAR} for --junit to run")
    if not run.options.junit:
        log.warning("the tests in %s are not run: name the JUnit console launcher with --junit", tests.artifact.name)
        return f"{_load(run, java)}; {tests.artifact.name} is not run without --junit"
    return _run_tests(run, java, run.options.junit.absolute(), tests)


def _find_test_jar(run: SmokeRun) -> Package | None:
    """The test JAR that belongs to this JAR, or else one with the default name that belongs to no JAR."""
    tests = [each for each in run.beside if each.artifact.kind == TESTS]
    own = [each for each in tests if each.belongs_to == run.package.belongs_to]
    return next(
        iter(own or [each for each in tests if each.belongs_to == each.artifact.name == DEFAULT_TEST_JAR]), None
    )


def _load(run: SmokeRun, java: str) -> str:
    if not run.libraries:
        raise NotRunError("it has no library to load here")
    run.write("libraries.txt", "".join(f"{entry.path}\n" for entry in run.libraries))
    if "jdk.compiler@" not in run.attempt([java, "--list-modules"]).output:
        raise NotRunError(f"{java} is not that of a JDK 11 or newer")
    run.load("java", [java, "-cp", _class_path(run), run.write_template("Load.java", __package__)])
    return f"{loaded(run.libraries)} in a JVM"


def _run_tests(run: SmokeRun, java: str, launcher: Path, tests: Package) -> str:
    # Tests open their models and test libraries as files, so the test JAR has to be unpacked.
    folder = run.unpack(tests.tree)
    options = ["--scan-class-path", str(folder), "--fail-if-no-tests", "--disable-banner", "--disable-ansi-colors"]
    main = ["org.junit.platform.console.ConsoleLauncher", *_subcommand(launcher)]
    temporary = f"-Djava.io.tmpdir={run.scratch}"
    command = [java, temporary, "-cp", _class_path(run, folder, launcher), *main, *options]
    ended = run.attempt([*command, *run.options.junit_options], library_path([folder]), folder)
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
    """The lines of JUnit's output that name each failed test and its causes, without the stack traces."""
    lines = output.rpartition("\nFailures (")[2].splitlines()[1:]
    return [line.rstrip() for line in lines if re.match(r"  \S|\s+(?:=>|Caused by:)", line)]


def _subcommand(launcher: Path) -> list[str]:
    """The launcher's subcommand, if it has one: versions before 1.10 lack `execute`, and from 6.0 it is required."""
    try:
        with zipfile.ZipFile(launcher) as jar:
            return ["execute"] if any(name.endswith("/ExecuteTestsCommand.class") for name in jar.namelist()) else []
    except zipfile.BadZipFile as error:
        raise PkgError(f"{launcher} is not a JAR", hint="--junit takes junit-platform-console-standalone") from error


def _class_path(run: SmokeRun, *more: Path) -> str:
    """The class path for a test. A classifier JAR also gets the main JAR, whose classes it needs."""
    jars = [each for each in run.beside if each.artifact.kind == JAR.name and not _classifier(each)]
    own = [each for each in jars if each.artifact.name == run.package.belongs_to]
    main = [each.path for each in own or jars if _classifier(run.package)]
    patterns = (pattern for listed in run.options.class_path for pattern in listed.split(os.pathsep) if pattern)
    given = [path.absolute() for pattern in patterns for path in expand(pattern)]
    paths = [run.package.path, *main, *more, *given]
    return os.pathsep.join(
        str(_copy_if_unusable(path, run.scratch / "class-path" / str(number))) for number, path in enumerate(paths)
    )


def _copy_if_unusable(path: Path, copy_folder: Path) -> Path:
    """`path` itself or, if Java could not use it on a class path, the path of a copy in `copy_folder`."""
    if _is_usable_by_java(path):
        return path
    if path.is_dir():
        return shutil.copytree(path, copy_folder)
    copy_folder.mkdir(parents=True)
    return shutil.copyfile(path, copy_folder / re.sub(r"[^\w.+-]", "_", path.name, flags=re.ASCII))


def _is_usable_by_java(path: Path) -> bool:
    """Java reads its arguments and loads libraries in the system's code page, so only ASCII is safe everywhere."""
    return str(path).isascii() and os.pathsep not in str(path)


def scratch_parent() -> Path | None:
    """The temporary folder or, if Java could not use its path, another that every user may write to."""
    shared = (
        [os.environ.get("PUBLIC", ""), os.environ.get("PROGRAMDATA", "")] if os.name == "nt" else ["/tmp", "/var/tmp"]
    )
    folders = map(Path, filter(None, [tempfile.gettempdir(), *shared]))
    return next((each for each in folders if _is_usable_by_java(each) and os.access(each, os.W_OK)), None)


def _classifier(package: Package) -> str | None:
    return package.artifact.coordinates.classifier if package.artifact.coordinates else None


def _java_home_bin() -> list[str]:
    return [str(Path(home) / "bin")] if (home := os.environ.get("JAVA_HOME")) else []
