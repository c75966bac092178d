"""Read and edit a wheel's METADATA and WHEEL files, which have e-mail headers. Edits leave other lines unchanged."""

import re
from collections.abc import Iterable

from packager.core.errors import UsageError
from packager.core.regex import Regex
from packager.ecosystems.python.metadata.names import normalised

_NAME = Regex(r"[A-Za-z0-9](?:[A-Za-z0-9._-]*[A-Za-z0-9])?")


METADATA_PATH = Regex(r"[^/]+\.dist-info/METADATA")


def header_text(content: bytes) -> str:
    """Decode a METADATA or WHEEL file for reading only.

    Invalid bytes are replaced: the headers that matter are ASCII.
    """
    return re.sub(r"\r\n?", "\n", content.decode(errors="replace"))


def header_value(text: str, name: str) -> str:
    """The first value of a header. Empty if there is none."""
    return next(iter(header_values(text, name)), "")


def header_values(text: str, name: str) -> list[str]:
    return [value.strip() for value in _header(name).findall(_split(text)[0])]


def with_header(text: str, name: str, values: Iterable[str]) -> str:
    """Replace all values of a header. They go where the header first appeared, or else after the other headers."""
    head, body = _split(text)
    first = _header(name).search(head)
    place = first.start() if first else len(head)
    lines = "".join(f"{name}: {value}\n" for value in values)
    return head[:place] + lines + _header(name).sub("", head[place:]) + body


def restamped(metadata: str, name: str, version: str) -> str:
    """Set the name and version in METADATA. Requirements on the distribution itself, as in extras, are renamed too."""
    former = [normalised(each) for each in header_values(metadata, "Name")]

    def renamed(requirement: str) -> str:
        required = _NAME.match(requirement)
        return name + requirement[required.end() :] if required and normalised(required[0]) in former else requirement

    requirements = header_values(metadata, "Requires-Dist")
    if (changed := list(map(renamed, requirements))) != requirements:
        metadata = with_header(metadata, "Requires-Dist", changed)
    return with_header(with_header(metadata, "Name", [name]), "Version", [version])


def distribution_name(name: str, variant: str | None) -> str:
    """The name with the variant as a suffix. The variant cannot be a local version, because PyPI refuses those."""
    full = f"{name}-{variant.lower()}" if variant else name
    if not _NAME.fullmatch(full):
        hint = "use ASCII letters and digits, with - _ or . between them"
        raise UsageError(f"`{full}` cannot be the name of a Python distribution", hint=hint)
    return full


def _header(name: str) -> re.Pattern[str]:
    return re.compile(rf"^{name}:(.*(?:\n[ \t].*)*)\n", re.IGNORECASE | re.MULTILINE)


def _split(text: str) -> tuple[str, str]:
    head, gap, body = text.partition("\n\n")
    return head.rstrip("\n") + "\n", gap[1:] + body


def requirement_name(requirement: str) -> str:
    """`torch` for `torch[cuda]>=2; python_version > "3.9"`. Empty if it starts with no name."""
    return match[0] if (match := _NAME.match(requirement)) else ""


def required_distributions(metadata: str) -> list[str]:
    """The other distributions that a wheel requires, including those that only an extra or a marker asks for."""
    own = normalised(header_value(metadata, "Name"))
    names = filter(None, map(requirement_name, header_values(metadata, "Requires-Dist")))
    return [name for name in dict.fromkeys(names) if normalised(name) != own]


def required_by_url(metadata: str) -> list[str]:
    """The distributions that are required by URL, as in `engine @ https://...`. PyPI refuses those."""
    requirements = header_values(metadata, "Requires-Dist")
    return [requirement_name(each) for each in requirements if "@" in each.partition(";")[0]]
