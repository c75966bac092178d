"""The options of `pkg promote`."""

import re
from dataclasses import dataclass
from pathlib import Path

from packager.core.errors import UsageError
from packager.core.options import option
from packager.core.stamp import bare_version, is_nightly_version, is_own_tag, prefix_of
from packager.core.text import unquoted
from packager.steps.published.options import FetchOptions

_DEVELOPMENT_PART = re.compile(r"-[0-9]+-g[0-9a-f]{7,}|-dirty$|-snapshot$", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class PromoteRequest(FetchOptions):
    source: str = option(
        "A published release, or a folder.", "", metavar="RELEASE|DIR", positional=True, required=True, is_path=True
    )
    version: str = option(
        "The final version, spelled as its tag will be.", "", metavar="V", required=True, parse=unquoted
    )
    out: Path = option("The output folder.", Path("dist"), flags=("-o", "--out"), metavar="DIR", default_text="dist")
    clean: bool = option("Remove the files that the output folder has on record.", False)
    exclude: tuple[str, ...] = option("Leave out these files, and those that accompany them.", (), metavar="GLOB")
    commit: str | None = option("The commit that was built, if the nightly has none on record.", metavar="SHA")
    key: Path | None = option("Require signatures by one of these OpenPGP keys.", metavar="PUBLIC_KEY_FILE")
    sign_with: tuple[str, ...] = option(
        "Sign the packages with this profile: jarsigner, nuget, or your own profile's file.",
        (),
        metavar="PROFILE",
        is_path=True,
    )
    drop_signature: bool = option("Let packages that were signed come out unsigned.", False)

    def __post_init__(self) -> None:
        """Raise `UsageError` unless `version` is one that a release can have."""
        super().__post_init__()
        describe, hint = self.describe, "give the release's own version, like 1.2.0, v1.2.0 or v1.2.0-rc1"
        if bare_version(describe) is None:
            raise UsageError(f"`{self.version[:80]}` is not a version" if self.version else "no --version", hint=hint)
        if is_nightly_version(describe) or is_own_tag(describe) or _DEVELOPMENT_PART.search(describe):
            raise UsageError(f"{self.version} is the version of a nightly", hint=hint)

    @property
    def describe(self) -> str:
        """The version without a monorepo's tag prefix."""
        return self.version.removeprefix(prefix_of(self.version) or "")
