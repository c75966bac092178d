"""What a package index needs to know about a wheel. Shared by `pypi` and by a site's simple index."""

from contextlib import suppress

from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from packager.ecosystems.python.metadata.headers import METADATA_PATH, header_text, header_value
from packager.publish.asset import Asset
from packager.publish.zip_members import read_member


def project_of(name: str) -> str | None:
    """The normalised name of a wheel's project; None for any other file."""
    with suppress(InvalidWheelFilename):
        return parse_wheel_filename(name)[0]
    return None


def read_metadata(asset: Asset) -> str:
    """The text of a wheel's METADATA. Empty if the asset is not a zip with exactly one such file."""
    return header_text(read_member(asset, METADATA_PATH.compiled) or b"")


def requires_python(asset: Asset) -> str | None:
    """A wheel's `Requires-Python`. Listed in an index, it lets pip skip the builds that it cannot install."""
    metadata = read_metadata(asset) if project_of(asset.name) else ""
    return " ".join(header_value(metadata, "Requires-Python").split()) or None
