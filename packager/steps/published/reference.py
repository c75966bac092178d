"""The RELEASE argument: `DESTINATION@TAG`, such as `github:acme/lib@v1.2.0` or `dir:site@newest`."""

from pathlib import Path
from typing import NamedTuple

from packager.core.errors import PkgError, UsageError
from packager.destinations.table import rows_by_scheme, usage_text


class NoReleaseError(PkgError):
    """The destination answered, and has no such release."""


class Reference(NamedTuple):
    destination: str
    """As `--to` takes it."""
    tag: str


def is_release(argument: str) -> bool:
    """Whether an argument that may be a path names a published release. A path that exists is always a path."""
    destination, at, _ = argument.rpartition("@")
    return bool(at) and destination.partition(":")[0].strip().lower() in rows_by_scheme() and not _exists(argument)


def parse_reference(argument: str) -> Reference:
    destination, _, tag = (part.strip() for part in argument.rpartition("@"))
    # The message does not repeat the argument, because people paste addresses with secrets in them.
    if not (destination and tag):
        details = [f"a DESTINATION is {usage_text(stores_only=True)}", "a TAG is a release's, or `latest` or `newest`"]
        hint = "write it like github:OWNER/NAME@v1.2.0 or dir:site@newest"
        raise UsageError("a release is written DESTINATION@TAG", details=details, hint=hint)
    return Reference(destination, tag)


def _exists(path: str) -> bool:
    try:
        return Path(path).exists()
    except OSError:  # It is too long for a path.
        return False
