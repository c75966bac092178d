"""Print results to stdout and everything else to stderr, with secrets redacted and CI runner commands disabled."""

import json
import logging
import re
import sys

import click

from packager.core.regex import Regex
from packager.core.secrets import redact


class Settings:
    json: bool = False
    debug: bool = False


settings = Settings()

_CONTROL = Regex("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")
_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan", "hint": "green"}


def result(document: object, text: str) -> None:
    """Print a command's result: `document` with `--json`, else `text`."""
    if settings.json:
        # Escape `##` so that no CI runner sees a command in it. JSON parsers restore the original.
        click.echo(json.dumps(_redact_values(document), indent=2).replace("##", "#\\u0023"))
    elif text:
        click.echo(sanitise(text))


def say(text: str, label: str | None = None) -> None:
    """Tell the user something on stderr, after a label such as `warning`."""
    prefix = click.style(f"{label}: ", fg=_COLOURS.get(label), bold=True) if label else ""
    click.echo(prefix + sanitise(text), err=True)


def sanitise(text: str) -> str:
    """Redact secrets, and escape anything that a terminal or a CI runner would interpret as a command."""
    text = _CONTROL.sub(lambda match: ascii(match[0])[1:-1], redact(text))
    text = re.sub(r"##(?=(?:vso)?\[)", "## ", text, flags=re.IGNORECASE)
    return re.sub(r"^([^\S\n]*):(?=:)", r"\1: ", text, flags=re.MULTILINE)


def set_up() -> None:
    """Write UTF-8 whatever the locale, and show the library's log."""
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(encoding="utf-8", errors="backslashreplace")
    # Silence other libraries' logs: they contain URLs and headers, which may hold secrets that we cannot redact.
    logging.getLogger().addHandler(logging.NullHandler())
    log = logging.getLogger("packager")
    log.addHandler(_LogToConsole())
    log.setLevel(logging.DEBUG)


class _LogToConsole(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno > logging.DEBUG or settings.debug:
            say(record.getMessage(), "warning" if record.levelno >= logging.WARNING else None)


def _redact_values(value: object) -> object:
    if isinstance(value, dict):
        return {key: _redact_values(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [_redact_values(item) for item in value]
    return redact(value) if isinstance(value, str) else value


def setting_options() -> list[click.Parameter]:
    """`--json` and `--debug`, which are accepted before or after a command's name."""

    def remember(context: click.Context, option: click.Parameter, value: bool) -> None:
        if value:
            setattr(settings, str(option.name), True)

    helps = {"--json": "Print one JSON document on stdout.", "--debug": "Show details, and the traceback of an error."}
    return [
        click.Option([flag], is_flag=True, is_eager=True, expose_value=False, callback=remember, help=text)
        for flag, text in helps.items()
    ]
