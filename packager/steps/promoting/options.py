"""The options of `pkg promote`."""

from dataclasses import dataclass
from pathlib import Path

from packager.core.options import option
from packager.steps.published.options import FetchOptions


@dataclass(frozen=True, kw_only=True)
class PromoteRequest(FetchOptions):
    source: str = option(
        "A published release, or a folder.", "", metavar="RELEASE|DIR", positional=True, required=True, is_path=True
    )
    version: str = option("The final version. The release's tag is spelled the same.", "", metavar="V", required=True)
    out: Path = option("The output folder.", Path("dist"), flags=("-o", "--out"), metavar="DIR", default_text="dist")
    clean: bool = option("Remove the files that the output folder has on record.", False)
    commit: str | None = option(
        "The full hash of the commit that was built.", metavar="SHA", default_text="the one on record"
    )
    key: Path | None = option("Verify the nightly's signatures with these OpenPGP keys.", metavar="PUBLIC_KEY_FILE")
    sign_with: tuple[str, ...] = option(
        "Sign the packages, but not their binaries, with this profile.", (), metavar="PROFILE", is_path=True
    )
