"""Recognise AARs among loose files. An AAR has the coordinates of the POM that it is named after."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import msgspec

from packager.ecosystems.android.format import AAR
from packager.ecosystems.android.metadata.manifest import MANIFEST_PATH
from packager.ecosystems.java.loose_files import coordinates_by_name, read_poms
from packager.publish.asset import Asset
from packager.publish.zip_members import read_member


def identify(files: Sequence[Asset]) -> Iterator[Asset]:
    named = (file for file in files if file.name.lower().endswith(AAR.suffix))
    aars = [file for file in named if read_member(file, re.escape(MANIFEST_PATH)) is not None]
    poms = read_poms(files).values() if aars else ()
    for file in aars:
        known = coordinates_by_name(file.name[: -len(AAR.suffix)], poms)
        yield replace(file, kind=AAR.name, coordinates=known and msgspec.structs.replace(known, type=AAR.name))
