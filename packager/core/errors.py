"""Errors that a tired person can act on."""

from collections.abc import Iterable

from packager.core.finding import Finding


class PkgError(Exception):
    """A problem with inputs, findings or a server: what failed, the evidence, and what to try."""

    def __init__(
        self, message: str, *, details: Iterable[str] = (), hint: str | None = None, findings: Iterable[Finding] = ()
    ) -> None:
        super().__init__(message)
        self.message = message
        self.details = tuple(details)
        self.hint = hint
        self.findings = tuple(findings)


class UsageError(PkgError):
    """The request is wrong, whatever the inputs are."""


def nearest(word: str, choices: Iterable[str]) -> str:
    """A hint that names the right word closest to a wrong one, or else all of them."""
    import difflib

    known = sorted(choices)
    close = difflib.get_close_matches(word.lower(), known, n=1)
    return f"did you mean `{close[0]}`?" if close else f"choose from: {', '.join(known)}"
