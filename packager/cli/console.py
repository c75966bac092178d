"""Results go to stdout, and everything else to stderr. All of it is cleared of secrets and runner commands."""

import json
import logging
import re
import sys
from dataclasses import dataclass

import click

from packager.core.secrets import redact


@dataclass
class Settings:
    json: bool = False
    debug: bool = False


settings = Settings()

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")
_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan", "hint": "green"}


def result(document: object, text: str) -> None:
    """Print what a command has to give: `document` with `--json`, else `text`."""
    if settings.json:
        # An escape that JSON readers undo and CI runners do not.
        click.echo(json.dumps(_redacted(document), indent=2).replace("##", "#\\u0023"))
    elif text:
        click.echo(harmless(text))


def say(text: str, label: str | None = None) -> None:
    """Tell the user something on stderr, after a label such as `warning`."""
    prefix = click.style(f"{label}: ", fg=_COLOURS.get(label), bold=True) if label else ""
    click.echo(prefix + harmless(text), err=True)


def harmless(text: str) -> str:
    """Text that holds no secret, and that neither a terminal nor a CI runner will act on."""
    text = _CONTROL.sub(lambda match: ascii(match[0])[1:-1], redact(text))
    text = re.sub(r"##(?=(?:vso)?\[)", "## ", text, flags=re.IGNORECASE)
    return re.sub(r"^([^\S\n]*):(?=:)", r"\1: ", text, flags=re.MULTILINE)


def set_up() -> None:
    """Write UTF-8 whatever the locale, and show the library's log."""
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(encoding="utf-8", errors="backslashreplace")
    # Other libraries log addresses and headers, which may hold secrets that we never saw.
    logging.getLogger().addHandler(logging.NullHandler())
    log = logging.getLogger("packager")
    log.addHandler(_LogToConsole())
    log.setLevel(logging.DEBUG)


class _LogToConsole(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno > logging.DEBUG or settings.debug:
            say(record.getMessage(), "warning" if record.levelno >= logging.WARNING else None)


def _redacted(value: object) -> object:
    if isinstance(value, dict):
        return {key: _redacted(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [_redacted(item) for item in value]
    return redact(value) if isinstance(value, str) else value


def setting_options() -> list[click.Parameter]:
    """`--json` and `--debug`, which may stand before or after a command's name."""

    def remember(context: click.Context, option: click.Parameter, value: bool) -> None:
        if value:
            setattr(settings, str(option.name), True)

    helps = {"--json": "Print one JSON document on stdout.", "--debug": "Show details, and the traceback of an error."}
    return [
        click.Option([flag], is_flag=True, is_eager=True, expose_value=False, callback=remember, help=text)
        for flag, text in helps.items()
    ]
