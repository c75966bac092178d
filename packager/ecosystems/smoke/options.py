"""The options of `pkg test`."""

from dataclasses import dataclass
from pathlib import Path

from packager.core.errors import UsageError
from packager.core.file_names import typed_path
from packager.core.options import option
from packager.core.platforms import Platform, parse_platforms


def _parse_timeout(seconds: float) -> float:
    if not 0 < seconds <= 10**6:
        raise UsageError(f"`{seconds}` in --timeout is not a time limit", hint="give some seconds above 0")
    return seconds


def _parse_launcher(path: Path) -> Path:
    if not path.is_file():
        raise UsageError(f"--junit names `{path}`, which is not a file", hint=f"paths are relative to {Path.cwd()}")
    return path


def _parse_platforms(lists: tuple[str, ...]) -> tuple[Platform, ...]:
    if not (platforms := parse_platforms(lists)) and lists:
        raise UsageError("--platform is empty", hint="is a variable not set?")
    return platforms


def _parse_paths(typed: tuple[str, ...]) -> tuple[Path, ...]:
    return tuple(map(typed_path, typed))


@dataclass(frozen=True, slots=True, kw_only=True)
class SmokeOptions:
    folder: Path = option("The output folder.", Path("dist"), flags=("--from",), metavar="DIR", default_text="dist")
    only: tuple[str, ...] = option(
        "Test only these files, or a kind such as jar, wheel, archive or nupkg.", (), metavar="GLOB"
    )
    platforms: tuple[Platform, ...] = option(
        "Test this platform, under Wine, qemu-user or musl's loader if it is not this machine's.",
        (),
        flags=("--platform",),
        metavar="PLATFORM",
        default_text="this machine's",
        given_as=tuple[str, ...],
        parse=_parse_platforms,
    )
    sysroot: tuple[Path, ...] = option(
        "Load with the loader and C library in this folder, such as an older glibc.",
        (),
        metavar="DIR",
        given_as=tuple[str, ...],
        parse=_parse_paths,
        is_path=True,
    )
    preload: bool = option("Your users load each library's imports first, or extend the search path.", False)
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
    python: tuple[str, ...] = option(
        "A Python to install wheels for. Name one for each platform or version.",
        (),
        metavar="PROGRAM",
        default_text="pkg's own",
        is_path=True,
    )
    java: tuple[str, ...] = option(
        "The `java` of a JDK to test JARs with. Name one for each platform.",
        (),
        metavar="PROGRAM",
        default_text="that in JAVA_HOME or on PATH",
        is_path=True,
    )
    with_dependencies: bool = option("Let pip and npm download what a package requires.", False)
    nuget_sources: tuple[str, ...] = option(
        "A folder or a feed that has what a NuGet package depends on.",
        (),
        flags=("--nuget-source",),
        metavar="DIR|URL",
        default_text="only the output folder",
        is_path=True,
    )
    command: tuple[str, ...] = option(
        "A command to run for each package, in place of its smoke test.", (), metavar="[-- COMMAND...]", positional=True
    )
