"""The options of `pkg test`."""

from dataclasses import dataclass
from pathlib import Path

from packager.core.errors import UsageError
from packager.core.options import option


def _parse_timeout(seconds: float) -> float:
    if not 0 < seconds <= 10**6:
        raise UsageError(f"`{seconds}` in --timeout is not a time limit", hint="give some seconds above 0")
    return seconds


def _parse_launcher(path: Path) -> Path:
    if not path.is_file():
        raise UsageError(f"--junit names `{path}`, which is not a file", hint=f"paths are relative to {Path.cwd()}")
    return path


@dataclass(frozen=True, slots=True, kw_only=True)
class SmokeOptions:
    folder: Path = option("The output folder.", Path("dist"), flags=("--from",), metavar="DIR", default_text="dist")
    only: tuple[str, ...] = option(
        "Test only these files, or a kind such as jar, wheel, archive or nupkg.", (), metavar="GLOB"
    )
    skip: tuple[str, ...] = option("A library that this machine cannot load.", (), metavar="GLOB")
    timeout: float = option(
        "The time limit of each program.",
        600,
        metavar="SECONDS",
        default_text="600",
        given_as=float,
        parse=_parse_timeout,
    )
    junit: Path | None = option(
        "The JUnit console launcher, to run the test JAR with.", metavar="JAR", parse=_parse_launcher
    )
    junit_options: tuple[str, ...] = option(
        "One more argument for the launcher.", (), flags=("--junit-option",), metavar="OPTION"
    )
    class_path: tuple[str, ...] = option("Further JARs that the JVM needs.", (), metavar="GLOB", is_path=True)
    python: str | None = option(
        "The Python to install wheels for.", metavar="PROGRAM", default_text="pkg's own", is_path=True
    )
    with_dependencies: bool = option("Let pip download what a wheel requires.", False)
    command: tuple[str, ...] = option(
        "A command to run for each package, in place of its smoke test.", (), metavar="[-- COMMAND...]", positional=True
    )
