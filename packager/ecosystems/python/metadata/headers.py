"""A wheel's METADATA and WHEEL files: headers as in an e-mail, changed only where they must be."""

import re
from collections.abc import Iterable, Iterator

from packager.core.errors import UsageError
from packager.core.finding import Finding

_NAME = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9._-]*[A-Za-z0-9])?")


def header_values(text: str, name: str) -> list[str]:
    return [value.strip() for value in _header(name).findall(_split(text)[0])]


def with_header(text: str, name: str, values: Iterable[str]) -> str:
    """With these values for a header: where its first one stood, or else after the other headers."""
    head, body = _split(text)
    first = _header(name).search(head)
    place = first.start() if first else len(head)
    lines = "".join(f"{name}: {value}\n" for value in values)
    return head[:place] + lines + _header(name).sub("", head[place:]) + body


def restamped(metadata: str, name: str, version: str) -> str:
    """With another name and version. An extra that requires the distribution itself follows it."""
    former = [normalised(each) for each in header_values(metadata, "Name")]

    def renamed(requirement: str) -> str:
        required = _NAME.match(requirement)
        return name + requirement[required.end() :] if required and normalised(required[0]) in former else requirement

    requirements = header_values(metadata, "Requires-Dist")
    if (changed := list(map(renamed, requirements))) != requirements:
        metadata = with_header(metadata, "Requires-Dist", changed)
    return with_header(with_header(metadata, "Name", [name]), "Version", [version])


def distribution_name(name: str, variant: str | None) -> str:
    """The variant is a suffix of the name, since PyPI refuses local versions."""
    full = f"{name}-{variant.lower()}" if variant else name
    if not _NAME.fullmatch(full):
        hint = "use ASCII letters and digits, with - _ or . between them"
        raise UsageError(f"`{full}` cannot be the name of a Python distribution", hint=hint)
    return full


def normalised(name: str) -> str:
    """A distribution's name as file names spell it."""
    return re.sub(r"[-_.]+", "_", name).lower()


def index_refusals(metadata: str, platform_tag: str, dist_info: str) -> Iterator[Finding]:
    """What is valid, and PyPI still turns away."""
    path = f"{dist_info}/METADATA"
    if platform_tag.startswith("linux_"):
        message = f"PyPI refuses the tag {platform_tag}, and no known manylinux has the symbol versions that it needs"
        yield Finding.warning("floor-too-high", f"{dist_info}/WHEEL", message)
    for version in header_values(metadata, "Version"):
        if "+" in version:
            yield Finding.error("bad-metadata", path, f"PyPI refuses the local version {version}; use --variant")
    for requirement in header_values(metadata, "Requires-Dist"):
        if "@" in requirement.partition(";")[0]:
            required = re.split(r"[\s@\[]", requirement)[0]
            yield Finding.error("bad-metadata", path, f"PyPI refuses a dependency by address, as on {required}")


def _header(name: str) -> re.Pattern[str]:
    return re.compile(rf"^{name}:(.*(?:\n[ \t].*)*)\n", re.IGNORECASE | re.MULTILINE)


def _split(text: str) -> tuple[str, str]:
    head, gap, body = text.partition("\n\n")
    return head.rstrip("\n") + "\n", gap[1:] + body
