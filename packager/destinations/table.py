"""The destinations that `--to` can name. To add one, write its folder and add a row to `DESTINATIONS`.

`pkg release --help` imports this module, so a row imports its destination only when `connect` is called.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING

from packager.core.text import alternatives
from packager.publish.limits import Limits

if TYPE_CHECKING:
    from packager.destinations.access import Access
    from packager.publish.destination import Destination

Connect = Callable[[str, "Access"], "Destination"]


@dataclass(frozen=True, slots=True, kw_only=True)
class DestinationRow:
    """One kind of destination: how it is written, what it can do, and how to connect to it."""

    scheme: str
    """What comes before the colon in `--to`, in lower case. A destination's `label` must begin with it."""
    usage: str
    """As help and hints show it. The text after the colon is optional if this has `[:`."""
    order: int
    """Lower numbers are written first. Writes that are easy to undo come before those that are permanent."""
    connect: Connect
    """Makes the destination from the text after the colon. It reads credentials, but sends no request."""
    limits: Limits = field(default_factory=Limits)
    keeps_releases: bool = False
    """It is a `ReleaseStore`, so drafts, rolling tags, `--clobber`, `pkg verify` and `pkg prune` work on it."""
    serves_large_files: bool = False
    """Another store's notes may link to a file here that is too large for that store."""
    links_to_other_stores: bool = False
    """Its notes may hold such links, so `pkg prune` keeps the other stores' copies of a release that stays here."""
    deletes_whole_releases: bool = False
    """Deleting a release deletes all its files, even those that `pkg` did not publish."""

    @property
    def short_usage(self) -> str:
        """`usage` without its optional parts."""
        return re.sub(r"\[.*\]", "", self.usage)


def _lazily(module: str) -> Connect:
    """The `connect` function of a module in this package, which is imported at the first call."""

    def connect(place: str, access: "Access") -> "Destination":
        function: Connect = import_module(f"{__package__}.{module}").connect
        return function(place, access)

    return connect


DEFAULT_DESTINATION = "github"
DESTINATIONS = [
    DestinationRow(
        scheme="github",
        usage="github[:OWNER/NAME]",
        order=40,
        connect=_lazily("github.destination"),
        # A release's body takes 125,000 characters. The other 5,000 are left for pkg's marker.
        limits=Limits(file_size=2**31 - 1, files=1000, notes=120_000),
        keeps_releases=True,
        links_to_other_stores=True,
        deletes_whole_releases=True,
    ),
    DestinationRow(
        scheme="gitea",
        usage="gitea:URL",
        order=45,
        connect=_lazily("gitea.destination"),
        # On MySQL a release's body takes 64 KiB. The rest is left for pkg's records and for characters outside ASCII.
        limits=Limits(notes=50_000),
        keeps_releases=True,
        links_to_other_stores=True,
        deletes_whole_releases=True,
    ),
    DestinationRow(scheme="dir", usage="dir:PATH", order=20, connect=_lazily("site.folder"), keeps_releases=True),
    DestinationRow(
        scheme="azure",
        usage="azure:CONTAINER[/PREFIX]",
        order=30,
        connect=_lazily("site.azure.store"),
        limits=Limits(file_size=50_000 * 4 * 2**20),  # A blob has at most 50,000 blocks, and ours are 4 MiB.
        keeps_releases=True,
        serves_large_files=True,
    ),
    DestinationRow(
        scheme="s3",
        usage="s3:BUCKET[/PREFIX]",
        order=35,
        connect=_lazily("site.s3.connect"),
        limits=Limits(file_size=5 * 2**40),
        keeps_releases=True,
        serves_large_files=True,
    ),
    DestinationRow(
        scheme="pypi",
        usage="pypi[:UPLOAD_URL]",
        order=70,
        connect=_lazily("pypi.destination"),
        limits=Limits(parallel_uploads=1),  # Two first uploads at once would both try to create the project.
    ),
    DestinationRow(
        scheme="maven",
        usage="maven:URL",
        order=50,
        connect=_lazily("maven.repository"),
        # The POM must arrive last, and some servers open a staging repository for each upload that finds none.
        limits=Limits(parallel_uploads=1),
    ),
    DestinationRow(
        scheme="maven-bundle",
        usage="maven-bundle:FILE",
        order=10,
        connect=_lazily("central.bundle_file"),
        limits=Limits(parallel_uploads=1),  # The first upload writes the whole zip.
    ),
    DestinationRow(
        scheme="central",
        usage="central[:URL]",
        order=48,
        connect=_lazily("central.destination"),
        limits=Limits(parallel_uploads=1),  # The first upload sends the whole bundle.
    ),
    DestinationRow(
        scheme="npm",
        usage="npm[:URL]",
        order=65,
        connect=_lazily("npm.destination"),
        limits=Limits(parallel_uploads=1),  # The root package must arrive after the platforms' packages.
    ),
    DestinationRow(
        scheme="nuget",
        usage="nuget:URL",
        order=60,
        connect=_lazily("nuget.destination"),
        limits=Limits(parallel_uploads=1),  # A package must arrive after its dependencies.
    ),
]


def rows_by_scheme() -> dict[str, DestinationRow]:
    return {row.scheme: row for row in DESTINATIONS}


def row_of(destination: "Destination") -> DestinationRow:
    return rows_by_scheme()[destination.label.partition(":")[0]]


def usage_text(*, stores_only: bool = False) -> str:
    """The forms of `--to`, for help: all of them, or only those that keep releases."""
    return alternatives([row.usage for row in DESTINATIONS if row.keeps_releases or not stores_only])
