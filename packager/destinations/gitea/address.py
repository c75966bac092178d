"""A repository's address, as `gitea:URL` gives it."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from packager.core.errors import UsageError
from packager.destinations.access import require_web_address
from packager.publish.web import origin

_PATH = re.compile(r"(?P<folder>(?:/[^/\s]+)*)/(?P<name>\w[\w.-]*/(?!\.+(?:/|$))[\w.-]+?)(?:\.git)?/*", re.ASCII)
ADDRESS_HINT = "give the address of the repository's main page, like gitea:https://HOST/OWNER/NAME"


class Address(NamedTuple):
    server: str
    """The server's top page, which may be under a sub-path, without a slash at its end."""
    name: str
    """`OWNER/NAME`."""


def parse_address(url: str) -> Address:
    if not (match := _PATH.fullmatch(urlsplit(require_web_address(url, "gitea")).path)):
        raise UsageError("the address of gitea names no repository", hint=ADDRESS_HINT)
    return Address(origin(url) + match["folder"], match["name"])
