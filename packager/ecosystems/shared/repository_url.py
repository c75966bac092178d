"""The value of `--repository-url`, which goes into a package's metadata."""

import re

from packager.core.errors import UsageError
from packager.core.regex import Regex

_WITH_CREDENTIALS = Regex(r"https?://[^/]*@|://[^/]*:[^/]*@", re.IGNORECASE)


def require_no_credentials(address: str) -> str:
    """Return the address, or raise if it has a login. A CI job's clone address often has a token in it."""
    if _WITH_CREDENTIALS.search(address):
        hint = "leave out the part before the @, since everybody who has the package can read the address"
        raise UsageError("--repository-url has a user name or a password in it", hint=hint)
    return address
