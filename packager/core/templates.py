"""Names made from templates such as `{name}[-{variant}]-{describe}`."""

import re
from collections.abc import Callable, Mapping

from packager.core.errors import UsageError, nearest

Variables = Mapping[str, str | Callable[[], str]]
"""A value may be a function, so that the stamp is taken only if a name needs it."""

_VARIABLE = re.compile(r"\{([^{}]*)\}")
_OPTIONAL_OR_VARIABLE = re.compile(r"\[([^\[\]]*\{[^\[\]]*)\]|\{([^{}]*)\}")


def fill(template: str, variables: Variables) -> str:
    """Fill in `{variables}`. A part in `[brackets]` is left out if a variable in it is empty."""

    def value(name: str) -> str:
        found = variables[name]
        return found if isinstance(found, str) else found()

    def replace(match: re.Match[str]) -> str:
        if (optional := match[1]) is None:
            return value(match[2])
        return fill(optional, variables) if all(map(value, _VARIABLE.findall(optional))) else ""

    for name in _VARIABLE.findall(template):
        if name not in variables:
            raise UsageError(f"unknown variable `{{{name}}}` in `{template}`", hint=nearest(name, variables))
    return _OPTIONAL_OR_VARIABLE.sub(replace, template)
