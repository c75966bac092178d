"""The options that every packaging command has. Each format adds its own in a subclass."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar

from packager.core.errors import UsageError
from packager.core.options import option
from packager.model.policy import Policy


def _parse_encoding(typed: str) -> str | None:
    if not typed.strip():
        return None
    with suppress(LookupError, ValueError):
        if b"a/b.c".decode(typed.strip()) == "a/b.c":
            return typed.strip()
    hint = "name a code page as Python does, such as gbk, cp866, shift_jis or cp437"
    raise UsageError(f"`{typed}` in --zip-encoding is not an encoding for file names", hint=hint)


def zip_encoding_option() -> Any:
    """The `--zip-encoding` option, which every command that reads zips has."""
    return option("The encoding of the names in a zip that does not state it.", metavar="gbk", parse=_parse_encoding)


@dataclass(frozen=True, kw_only=True)
class SharedOptions:
    """At the top of `pkg.toml`, these hold for every output that does not set them itself."""

    inputs: tuple[str, ...] = option(
        "Folders, files, archives or globs, each with an optional `PLATFORM=` in front.",
        (),
        metavar="INPUT...",
        positional=True,
        required=True,
    )
    name: str | None = option("The package's name.")
    variant: str | None = option("A word that tells this build from others, such as cu126_sm86.", metavar="V")
    layout: str | None = option(
        "The convention to follow; `pkg layouts` lists them.", metavar="NAME|FILE", is_path=True
    )
    include: tuple[str, ...] = option("Take only these files.", (), metavar="GLOB")
    exclude: tuple[str, ...] = option("Leave these files out.", (), metavar="GLOB")
    zip_encoding: str | None = zip_encoding_option()
    rename: dict[str, str] = option(
        "New paths for files and folders. If the new path ends in `/`, the old one is a glob for files to move there.",
        {},
        flags=(),
    )
    files: dict[str, tuple[str, ...]] = option(
        "Add a file or a folder, at the top or at a path. A path that ends in / is a folder.",
        {},
        flags=("--add",),
        metavar="FILE[=PATH]",
    )
    replace: tuple[str, ...] = option(
        "Let this input's files take the place of the others', as a hotfix does.", (), metavar="INPUT", is_path=True
    )
    bundle_from: tuple[str, ...] = option("Copy missing imports in from here.", (), metavar="INPUT", is_path=True)
    repair: bool = option(
        "Mend search paths, install names, ad hoc signatures, and paths in CMake and pkg-config files.", False
    )
    strip: bool = option("Move debug information to a zip of its own, beside the package.", False)
    clear_execstack: bool = option("Clear the binaries' request for an executable stack.", False)
    universal: bool = option("Join osx-x64 and osx-arm64 into universal binaries, in one package.", False)
    sign_with: tuple[str, ...] = option(
        "Sign binaries or packages with this profile.", (), metavar="PROFILE", is_path=True
    )
    sbom: bool = option("Write a CycloneDX bill of materials beside each package.", False)
    expect: Policy = option("The options of the checks.", Policy())


@dataclass(frozen=True, kw_only=True)
class OutputSpec(SharedOptions):
    """One packaging command, or one `[[output]]` table of `pkg.toml`."""

    kind: ClassVar[str]
    """The `kind` that selects this class in an `[[output]]` table."""

    id: str | None = option("The word for `--only` and `--set`.", default_text="the output's kind", flags=())

    def naming_options(self) -> tuple[object, ...]:
        """The options, besides `variant`, that tell apart two commands which package the same inputs.

        `release.json` stores a digest of their `repr`. If that changes, a rerun no longer recognises its earlier files.
        """
        return (self.name,)

    def side_inputs(self) -> tuple[str, ...]:
        """Files and folders that the planner needs besides the inputs."""
        return ()
