"""Secrets are read through here, so that everything printed can be cleared of them."""

import os
import re

_known: set[str] = set()
_SHORTEST = 4  # Blanking anything shorter would garble ordinary words.
_PRIVATE_KEY = re.compile(r"-BEGIN [A-Z ]*PRIVATE KEY.*?(?:-END [A-Z ]*|\Z)", re.DOTALL)


def secret(*variables: str) -> str | None:
    """The first of these environment variables that is set, without the line end that CI stores add."""
    for variable in variables:
        if value := os.environ.get(variable, "").strip("\r\n"):
            return conceal(value)
    return None


def conceal(value: str) -> str:
    """Never print `value`, nor any line of it."""
    _known.update(line for line in map(str.strip, value.splitlines()) if len(line) >= _SHORTEST)
    return value


def redact(text: str) -> str:
    for value in sorted(_known, key=len, reverse=True):
        text = text.replace(value, "***")
    # A key that was pasted where a name belongs has never been read as a secret.
    return _PRIVATE_KEY.sub("***", text)
