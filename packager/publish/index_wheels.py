"""What a package index needs to know about a wheel."""

import re
import zipfile
from contextlib import suppress
from email.parser import BytesHeaderParser

from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from packager.core.limits import METADATA_SIZE
from packager.publish.asset import Asset


def project_of(name: str) -> str | None:
    """The normalised name of a wheel's project; None for any other file."""
    with suppress(InvalidWheelFilename):
        return parse_wheel_filename(name)[0]
    return None


def requires_python(asset: Asset) -> str | None:
    """Told in an index, it lets pip choose an older build where it would otherwise fail on the newest."""
    if not project_of(asset.name):
        return None
    with suppress(zipfile.BadZipFile, ValueError), asset.open() as body, zipfile.ZipFile(body) as wheel:
        for name in wheel.namelist():
            if re.fullmatch(r"[^/]+\.dist-info/METADATA", name):
                with wheel.open(name) as metadata:
                    headers = BytesHeaderParser().parsebytes(metadata.read(METADATA_SIZE))
                return " ".join(str(headers.get("Requires-Python", "")).split()) or None
    return None
