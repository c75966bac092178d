"""What a package index needs to know about a wheel."""

import re
from collections.abc import Iterator
from contextlib import suppress
from email.message import Message
from email.parser import BytesHeaderParser

from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from packager.publish.asset import Asset
from packager.publish.zip_members import read_member

_REFUSED_BY_PYPI = re.compile(r"linux_(?!armv[67]l$).+|macosx_(?!10_)\d+_(?!0_).+")


def project_of(name: str) -> str | None:
    """The normalised name of a wheel's project; None for any other file."""
    with suppress(InvalidWheelFilename):
        return parse_wheel_filename(name)[0]
    return None


def requires_python(asset: Asset) -> str | None:
    """Told in an index, it lets pip choose an older build where it would otherwise fail on the newest."""
    metadata = _metadata(asset) if project_of(asset.name) else None
    return " ".join(str(metadata.get("Requires-Python", "")).split()) or None if metadata else None


def wheel_problems(asset: Asset, *, pypi: bool) -> Iterator[str]:
    """Why an index, or PyPI with its stricter rules, is sure to refuse a wheel."""
    if not project_of(asset.name):
        yield f"{asset.name} is not named as a wheel is"
        return
    if not _metadata(asset):
        yield f"{asset.name} is no zip with a METADATA file"
    _, version, _, tags = parse_wheel_filename(asset.name)
    if pypi and version.local:
        yield f"{asset.name}: PyPI takes no local version such as `+{version.local}`; use --variant"
    for platform in sorted({tag.platform for tag in tags}):
        if pypi and _REFUSED_BY_PYPI.fullmatch(platform):
            yield f"{asset.name}: PyPI does not take the tag `{platform}`; `pkg wheel` gives the one that it earns"


def _metadata(asset: Asset) -> Message | None:
    content = read_member(asset, r"[^/]+\.dist-info/METADATA")
    return BytesHeaderParser().parsebytes(content) if content else None
