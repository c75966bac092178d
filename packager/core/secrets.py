"""Read secrets through this module, so that they can be redacted from everything that is printed."""

import os
import re

from packager.core.regex import Regex

_known: set[str] = set()
_SHORTEST = 4  # Redacting anything shorter would garble ordinary words.
_PRIVATE_KEY = Regex(r"-BEGIN [A-Z ]*PRIVATE KEY.*?(?:-END [A-Z ]*|\Z)", re.DOTALL)


def secret(*variables: str) -> str | None:
    """The value of the first of these environment variables that is set, registered for redaction.

    Line ends around it are stripped, because CI secret stores add them.
    """
    for variable in variables:
        if value := os.environ.get(variable, "").strip("\r\n"):
            return conceal(value)
    return None


def conceal(value: str) -> str:
    """Register each line of `value` for redaction, and return `value`."""
    _known.update(line for line in map(str.strip, value.splitlines()) if len(line) >= _SHORTEST)
    return value


def redact(text: str) -> str:
    for value in sorted(_known, key=len, reverse=True):
        text = text.replace(value, "***")
    # Also catch a private key that was never registered, such as one pasted in place of a file name.
    return _PRIVATE_KEY.sub("***", text)
