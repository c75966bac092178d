"""The options of `pkg release`, `pkg prune` and `pkg verify`."""

import logging
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

from packager.core.errors import UsageError
from packager.core.markdown import is_one_line
from packager.core.options import option
from packager.core.stamp import is_own_tag, tag_rank
from packager.core.tag_prefix import tag_prefix_option
from packager.destinations.access import Access, require_web_address
from packager.destinations.connection_options import ConnectionOptions
from packager.destinations.table import DEFAULT_DESTINATION, usage_text
from packager.publish.tags import require_tag

_HOURS = {"h": 1, "hour": 1, "d": 24, "day": 24, "w": 168, "week": 168}
log = logging.getLogger(__name__)


def _parse_age(text: str) -> timedelta:
    match = re.fullmatch(r"([0-9]{1,6})\s*([a-z]+?)s?", text.strip().lower())
    if not match or match[2] not in _HOURS:
        raise UsageError(f"`{text}` is not an age", hint="write hours, days or weeks: 12h, 30d, 2w")
    return timedelta(hours=int(match[1]) * _HOURS[match[2]])


def _parse_keep(keep: int) -> int:
    if keep < 1:
        raise UsageError("--keep must be 1 or more: the newest prerelease always stays")
    return keep


def _parse_latest(given: bool | str) -> bool | None:
    return None if given == "auto" else given in (True, "true")


def _parse_site_url(text: str) -> str:
    url = require_web_address(text.strip(), "--site-url")
    if "#" in text or not is_one_line(url):
        raise UsageError("--site-url must be the address of the site's top folder, on one line and without a #")
    return quote(url.removesuffix("/index.html").rstrip("/?"), safe="%/:[]~+,=@") + "/"


def require_title(title: str) -> None:
    if not (title.strip() and is_one_line(title) and len(title) < 256):
        raise UsageError("--title must be one line of 1 to 255 characters")


def _destinations(*, stores_only: bool) -> Any:
    usage = f"{usage_text(stores_only=stores_only)}."
    return option(usage, (DEFAULT_DESTINATION,), metavar="DESTINATION", default_text=DEFAULT_DESTINATION)


@dataclass(frozen=True, kw_only=True)
class _WithDestinations(ConnectionOptions):
    to: tuple[str, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.to:
            raise UsageError("there is no destination", hint="name one, such as github or dir:PATH")


@dataclass(frozen=True, kw_only=True)
class ReleaseRequest(_WithDestinations):
    """The options of `pkg release`, or the `[release]` table of `pkg.toml`."""

    files: tuple[str, ...] = option("Paths and globs of loose files.", (), metavar="[FILE]...", positional=True)
    folders: tuple[str, ...] = option(
        "An output folder, or a glob.", (), key="from", metavar="DIR", default_text="dist", is_path=True
    )
    to: tuple[str, ...] = _destinations(stores_only=False)
    prerelease: bool = option("Publish under the stamp's own tag, not the version tag.", False)
    tag: str | None = option("Publish under a tag of your own, which `pkg prune` leaves alone.", metavar="TAG")
    rolling: str | None = option("Keep one prerelease under this tag, which each new build replaces.", metavar="TAG")
    stable_names: bool = option("Give a rolling release's files a second name, without the build's version.", True)
    draft: bool = option("Store the files, but make nothing public.", False)
    latest: bool | None = option(
        "Mark the release as the latest. With auto, only the highest version is marked.",
        default_text="auto",
        given_as=bool | Literal["auto", "true", "false"],
        parse=_parse_latest,
    )
    dry_run: bool = option("Check every destination and list the files, but write nothing.", False)
    title: str | None = option(
        "The release's title, with variables such as {version} and {date}.",
        metavar="TEXT",
        default_text="Build <describe>, or the version tag",
    )
    notes_file: Path | None = option("Markdown, in place of the generated notes.", metavar="FILE")
    notes_header: Path | None = option("Markdown to put above the notes, with the title's variables.", metavar="FILE")
    notes_diff: bool = option("Add to the notes what `pkg diff` finds since the previous release.", False)
    commit: str | None = option("Where the tag goes.", metavar="SHA", default_text="the commit that was packaged")
    clobber: bool = option("Replace files that the release has with other bytes.", False)
    split: bool = option("Cut files of 2 GiB or more into parts that GitHub takes.", False)
    key: Path | None = option(
        "An OpenPGP key for SHA256SUMS.", metavar="FILE", default_text="the text of PKG_SIGNING_KEY"
    )
    index_url: str | None = option("The simple index that lists what the pypi destination has.", metavar="URL")
    site_url: str | None = option(
        "The address under which the folder, container or bucket is served, for the lines that users paste.",
        metavar="URL",
        parse=_parse_site_url,
    )
    central_publish: bool = option("Publish on Maven Central what the Portal has validated. That is for ever.", False)
    central_timeout: float = option(
        "How long to wait for the Portal to validate, and again to publish.",
        Access().central_timeout,
        metavar="SECONDS",
        default_text=f"{Access().central_timeout:g}",
    )
    is_title_literal: bool = False
    """Not an option. The action's `name` has no variables."""

    def access(self) -> Access:
        return replace(
            super().access(),
            index_url=self.index_url,
            site_url=self.site_url,
            central_publish=self.central_publish,
            central_timeout=self.central_timeout,
        )

    def warn_of_unused_options(self, schemes: Collection[str]) -> None:
        """`schemes` are those of the destinations that are written to, which for a draft are no registries."""
        if self.central_publish and "central" not in schemes and not self.draft:
            log.warning("nothing is published on Maven Central: --central-publish needs --to central")

    def __post_init__(self) -> None:
        """Raise `UsageError` for an invalid title or tag, and for options that exclude each other."""
        super().__post_init__()
        if self.latest and (self.prerelease or self.rolling is not None):
            raise UsageError("a prerelease cannot be marked as the latest release", hint="leave out --latest true")
        if not 0 < self.central_timeout < 10**6:
            raise UsageError("--central-timeout must be some seconds above 0")
        if self.title is not None:
            require_title(self.title)
        if self.tag is not None:
            require_tag(self.tag)
        if self.rolling is None:
            return
        require_tag(self.rolling)
        if tag_rank(self.rolling) or is_own_tag(self.rolling):
            raise UsageError(f"the tag {self.rolling} names one build, so it must not move", hint="try `nightly`")
        if self.draft or self.tag:
            raise UsageError(f"--rolling and {'--draft' if self.draft else '--tag'} exclude each other")


@dataclass(frozen=True, kw_only=True)
class PruneRequest(_WithDestinations):
    """The options of `pkg prune`. With both `keep` and `older_than`, a prerelease is deleted only if both allow it."""

    to: tuple[str, ...] = _destinations(stores_only=True)
    keep: int | None = option(
        "Keep the N prereleases that were built last.", metavar="N", given_as=int, parse=_parse_keep
    )
    older_than: timedelta | None = option(
        "Keep those that were published within 12h, 30d, 2w or the like.", metavar="AGE", parse=_parse_age
    )
    tag_prefix: str = tag_prefix_option("Prune the component whose tags begin with this, such as engine/.")
    dry_run: bool = option("List what would be removed, but remove nothing.", False)


@dataclass(frozen=True, kw_only=True)
class VerifyRequest(ConnectionOptions):
    """The options of `pkg verify`."""

    folder: Path | None = option("Outputs, or downloaded files.", flags=("--from",), metavar="DIR", default_text="dist")
    key: Path | None = option(
        "The OpenPGP keys to accept.",
        metavar="PUBLIC_KEY_FILE",
        default_text="the public half of PKG_SIGNING_KEY, if that is set",
    )
    profiles: tuple[str, ...] = option(
        "Check an outside program's detached signatures: minisign, cosign, or your own profile's file.",
        (),
        flags=("--with",),
        metavar="PROFILE",
        is_path=True,
    )
    ignore_missing: bool = option("Skip listed files that you did not download.", False)
    to: str | None = option(f"Download and verify a release of {usage_text(stores_only=True)}.", metavar="DESTINATION")
    tag: str | None = option("That release's tag.", metavar="TAG")
    ignore_unlisted: bool = option("Only warn of files in that release that SHA256SUMS lacks.", False)
